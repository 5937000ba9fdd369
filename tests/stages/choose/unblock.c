// OPTIONS: --function *

// CHECK-LABEL: call blocked:
// CHECK-NEXT: loop at line [[@LINE+7]]: unblock
// CHECK: independently for #1 <
// CHECK-NEXT: for #2 < steps(n, 64):
// CHECK: write 4 bytes of c at 4 * #0 * n + 4 * #1
// CHECK-LABEL: call uneven:
// CHECK: not unblock: it is not blocked
void blocked(const float* a, float* c, int n) {
  for (int kk = 0; kk < n; kk += 64)
    for (int ii = 0; ii < n; ii += 32)
      for (int j = 0; j < n; ++j)
        for (int i = ii; i < ii + 32 && i < n; ++i)
          for (int k = kk; k < kk + 64 && k < n; ++k) c[i * n + j] -= a[k * n + i];
}

void uneven(float* c, int n) {
  for (int ii = 0; ii < n; ii += 32)
    for (int j = 0; j < n; ++j)
      for (int i = ii; i < ii + 30 && i < n; ++i) c[i * n + j] += 1;
}

// Each step needs its neighbours' results of the step before.
// CHECK-LABEL: call time_steps:
// CHECK: not unblock: without its blocks, it would not be parallel
void time_steps(float* x, float* y, int n, int steps) {
  for (int t = 0; t < steps; ++t)
    for (int ii = 0; ii < n; ii += 32)
      for (int i = ii; i < ii + 32 && i < n; ++i) x[i] = y[i] + x[i + 1];
}
