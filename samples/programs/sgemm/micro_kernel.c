#include <immintrin.h>

#include "panels.h"

void micro_kernel(int kc, float alpha, const float* a, const float* b, float beta, float* c,
                  int ldc) {
  __m256 sums[MR][2];
  for (int r = 0; r < MR; ++r) sums[r][0] = sums[r][1] = _mm256_setzero_ps();
  for (int p = 0; p < kc; ++p, a += MR, b += NR) {
    const __m256 left = _mm256_load_ps(b);
    const __m256 right = _mm256_load_ps(b + 8);
    for (int r = 0; r < MR; ++r) {
      const __m256 factor = _mm256_broadcast_ss(a + r);
      sums[r][0] = _mm256_fmadd_ps(factor, left, sums[r][0]);
      sums[r][1] = _mm256_fmadd_ps(factor, right, sums[r][1]);
    }
  }
  for (int r = 0; r < MR; ++r) {
    for (int half = 0; half < 2; ++half) {
      float* cell = c + r * ldc + 8 * half;
      __m256 result = _mm256_mul_ps(_mm256_set1_ps(alpha), sums[r][half]);
      if (beta != 0.0f)
        result = _mm256_fmadd_ps(_mm256_set1_ps(beta), _mm256_loadu_ps(cell), result);
      _mm256_storeu_ps(cell, result);
    }
  }
}
