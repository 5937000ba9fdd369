// Finds the cells in memory, and the variables, that some straight code only adds to.
#pragma once

#include "carry/accesses.h"
#include "carry/sums.h"

namespace avx2cuda::carry {

struct Updates {
  std::map<const Node*, std::vector<SumStep>> of_stores{};
  std::map<const Cell*, std::vector<SumStep>> of_variables{};
  std::set<const Node*> old_values{};  // Nothing but these updates uses them.
  // It loads through two roots before it stores through either, so those must not meet.
  bool mixes_roots = false;
};

// All accesses through the `tables` must be updates, and so must all uses of the `accumulators`.
// Throws dataflow::Declined.
Updates find_updates(const dataflow::Iteration& code, const analysis::TermList& tables,
                     const ir::Variables& accumulators);

}  // namespace avx2cuda::carry
