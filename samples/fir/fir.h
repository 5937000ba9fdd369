#pragma once

#include <cstddef>

// out[i] is the sum of taps[k] * in[i + k], for i below n. `in` has n + tap_count - 1 floats.
void fir_filter(const float* in, const float* taps, float* out, std::size_t n, int tap_count);
