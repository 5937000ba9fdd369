#pragma once

#include <cstddef>

// Transposes each of `count` consecutive 8x8 matrices.
void transpose8x8(const float* in, float* out, std::size_t count);
void transpose8x8_highway(const float* in, float* out, std::size_t count);

// Transposes one row-major matrix whose sides are multiples of 8.
void transpose_matrix(const float* in, float* out, std::size_t rows, std::size_t columns);
void transpose_matrix_highway(const float* in, float* out, std::size_t rows, std::size_t columns);
