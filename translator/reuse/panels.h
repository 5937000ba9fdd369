// Lays a window out in shared memory, and counts what a warp then does there.
#pragma once

#include "reuse/plan.h"

namespace avx2cuda::reuse {

// Which groups make up a block's first warp.
struct Warp {
  Warp(const TileShape& shape, unsigned rank);

  unsigned lanes;
  std::array<std::array<std::int64_t, 3>, 32> groups{};  // Each thread's, at each level.
};

// What one lane has of a value, in bytes.
std::int64_t share_of(const ir::Type& type, unsigned lanes);

// For one thread, in unrolled code. Accesses that overlap count once.
struct Traffic {
  double accesses = 0;
  double shifts = 0;
  double wavefronts = 0;  // Cycles for which the warp's accesses occupy shared memory or L1.
  double sectors = 0;     // That the warp touches in global memory.
  double words = 0;
};

// With the padding that has the fewest conflicts between banks.
Panel lay_out(const Window& window, const std::vector<Spread>& spreads, const Warp& warp);

Traffic traffic_in(const Panel& panel, const Warp& warp);
// Of the same accesses, made in global memory.
Traffic direct_traffic(const Window& window, const std::vector<Spread>& spreads, const Warp& warp);

}  // namespace avx2cuda::reuse
