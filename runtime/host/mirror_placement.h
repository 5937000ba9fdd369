// Decides where kernels find the roots of a call that lead into mirrors.
#pragma once

#include "host/placement.h"

namespace avx2cuda::detail {

// Gives each root its mirror. Throws a Failure if one runs over a mirror's edge.
void find_mirrors(const Queue& queue, Placement& placement);

// A mirror is used in place, but for the parts that must hold other pointers than the host's, or
// keep their distance from other memory. Those are staged like plain memory.
void choose_staged_mirrors(const Queue& queue, Placement& placement);

// Throws a Failure if that would take the host, for which an enqueued call cannot wait.
void require_mirrors_in_place(const ErasedPort& port, const Queue& queue, Placement& placement);

// Tells the mirrors what the queue writes in place.
void note_mirror_writes(const Queue& queue, const Placement& placement, bool may_repeat);

// For a call that stages nothing. Empty if no root has a mirror.
std::span<const std::uintptr_t> addresses_in_mirrors(const Queue& queue, Placement& placement);

// The host's pointer for one into a mirror that the call uses in place.
std::optional<Address> mirrored_by(const Placement& placement, Address on_device);

}  // namespace avx2cuda::detail
