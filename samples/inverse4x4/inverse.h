#pragma once

#include <cstddef>

// Inverts `count` row-major 4x4 matrices by cofactors, without pivoting. `out` may equal `in`.
// A singular matrix gives infinities or NaNs.
void invert4x4(const float* in, float* out, std::size_t count);
void invert4x4_highway(const float* in, float* out, std::size_t count);
