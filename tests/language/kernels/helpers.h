// What a project keeps in its own header: types, tables, macros and inline helpers.
#ifndef KERNELS_HELPERS_H
#define KERNELS_HELPERS_H

#include <immintrin.h>

#define PASTE(a, b) a##b
#define VECTOR_OP(op) PASTE(_mm256_, op##_ps)
#define SWIZZLE(v, a, b, c, d) _mm256_shuffle_ps((v), (v), _MM_SHUFFLE(d, c, b, a))
#define SPLAT_TABLE(name, value) \
  static const float name[8]     \
      __attribute__((aligned(32))) = {value, value, value, value, value, value, value, value}

typedef struct {
  float gain;
  short offset;
} Band;

enum Shape { kFlat = 2, kSteep };

SPLAT_TABLE(kThird, 0.33333334f);
static const Band kBands[] = {{0.5f, -3}, {1.25f, 7}, {-2.0f, 11}};

// Named like an intrinsic, which it is not.
static inline __m256 _mm256_magnitude_ps(__m256 v) {
  return _mm256_andnot_ps(_mm256_set1_ps(-0.0f), v);
}

#endif
