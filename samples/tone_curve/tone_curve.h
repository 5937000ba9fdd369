#pragma once

#include <cstddef>

// Takes `black` to 0 and `white` to 1, clamps to that range, applies the S-curve 3t^2 - 2t^3, and
// multiplies by `peak`. `out` may be `in`.
void tone_curve(const float* in, float* out, std::size_t n, float black, float white, float peak);
