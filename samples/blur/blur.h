#pragma once

#include <cstdint>

// Blurs with the weights 1 2 1 across and down, rounding to nearest. `out` keeps its border.
void blur3x3(const std::uint8_t* in, std::uint8_t* out, int width, int height);
