#pragma once

#include <cstdint>

struct Motion {
  std::int16_t dx, dy;
  std::int32_t cost;  // The sum of absolute differences.
};

// For each whole 16x16 block of `frame`, row by row, finds the best match that lies inside
// `reference` and at most `range` pixels away on each axis. Of equal ones, the first in raster
// order wins.
void match_blocks(const std::uint8_t* frame, const std::uint8_t* reference, Motion* motions,
                  int width, int height, int range);
