#pragma once

#include <cstddef>

// Starts from y = x, and repeats y = sqrt(x + y/2 + y^2/4 - y^3/8), for each x from 0 to 1.
void polynomial_root(const float* in, float* out, std::size_t n, int rounds);
