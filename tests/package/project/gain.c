#include <immintrin.h>

#include "offset.h"

#ifndef FACTOR
#define FACTOR 1 /* The build sets another. */
#endif

void gain(float* p, int n) {
  for (int i = 0; i + 4 <= n; i += 4) {
    const __m128 scaled = _mm_mul_ps(_mm_loadu_ps(p + i), _mm_set1_ps(FACTOR));
    _mm_storeu_ps(p + i, _mm_add_ps(scaled, _mm_set1_ps(OFFSET)));
  }
}
