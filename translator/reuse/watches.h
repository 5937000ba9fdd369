// Finds where code that runs with the GPU's NaNs must look for one. See floats/nan_flow.h.
#pragma once

#include <set>

#include "ir/program.h"
#include "reuse/plan.h"

namespace avx2cuda::reuse {

struct Watches {
  std::set<std::pair<const Node*, const Node*>> operands;  // A node, and one that it must watch.
  std::set<const Node*> marked;                            // They may hold the GPU's NaNs.
};

// What the list does not compute has x86's bits. Throws Declined if a NaN could lead it astray.
Watches find_watches(ir::Program& program, const Nodes& list, const Nodes& results);

}  // namespace avx2cuda::reuse
