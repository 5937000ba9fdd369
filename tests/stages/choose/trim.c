#include <immintrin.h>

// CHECK-LABEL: call pack:
// CHECK-NEXT: loop at line [[@LINE+6]]: trim
// CHECK: in parallel for #0 < steps(n, 1):
// CHECK: independently for #63 < 2:
// CHECK: write 16 bytes of rgb at 12 * #0
// CHECK-NEXT: write 12 bytes of rgb at 12 * #0
void pack(const float* rgba, float* rgb, long n) {
  for (long i = 0; i < n; ++i) _mm_storeu_ps(rgb + 3 * i, _mm_loadu_ps(rgba + 4 * i));
}

// CHECK-LABEL: call pack_some:
// CHECK-NEXT: loop at line [[@LINE+3]]: split
// CHECK: not trim: no store is wider than its step
void pack_some(const float* rgba, float* rgb, long n) {
  for (long i = 0; i < n; ++i) {
    if (i % 5 != 0) _mm_storeu_ps(rgb + 3 * i, _mm_loadu_ps(rgba + 4 * i));
  }
}
