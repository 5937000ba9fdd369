// Looks for the shapes of tile that the cost model likes best.
#pragma once

#include "reuse/tile_cost.h"

namespace avx2cuda::reuse {

// Whether tiles of this shape can be built at all.
bool is_valid(const TileShape& shape, const TileModel& model, unsigned rank);

// The best first, of those that differ in their lanes or their copies. `lanes` is 0 for any.
std::vector<TileShape> find_shapes(const TileModel& model, unsigned rank, unsigned lanes);

}  // namespace avx2cuda::reuse
