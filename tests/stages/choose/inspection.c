#include <immintrin.h>

// CHECK-LABEL: call ragged:
// CHECK-NEXT: loop at line [[@LINE+11]]: map
// CHECK: try:
// CHECK-NEXT: in parallel for #0 < steps(rows, 1):
// CHECK: unless inspected, maybe write anywhere in x
// CHECK-NEXT: inspect:
// CHECK-NEXT: independently for #0 < steps(rows, 1):
// CHECK-NOT: for #1
// CHECK: write {{.*}} bytes of x at 4 * *(i32*)(starts + (4 * #0))
// CHECK: else:
// CHECK: repeat:
void ragged(float* x, const int* starts, int rows) {
  for (int row = 0; row < rows; ++row) {
    for (int i = starts[row]; i < starts[row + 1]; i += 8)
      _mm256_storeu_ps(x + i, _mm256_setzero_ps());
  }
}

// CHECK-LABEL: call histogram:
// CHECK-NEXT: loop at line [[@LINE+4]]: one group
// CHECK: on one group:
// CHECK: inspect:
void histogram(const int* keys, float* bins, int n) {
  for (int i = 0; i < n; ++i) bins[keys[i]] /= _mm_cvtss_f32(_mm_set1_ps(1));
}

// CHECK-LABEL: call indexed_by_floats:
// CHECK-NOT: inspect:
// CHECK: maybe read anywhere in table
// CHECK-NOT: inspect:
void indexed_by_floats(const float* table, float* x, int n) {
  for (int i = 0; i < n; ++i) x[i] = table[_mm_cvttss_si32(_mm_load_ss(x + i))];
}
