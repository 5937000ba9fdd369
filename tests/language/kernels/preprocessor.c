// Macros, dispatch and headers, beside code that no GPU could run.
#include <stdio.h>

#include "helpers.h"

__attribute__((target("avx512f"))) void unrelated(float* y) {
  _mm512_storeu_ps(y, _mm512_setzero_ps());
  __asm__ volatile("mfence" ::: "memory");
  puts("done");
}

#define UNROLLED(step)                                                                         \
  do {                                                                                         \
    __m256 v##step = VECTOR_OP(loadu)(x + 8 * step);                                           \
    VECTOR_OP(storeu)(y + 8 * step, VECTOR_OP(mul)(v##step, SWIZZLE(v##step, 3, step, 0, 1))); \
  } while (0)
#define SQUARE(v)            \
  ({                         \
    const __m256 once = (v); \
    once* once;              \
  })

void with_macros(const float* x, float* y) {
  UNROLLED(0);
  UNROLLED(2);
  _mm256_storeu_ps(y + 32, SQUARE(_mm256_loadu_ps(x++)));
  __m128 a = _mm_loadu_ps(x), b = _mm_loadu_ps(x + 4), c = _mm_loadu_ps(x + 8), d = a + b;
  _MM_TRANSPOSE4_PS(a, b, c, d);
  _mm256_storeu_ps(y + 40, _mm256_set_m128(a - b, c * d));
}

__attribute__((target("avx2,fma"))) void with_dispatch(const float* x, float* y) {
  const __m256 v = _mm256_loadu_ps(x);
#if defined(__AVX512F__)
#error "not for this target"
#elif defined(__FMA__)
  _mm256_storeu_ps(y, _mm256_fmadd_ps(v, v, v));
#else
  _mm256_storeu_ps(y, v);
#endif
}

void with_header_tables(const float* x, float* y, int k) {
  static const __m256i kOrder = {0x100000007, 0x500000002, 0x300000003, 0x600000000};
  static int shifts[] = {4, 0, 9};
  const Band band = kBands[k % 3];
  __m256 v = _mm256_mul_ps(_mm256_magnitude_ps(_mm256_loadu_ps(x)), *(const __m256*)kThird);
  v = _mm256_permutevar8x32_ps(v, kOrder);
  _mm256_storeu_ps(y, _mm256_mul_ps(v, _mm256_set1_ps(band.gain)));
  y[8] = (band.offset + kSteep) * (1 << shifts[k % 3]) + "hexadecimal"[k];
}

void with_awkward_comments(const float* x, float* y) {
  /* A path: C:\data\
   */
  y[0] = x[0];  /* ends in a trigraph ??/
                 */
  y[1] = x[1];  // */ y[1] = 0; /*
  /*
#error "only a comment"
  */
  y[2] = x[2];
}
