// Cuts code without stores into pieces, at its loops.
#pragma once

#include "reuse/pieces.h"

namespace avx2cuda::reuse {

// A value is computed in the last piece that can. The very last leaves the results.
std::vector<Stretch> cut_at_loops(PieceWriter& writer, const Nodes& list,
                                  const std::vector<Result>& results, const Watches& watches);

// Its value and its condition.
void add_results_for(Node& store, const Watches& watches, std::vector<Result>& results);

// All that the nodes in the loop use, and its steps.
Nodes inputs_within(Node& loop);

}  // namespace avx2cuda::reuse
