// A shape of tile as a tuning file has it: `lanes=2 levels=16x2,8*1 loops=4x4 run=1 buffers=2`.
#pragma once

#include <string_view>

#include "reuse/plan.h"

namespace avx2cuda::reuse {

std::string text_of(const TileShape& shape, unsigned rank);
std::optional<TileShape> parse_tile_shape(std::string_view text, unsigned rank);

}  // namespace avx2cuda::reuse
