// Decides which of a call's pointers are used as they are and which get a copy on the device.
#pragma once

#include <vector>

#include "host/backend.h"
#include "host/process.h"

namespace avx2cuda::detail {

struct RootPlacement {
  Range exact;  // the addresses that the call touches
  Range maybe;  // those that it might, less what cannot belong to the buffer
  bool used = false;
  bool staged = false;
  MemoryKind kind = MemoryKind::Plain;  // if used
  Range pinned;                         // if staged from pinned memory, the allocation
  int leader = 0;                       // roots with one leader move by one distance
  Mirror mirror;                        // that it leads into; empty if there is none

  Range touched() const { return covering(exact, maybe); }
  // Kernels use its mirror in place.
  bool is_mirror() const { return !staged && !mirror.host.empty(); }
  Address distance() const { return is_mirror() ? mirror.distance : 0; }
};

struct Placement {
  std::vector<RootPlacement> roots;
  std::vector<int> sorted_roots;  // by address
  bool stages = false;
  bool stages_pinned = false;
  bool stages_plain = false;
  bool clipped = false;  // some root's `maybe` was cut short at an unreadable page
  bool has_mirrors = false;
  std::vector<std::uintptr_t> addresses;  // see `addresses_in_mirrors`
};

// Both throw a Failure for an argument that cannot be used. An enqueued call stages nothing.
void place_call(Backend& backend, const Queue& queue, Placement& placement);
void place_enqueued_call(Backend& backend, avx2cuda_stream stream, const ErasedPort& port,
                         const Queue& queue, Placement& placement);

inline Address address_of(const Root& root) { return static_cast<Address>(root.address); }

inline Range bytes_of(const Peek& peek, const Queue& queue) {
  return shifted({0, peek.bytes}, address_of(queue.roots[peek.root]) + peek.offset);
}

}  // namespace avx2cuda::detail
