#include <immintrin.h>

// CHECK-LABEL: call reversed:
// CHECK-NEXT: loop at line [[@LINE+6]]: map
// CHECK: loop at line [[@LINE+6]]: map
// CHECK: write 32 bytes of copy at 32 * #0
// CHECK: read 4 bytes of copy at
void reversed(float* x, int n) {
  float copy[1024];
  for (int i = 0; i < n; i += 8) _mm256_storeu_ps(copy + i, _mm256_loadu_ps(x + i));
  for (int i = 0; i < n; ++i) x[i] = copy[n - 1 - i];
}
