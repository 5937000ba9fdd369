#include <immintrin.h>

typedef struct {
  float *x, *y;
} Forces;

// CHECK-LABEL: call push:
// CHECK-NEXT: loop at line [[@LINE+2]]: scatter
void push(const Forces* forces, const int* atoms, const float* by, long n) {
  for (long i = 0; i < n; ++i) {
    forces->x[atoms[i]] += _mm_cvtss_f32(_mm_sqrt_ss(_mm_load_ss(by + i)));
    forces->y[atoms[i]] -= by[i];
  }
}

// CHECK-LABEL: call exchange:
// CHECK: not scatter: it loads two cells of 'x', which may be one, before it stores either
void exchange(float* x, const int* pairs, long n) {
  for (long i = 0; i < n; i += 2) {
    const float a = x[pairs[i]], b = x[pairs[i + 1]];
    x[pairs[i]] = a + (float)_mm_popcnt_u64(i);
    x[pairs[i + 1]] = b - 1;
  }
}
