// Loops that work in strips of one size, the last of which is cut short or moved back:
//   while (n > 0) { size = n < 64 ? n : 64; ...; p += size; n -= size; }
#pragma once

#include "analysis/loop_summary.h"

namespace avx2cuda::analysis {

// What must hold for an iteration to complete, in Carried terms.
struct Continuation {
  TermList conditions{};
  TermList header_conditions{};  // Those among them that are tested before the body.
};

// Looks for a comparison that holds in every iteration but the last, and under which cells count.
// If there is one, gives the cells their roles under it, and gives it in terms of the counter.
const Term* find_full_strips(Terms& terms, std::vector<LoopCell>& cells,
                             const Continuation& continuation, unsigned depth);

}  // namespace avx2cuda::analysis
