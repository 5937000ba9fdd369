#include <immintrin.h>

// CHECK-LABEL: call count_signs:
// CHECK-NEXT: loop at line [[@LINE+7]]: promotion
// CHECK: loop at line [[@LINE+6]]: reduction
// CHECK: if 0 < steps(n, 8): read 4 bytes of total at 0
// CHECK: in parallel for #0 < steps(n, 8):
// CHECK: on one group:
// CHECK-NEXT: if 0 < steps(n, 8): maybe write 4 bytes of total at 0
void count_signs(const float* x, int* total, long n) {
  for (long i = 0; i < n; i += 8) *total += _mm256_movemask_ps(_mm256_loadu_ps(x + i));
}

// CHECK-LABEL: call overwrite:
// CHECK-NEXT: loop at line [[@LINE+3]]: split
// CHECK: not promotion: it stores to no number at a fixed place
void overwrite(const float* x, float* y, long n) {
  for (long i = 0; i < n; i += 8)
    _mm256_storeu_ps(y + i + 8, _mm256_add_ps(_mm256_loadu_ps(y + i), _mm256_loadu_ps(x + i)));
}
