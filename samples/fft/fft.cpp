#include "fft.h"

#include <immintrin.h>

static inline __m256 multiply_complex(__m256 w, __m256 b) {
  const __m256 swapped = _mm256_permute_ps(b, _MM_SHUFFLE(2, 3, 0, 1));
  return _mm256_fmaddsub_ps(_mm256_moveldup_ps(w), b,
                            _mm256_mul_ps(_mm256_movehdup_ps(w), swapped));
}

void fft_pass(float* data, const float* twiddles, std::size_t n, std::size_t span) {
  for (std::size_t start = 0; start < n; start += 2 * span) {
    float* low = data + 2 * start;
    float* high = low + 2 * span;
    std::size_t k = 0;
    for (; k + 4 <= span; k += 4) {
      const __m256 a = _mm256_loadu_ps(low + 2 * k);
      const __m256 turned =
          multiply_complex(_mm256_loadu_ps(twiddles + 2 * k), _mm256_loadu_ps(high + 2 * k));
      _mm256_storeu_ps(low + 2 * k, _mm256_add_ps(a, turned));
      _mm256_storeu_ps(high + 2 * k, _mm256_sub_ps(a, turned));
    }
    for (; k < span; ++k) {
      const float wr = twiddles[2 * k], wi = twiddles[2 * k + 1];
      const float ar = low[2 * k], ai = low[2 * k + 1], br = high[2 * k], bi = high[2 * k + 1];
      const float real = wr * br - wi * bi, imaginary = wr * bi + wi * br;
      low[2 * k] = ar + real;
      low[2 * k + 1] = ai + imaginary;
      high[2 * k] = ar - real;
      high[2 * k + 1] = ai - imaginary;
    }
  }
}
