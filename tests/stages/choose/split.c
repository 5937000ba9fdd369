#include <immintrin.h>

// The loads run ahead of the chain, and the stores behind it.
// CHECK-LABEL: call smooth:
// CHECK-NEXT: loop at line [[@LINE+12]]: split
// CHECK: repeat:
// CHECK: check:
// CHECK: in parallel
// CHECK-NEXT: read 16 bytes of x
// CHECK-NEXT: write 16 bytes of avx2cuda_tape
// CHECK: on one group:
// CHECK: in parallel
// CHECK-NEXT: read 16 bytes of avx2cuda_tape
// CHECK-NEXT: write 16 bytes of out
void smooth(const float* x, float* out, long n) {
  __m128 y = _mm_setzero_ps();
  for (long i = 0; i < n; i += 4) {
    y = _mm_add_ps(_mm_mul_ps(y, _mm_set1_ps(0.5f)), _mm_loadu_ps(x + i));
    _mm_storeu_ps(out + i, y);
  }
}

// CHECK-LABEL: call chase:
// CHECK: not split: all of it is serial
long chase(const long* next, long n) {
  long at = 0;
  for (long i = 0; i < n; ++i) at = next[at];
  return _mm_popcnt_u64(at);
}
