#pragma once

#include <cstddef>

// x[i] = sign(x[i]) * max(|x[i]| - lambda, 0), for lambda >= 0.

// Takes the sign as x / |x|.
void soft_threshold_divide(float* x, std::size_t n, float lambda);
// Copies the sign bit.
void soft_threshold_sign_bit(float* x, std::size_t n, float lambda);
void soft_threshold_highway(float* x, std::size_t n, float lambda);
