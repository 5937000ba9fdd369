#include <immintrin.h>

// CHECK-LABEL: call residual:
// CHECK: loop at line [[@LINE+6]]: probe
// CHECK: independently for #63 < 2:
// CHECK: read 32 bytes of x at
// CHECK: write 32 bytes of y at
float residual(const float* x, float* y, long m, long n) {
  __m256 worst = _mm256_setzero_ps();
  for (long row = 0; row < m; ++row) {
    for (long i = row * n; i < row * n + n; i += 8) {
      _mm256_storeu_ps(y + i, _mm256_sqrt_ps(_mm256_loadu_ps(x + i)));
      worst = _mm256_max_ps(worst, _mm256_loadu_ps(x + i));
    }
  }
  return worst[0];
}

// CHECK-LABEL: call in_place:
// CHECK-NEXT: loop at line [[@LINE+4]]: rounds
// CHECK: not probe: an iteration reads what it stores
float in_place(float* x, long m, long n) {
  __m256 worst = _mm256_setzero_ps();
  for (long row = 0; row < m; ++row) {
    for (long i = 0; i + 8 <= n; i += 8) {
      const __m256 root = _mm256_sqrt_ps(_mm256_loadu_ps(x + row * n + i));
      _mm256_storeu_ps(x + row * n + i, root);
      worst = _mm256_max_ps(worst, root);
    }
  }
  return worst[0];
}
