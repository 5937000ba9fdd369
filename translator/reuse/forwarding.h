// Finds what a row's loops can take from earlier ones without going through memory.
#pragma once

#include <set>

#include "reuse/separations.h"

namespace avx2cuda::reuse {

struct Forwarding {
  // For a load: the last access to its place, in an earlier loop with as many steps.
  std::map<const Node*, const Node*> sources;
  std::set<const Node*> overwritten;  // Stores whose bytes nothing loads from memory.
};

// Whether each step of a long loop makes the access, and it could have a slot.
bool is_streamed(Terms& terms, const Access& access);

// Each loop's stores are at its end. Also makes sure that its steps can run at once.
Forwarding find_forwarding(Terms& terms, const Dataflow& flow, Separations& separations);

}  // namespace avx2cuda::reuse
