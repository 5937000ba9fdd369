// Gives bounds to what a tail touches at a running position, as after a loop that packs its output.
#pragma once

#include "analysis/loops/loop_summary.h"

namespace avx2cuda::analysis {

// The footprints of an iteration, with each such position as its first value and a bounded amount.
Footprints with_bounded_positions(Terms& terms, const LoopSummary& summary);

}  // namespace avx2cuda::analysis
