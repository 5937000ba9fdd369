#include <immintrin.h>

// CHECK-LABEL: call time_steps:
// CHECK-NEXT: loop at line [[@LINE+10]]: rounds
// CHECK: loop at line [[@LINE+10]]: map
// CHECK: repeat:
// CHECK-NEXT: carry from from from to host(to)
// CHECK-NEXT: carry to from to to host(from)
// CHECK-NEXT: carry step from 0 to i32(host(step) + 1)
// CHECK-NEXT: leave unless host(step) < steps
// CHECK-NEXT: try:
// CHECK-NEXT: in parallel for #0 < steps(n, 8):
void time_steps(float* from, float* to, long n, int steps) {
  for (int step = 0; step < steps; ++step) {
    for (long i = 0; i < n; i += 8) _mm256_storeu_ps(to + i, _mm256_loadu_ps(from + i + 1));
    float* const old = from;
    from = to;
    to = old;
  }
}

// CHECK-LABEL: call until_small:
// CHECK-NEXT: loop at line [[@LINE+5]]: rounds
// CHECK: repeat:
// CHECK: fetch condition
// CHECK-NEXT: leave unless
void until_small(float* x, long n) {
  while (x[0] > 1) {
    for (long i = 0; i < n; i += 8) _mm256_storeu_ps(x + i, _mm256_sqrt_ps(_mm256_loadu_ps(x + i)));
  }
}

// CHECK-LABEL: call until_a_break:
// CHECK-NEXT: loop at line [[@LINE+5]]: rounds
// CHECK: carry has_left from 0
// CHECK: in parallel for #0 < steps(n, 8):
// CHECK: fetch condition
void until_a_break(float* x, long n) {
  for (;;) {
    for (long i = 0; i < n; i += 8) _mm256_storeu_ps(x + i, _mm256_sqrt_ps(_mm256_loadu_ps(x + i)));
    if (x[0] < 2) break;
  }
}
