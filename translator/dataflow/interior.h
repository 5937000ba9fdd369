// Simplifies terms for the iterations that lie well inside a nest: no clamp bites there, no edge is
// near and no index wraps. Each such step leaves an assumption, which each block then checks.
#pragma once

#include <map>
#include <set>

#include "dataflow/dataflow.h"

namespace avx2cuda::dataflow {

class Interior {
 public:
  // `counts` are those of the nest's levels.
  Interior(Terms& terms, const TermList& counts);

  // Of the nest, and then of the inner loops that are open.
  TermList counts;
  TermList assumptions;
  bool has_edges = false;

  const Term* simplify(const Term* term, bool must_hold = false);
  // Throws Declined unless a block can check it.
  void assume(const Term* flag);

 private:
  // In a made-up call, with large sizes and small radii.
  std::int64_t sample(const Term* term);
  // Whether the term is nowhere negative in the middle of that call.
  bool is_likely(const Term* term);
  const Term* lowest_in_loops(const Term* term);
  const Term* decide(const Term* term, bool must_hold);

  Terms& terms_;
  std::size_t rank_;
  std::map<const Term*, std::int64_t> sizes_;
  std::set<std::pair<const Term*, analysis::Element>> fitting_;  // Or the source would overflow.
};

}  // namespace avx2cuda::dataflow
