#include <immintrin.h>

// CHECK-LABEL: call total:
// CHECK-NEXT: loop at line [[@LINE+9]]: reduction
// CHECK: not map: it accumulates
// CHECK: in parallel for #0 < steps(n, 8):
// CHECK: on one group:
// CHECK-NEXT: write 32 bytes of out at 0
// CHECK: run sum: i64x4 = _mm256_setzero_si256()
// CHECK-NEXT: join the shares of the loop at line [[@LINE+3]]
void total(const int* x, int* out, long n) {
  __m256i sum = _mm256_setzero_si256();
  for (long i = 0; i < n; i += 8) sum = _mm256_add_epi32(sum, _mm256_loadu_si256((void*)(x + i)));
  _mm256_storeu_si256((void*)out, sum);
}

// CHECK-LABEL: call float_total:
// CHECK-NEXT: loop at line [[@LINE+4]]: carry
// CHECK: not reduction: 'sum' accumulates floating-point numbers in an order that only
void float_total(const float* x, float* out, long n) {
  __m256 sum = _mm256_setzero_ps();
  for (long i = 0; i < n; i += 8) sum = _mm256_add_ps(sum, _mm256_loadu_ps(x + i));
  _mm256_storeu_ps(out, sum);
}
