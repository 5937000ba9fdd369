#include "polynomial_root.h"

#include <immintrin.h>

#include <cmath>

void polynomial_root(const float* in, float* out, std::size_t n, int rounds) {
  std::size_t i = 0;
  for (; i + 8 <= n; i += 8) {
    const __m256 x = _mm256_loadu_ps(in + i);
    __m256 y = x;
    for (int round = 0; round < rounds; ++round) {
      __m256 p = _mm256_fmadd_ps(_mm256_set1_ps(-0.125f), y, _mm256_set1_ps(0.25f));
      p = _mm256_fmadd_ps(p, y, _mm256_set1_ps(0.5f));
      y = _mm256_sqrt_ps(_mm256_fmadd_ps(p, y, x));
    }
    _mm256_storeu_ps(out + i, y);
  }
  for (; i < n; ++i) {
    float y = in[i];
    for (int round = 0; round < rounds; ++round) {
      y = std::sqrt(((-0.125f * y + 0.25f) * y + 0.5f) * y + in[i]);
    }
    out[i] = y;
  }
}
