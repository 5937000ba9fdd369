#include "soft_threshold.h"

#include <immintrin.h>

#include <cmath>

void soft_threshold_divide(float* x, std::size_t n, float lambda) {
  const __m256 threshold = _mm256_set1_ps(lambda);
  const __m256 abs_mask = _mm256_castsi256_ps(_mm256_set1_epi32(0x7fffffff));
  std::size_t i = 0;
  for (; i + 8 <= n; i += 8) {
    const __m256 v = _mm256_loadu_ps(x + i);
    const __m256 size = _mm256_and_ps(v, abs_mask);
    const __m256 shrunk = _mm256_mul_ps(_mm256_div_ps(v, size), _mm256_sub_ps(size, threshold));
    // The mask also clears the NaN that 0 / 0 gave.
    _mm256_storeu_ps(x + i, _mm256_and_ps(shrunk, _mm256_cmp_ps(size, threshold, _CMP_GT_OQ)));
  }
  for (; i < n; ++i) {
    const float size = std::fabs(x[i]);
    x[i] = size > lambda ? x[i] / size * (size - lambda) : 0.0f;
  }
}

void soft_threshold_sign_bit(float* x, std::size_t n, float lambda) {
  const __m256 threshold = _mm256_set1_ps(lambda);
  const __m256 sign_bit = _mm256_set1_ps(-0.0f);
  for (; n >= 8; n -= 8, x += 8) {
    const __m256 v = _mm256_loadu_ps(x);
    const __m256 excess = _mm256_sub_ps(_mm256_andnot_ps(sign_bit, v), threshold);
    const __m256 size = _mm256_max_ps(excess, _mm256_setzero_ps());
    _mm256_storeu_ps(x, _mm256_or_ps(size, _mm256_and_ps(sign_bit, v)));
  }
  for (; n > 0; --n, ++x) {
    const float excess = std::fabs(*x) - lambda;
    *x = std::copysign(excess > 0.0f ? excess : 0.0f, *x);
  }
}
