#include <immintrin.h>

// CHECK-LABEL: call two_kernels:
// CHECK-NEXT: kernel LoopAtLine[[@LINE+9]]:
// CHECK-NEXT: lanes: 2 (neighbouring iterations touch neighbouring vectors)
// CHECK-NEXT: math: strict, speculated, or in the caller's modes, with estimates
// CHECK-NEXT: alignment: 4 if (address(x) & 3) == 0
// CHECK: kernel LoopAtLine[[@LINE+6]]:
// CHECK-NEXT: lanes: 1 (nothing is wider than 128 bits)
// CHECK-NEXT: math: strict{{$}}
// CHECK-NEXT: alignment: 1
void two_kernels(float* x, char* y, long n) {
  for (long i = 0; i < n; i += 8) _mm256_storeu_ps(x + i, _mm256_rcp_ps(_mm256_loadu_ps(x + i)));
  for (long i = 0; i < n; i += 16) _mm_storeu_si128((void*)(y + i), _mm_setzero_si128());
}

// CHECK-LABEL: call transposing:
// CHECK: lanes: 8 (iterations lie far apart in memory, and do little arithmetic)
// CHECK: runs in patches
void transposing(const float* x, float* y, long n) {
  for (long row = 0; row < n; row += 8) {
    for (long i = 0; i < n; i += 8)
      _mm256_storeu_ps(y + row * n + i, _mm256_loadu_ps(x + i * n + row));
  }
}

// CHECK-LABEL: call own_modes:
// CHECK: math: modal, speculated{{$}}
void own_modes(float* x, long n) {
  _MM_SET_ROUNDING_MODE(_MM_ROUND_UP);
  for (long i = 0; i < n; i += 4) _mm_storeu_ps(x + i, _mm_sqrt_ps(_mm_loadu_ps(x + i)));
}
