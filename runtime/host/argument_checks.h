// The reasons to refuse an argument. Each function throws a Failure that names it and a remedy.
#pragma once

#include "host/failure.h"
#include "host/placement.h"

namespace avx2cuda::detail {

// A pointer that a kernel loads cannot be checked in general, but the start of a table can.
bool leads_to_plain_memory(Backend& backend, Range table);

// Kernels must be able to address memory of this kind.
void require_accessible(MemoryKind kind, const char* argument);
// The same for a call that is enqueued on the stream. `address` is of that kind.
void require_accessible_in(Backend& backend, avx2cuda_stream stream, MemoryKind kind,
                           Address address, const char* argument);

// Says how far a call would leave `block`, at its end or else at its start.
std::string overrun(Range touched, Range block, bool is_past, const char* name);

// What the call surely touches must lie in the allocation that holds `inside`, if that is known.
void check_bounds(Backend& backend, const Root& root, const RootPlacement& place, Address inside);

// Plain memory needs an extent.
void check_extents(const Queue& queue, const Placement& placement);

// Pointers that kernels load must not lead to plain memory, unless a staged copy holds them.
void check_pointer_tables(Backend& backend, const Queue& queue, const Placement& placement);
void check_peeked_pointers(const Queue& queue, const Placement& placement);

// Names the pointers through which a kernel may have come to a bad address.
void blame(Backend& backend, const Queue& queue, Failure& failure);

}  // namespace avx2cuda::detail
