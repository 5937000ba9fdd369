#include <immintrin.h>

// CHECK-LABEL: call twice:
// CHECK-NEXT: loop at line [[@LINE+8]]: map
// CHECK: in parallel for #0 < steps(n, 8):
// CHECK-NEXT: read 32 bytes of x at 32 * #0
// CHECK-NEXT: write 32 bytes of y at 32 * #0
// CHECK-NEXT: launch kernel 0
// CHECK: set i to i32(8 * #0)
// CHECK-NEXT: run an iteration of the loop at line [[@LINE+2]]
void twice(const float* x, float* y, int n) {
  for (int i = 0; i < n; i += 8) {
    const __m256 v = _mm256_loadu_ps(x + i);
    _mm256_storeu_ps(y + i, _mm256_add_ps(v, v));
  }
}

// CHECK-LABEL: call bumped:
// CHECK-NEXT: loop at line [[@LINE+6]]: map
// CHECK: in parallel for #0 < steps(n - 7, 8):
// CHECK: set n to n - 8 * #0
// CHECK-NEXT: set x to x + (32 * #0)
// CHECK-NEXT: set y to y + (32 * #0)
void bumped(const float* x, float* y, long n) {
  for (; n >= 8; n -= 8, x += 8, y += 8) _mm256_storeu_ps(y, _mm256_loadu_ps(x));
}

// CHECK-LABEL: call running:
// CHECK-NEXT: loop at line [[@LINE+4]]: split
// CHECK: not map: 'sum' is carried from one iteration to the next
void running(const float* x, float* y, int n) {
  __m256 sum = _mm256_setzero_ps();
  for (int i = 0; i < n; i += 8) {
    sum = _mm256_add_ps(sum, _mm256_loadu_ps(x + i));
    _mm256_storeu_ps(y + i, sum);
  }
}
