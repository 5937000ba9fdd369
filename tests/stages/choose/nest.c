#include <immintrin.h>

// CHECK-LABEL: call rows:
// CHECK-NEXT: loop at line [[@LINE+8]]: nest
// CHECK: loop at line [[@LINE+8]]: map
// CHECK: in parallel for #0 < steps(height, 1):
// CHECK-NEXT: independently for #1 < steps(width, 8):
// CHECK: launch kernel 0 by steps(width, 8)
// CHECK: set row to #0
// CHECK-NEXT: set i to 8 * #1
void rows(const float* x, float* y, long height, long width) {
  for (long row = 0; row < height; ++row) {
    for (long i = 0; i < width; i += 8) {
      _mm256_storeu_ps(y + row * width + i, _mm256_loadu_ps(x + row * width + i));
    }
  }
}

// CHECK-LABEL: call triangle:
// CHECK-NEXT: loop at line [[@LINE+5]]: map
// CHECK: not nest: no long loop in it is parallel
// CHECK: in parallel for #0 < steps(n, 1):
// CHECK-NEXT: {{^ *}}for #1 < steps(#0, 8):
void triangle(const float* x, float* y, long n) {
  for (long row = 0; row < n; ++row) {
    for (long i = 0; i < row; i += 8) _mm256_storeu_ps(y + row * n + i, _mm256_loadu_ps(x + i));
  }
}

// CHECK-LABEL: call cut_short:
// CHECK-NEXT: loop at line [[@LINE+6]]: nest
// CHECK: loop at line [[@LINE+7]]: map
// CHECK: in parallel for #0 < steps(n, 4096):
// CHECK: launch kernel 0 by 512
// CHECK: set is_within_count to
void cut_short(const float* x, float* y, long n) {
  for (long first = 0; first < n; first += 4096) {
    const long size = n - first < 4096 ? n - first : 4096;
    for (long i = 0; i < size; i += 8) {
      _mm256_storeu_ps(y + 2 * first + i, _mm256_loadu_ps(x + first + i));
    }
  }
}
