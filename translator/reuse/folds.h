// Splits the body of a loop into terms, which are independent, and the fold that takes them in.
#pragma once

#include "ir/intrinsic.h"
#include "reuse/plan.h"

namespace avx2cuda::reuse {

struct Split {
  Nodes terms{};
  Nodes fold{};
  Nodes stores{};
  Nodes handed{};           // The terms that the fold needs.
  unsigned fold_lanes = 0;  // As in a Sweep.
  unsigned term_lanes = 8;  // The same for the terms.
  // If the fold only takes maxima and minima of floats: which it takes of each handed term.
  std::map<const Node*, ir::Meaning> extremes{};
};

// Moves what no step changes from the outermost loops to before them.
void hoist_invariants(Nodes& list);

// `has_slot` says which loads cost the fold nothing. Throws Declined.
Split split_loop(const Node& loop, const std::function<bool(const Node&)>& has_slot);

}  // namespace avx2cuda::reuse
