// OPTIONS: --function f_*

static void scale(float* x, int n, float k) {
  for (int i = 0; i < n; ++i) x[i] *= k;
}

// CHECK-LABEL: call f_callees:
// CHECK: kernel Fused
// CHECK: in place of the loops:
// CHECK: in parallel for #0 < steps(n, 1):
void f_callees(const float* in, float* out, int n) {
  for (int i = 0; i < n; ++i) out[i] = in[i] + 1;
  scale(out, n, 2);
}

// CHECK-LABEL: call f_shifted:
// CHECK-NOT: Fused
void f_shifted(float* x, float* y, int n) {
  scale(x, n, 2);
  for (int i = 0; i < n; ++i) y[i] = x[i + 1];
}

// CHECK-LABEL: call f_strangers:
// CHECK-NOT: Fused
void f_strangers(float* x, float* y, int n) {
  scale(x, n, 2);
  scale(y, n, 3);
}
