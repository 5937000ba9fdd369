#pragma once

#include <cstddef>
#include <cstdint>

float dot(const float* a, const float* b, std::size_t n);
float dot_highway(const float* a, const float* b, std::size_t n);

// out[r] is the dot product of x and row r of a row-major matrix.
void row_dots(const float* matrix, const float* x, float* out, int rows, int columns);
void row_dots_highway(const float* matrix, const float* x, float* out, int rows, int columns);

// Activations are at most 127, so that no pair of products saturates. The sum wraps at 32 bits.
std::int32_t quantised_dot(const std::uint8_t* activations, const std::int8_t* weights,
                           std::size_t n);
std::int32_t quantised_dot_highway(const std::uint8_t* activations, const std::int8_t* weights,
                                   std::size_t n);
