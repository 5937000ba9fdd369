#include <immintrin.h>

// CHECK-LABEL: call product:
// CHECK-NEXT: loop at line [[@LINE+10]]: nest
// CHECK: loop at line [[@LINE+10]]: interchange
// CHECK: loop at line [[@LINE+11]]: map
// CHECK: in parallel for #0 < steps(m, 1):
// CHECK: independently for #1 < steps(n, 8):
// CHECK-NEXT: for #2 < steps(depth, 1):
// CHECK: write 32 bytes of z at 4 * #0 * n + 32 * #1
// CHECK-NEXT: for #1 < steps(depth, 1):
// CHECK-NEXT: read 4 bytes of x at
void product(const float* x, const float* y, float* z, long m, long depth, long n) {
  for (long i = 0; i < m; ++i) {
    for (long k = 0; k < depth; ++k) {
      const __m256 s = _mm256_broadcast_ss(x + i * depth + k);
      for (long j = 0; j < n; j += 8) {
        float* const sum = z + i * n + j;
        _mm256_storeu_ps(sum,
                         _mm256_fmadd_ps(s, _mm256_loadu_ps(y + k * n + j), _mm256_loadu_ps(sum)));
      }
    }
  }
}

// CHECK-LABEL: call shrinking:
// CHECK-NEXT: loop at line [[@LINE+3]]: rounds
// CHECK: not interchange: its inner loops, or the values around them, depend on its order
void shrinking(float* z, long n) {
  for (long k = 0; k < n; ++k) {
    for (long j = k; j < n; j += 8) _mm256_storeu_ps(z + j, _mm256_sqrt_ps(_mm256_loadu_ps(z + j)));
  }
}

// CHECK-LABEL: call neighbours:
// CHECK-NEXT: loop at line [[@LINE+3]]: rounds
// CHECK: not interchange: with this loop inside it, one iteration writes a part of 'z'
void neighbours(float* z, long m, long n) {
  for (long k = 1; k < m; ++k) {
    for (long j = 0; j + 9 <= n; j += 8)
      _mm256_storeu_ps(z + k * n + j, _mm256_loadu_ps(z + (k - 1) * n + j + 1));
  }
}
