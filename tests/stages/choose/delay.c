#include <immintrin.h>

// CHECK-LABEL: call differences:
// CHECK-NEXT: loop at line [[@LINE+7]]: delay
// CHECK: loop at line [[@LINE+6]]: map
// CHECK: in parallel for #0 < steps(n, 8):
// CHECK-NEXT: if 0 < #0: read 32 bytes of x at 32 * #0 - 32
// CHECK-NEXT: read 32 bytes of x at 32 * #0
void differences(const float* x, float* y, long n) {
  __m256 previous = _mm256_setzero_ps();
  for (long i = 0; i < n; i += 8) {
    const __m256 v = _mm256_loadu_ps(x + i);
    _mm256_storeu_ps(y + i, _mm256_sub_ps(v, previous));
    previous = v;
  }
}

// CHECK-LABEL: call smoothed:
// CHECK-NEXT: loop at line [[@LINE+4]]: split
// CHECK: not delay: it keeps no fresh value for later
void smoothed(const float* x, float* y, long n) {
  __m256 previous = _mm256_setzero_ps();
  for (long i = 0; i < n; i += 8) {
    previous = _mm256_sub_ps(_mm256_loadu_ps(x + i), previous);
    _mm256_storeu_ps(y + i, previous);
  }
}
