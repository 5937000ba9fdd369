#pragma once

#include <cstddef>

// One radix-2 pass, in place, over n complex numbers with real and imaginary parts interleaved.
// In each run of 2 * span, numbers k and k + span go from a and b to a + wb and a - wb, where w is
// twiddle k. `span` is at least 1, and n is a multiple of 2 * span.
void fft_pass(float* data, const float* twiddles, std::size_t n, std::size_t span);
