#include <immintrin.h>

// CHECK-LABEL: call row_sums:
// CHECK-NEXT: loop at line [[@LINE+10]]: shape
// CHECK: loop at line [[@LINE+11]]: reduction
// CHECK: loop at line [[@LINE+8]]: map
// CHECK: if (128 * steps(height, 1)) < steps(width, 8):
// CHECK-NEXT: repeat:
// CHECK: in parallel for #0 < steps(width, 8):
// CHECK: else:
// CHECK: try:
// CHECK-NEXT: in parallel for #0 < steps(height, 1):
void row_sums(const int* x, int* y, long height, long width) {
  for (long row = 0; row < height; ++row) {
    __m256i sum = _mm256_setzero_si256();
    for (long i = 0; i < width; i += 8) {
      sum = _mm256_add_epi32(sum, _mm256_loadu_si256((void*)(x + row * width + i)));
    }
    _mm256_storeu_si256((void*)(y + 8 * row), sum);
  }
}

// CHECK-LABEL: call ragged:
// CHECK: not shape: it holds no long loop of a fixed length
void ragged(float* y, long n) {
  for (long row = 0; row < n; ++row) {
    for (long i = 0; i < row; i += 8) _mm256_storeu_ps(y + row * n + i, _mm256_setzero_ps());
  }
}
