// What follows from the accesses that a step's footprint cannot tell.
#pragma once

#include <optional>

#include "schedule/footprint.h"
#include "schedule/inspection.h"

namespace avx2cuda::detail {

inline constexpr Setback kUnforeseenPointers{
    "it follows or stores pointers into plain host memory"};
inline constexpr const char* kUnforeseenReads =
    "is plain host memory, and what the loop touches of it cannot be foreseen";

bool has_moved_root(const Queue& queue, Machine& machine);

// Why the step, whose footprint this is, cannot run on copies of the host's data, if it cannot.
std::optional<Setback> why_copies_fail(const Queue& queue, const Step& step,
                                       const Footprint& footprint, Machine& machine);

// Gives the step what its inspector has found, and spoils the footprint if iterations meet.
void add_findings(Inspection& inspection, Promise promise, Footprint& footprint, Queue& queue,
                  Step& step);

}  // namespace avx2cuda::detail
