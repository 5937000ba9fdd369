#include "sine_grid.h"

#include <immintrin.h>

// The sine of the odd elements and the cosine of the even ones.
static inline __m256 cos_sin(__m256 t) {
  // t = k * pi + r, with |r| <= pi / 2. Pi comes in two parts, to keep the low bits of r.
  const __m256i k = _mm256_cvtps_epi32(_mm256_mul_ps(t, _mm256_set1_ps(0.318309886f)));
  const __m256 turns = _mm256_cvtepi32_ps(k);
  __m256 r = _mm256_fnmadd_ps(turns, _mm256_set1_ps(3.14159274f), t);
  r = _mm256_fnmadd_ps(turns, _mm256_set1_ps(-8.74227766e-8f), r);
  const __m256 r2 = _mm256_mul_ps(r, r);

  __m256 sine = _mm256_set1_ps(-1.0f / 39916800);
  sine = _mm256_fmadd_ps(sine, r2, _mm256_set1_ps(1.0f / 362880));
  sine = _mm256_fmadd_ps(sine, r2, _mm256_set1_ps(-1.0f / 5040));
  sine = _mm256_fmadd_ps(sine, r2, _mm256_set1_ps(1.0f / 120));
  sine = _mm256_fmadd_ps(sine, r2, _mm256_set1_ps(-1.0f / 6));
  sine = _mm256_fmadd_ps(_mm256_mul_ps(sine, r2), r, r);

  __m256 cosine = _mm256_set1_ps(1.0f / 479001600);
  cosine = _mm256_fmadd_ps(cosine, r2, _mm256_set1_ps(-1.0f / 3628800));
  cosine = _mm256_fmadd_ps(cosine, r2, _mm256_set1_ps(1.0f / 40320));
  cosine = _mm256_fmadd_ps(cosine, r2, _mm256_set1_ps(-1.0f / 720));
  cosine = _mm256_fmadd_ps(cosine, r2, _mm256_set1_ps(1.0f / 24));
  cosine = _mm256_fmadd_ps(cosine, r2, _mm256_set1_ps(-0.5f));
  cosine = _mm256_fmadd_ps(cosine, r2, _mm256_set1_ps(1.0f));

  // Both change sign where k is odd.
  const __m256 sign = _mm256_castsi256_ps(_mm256_slli_epi32(k, 31));
  return _mm256_xor_ps(_mm256_blend_ps(cosine, sine, 0xAA), sign);
}

void sine_grid(float* grid, int width, int height) {
  for (int y = 0; y < height; ++y) {
    float* row = grid + static_cast<long>(y) * width;
    for (int x = 0; x < width; x += 8) {
      const __m256 t = _mm256_loadu_ps(row + x);
      // Rounding can take the polynomial just below -1.
      const __m256 lifted =
          _mm256_max_ps(_mm256_add_ps(cos_sin(t), _mm256_set1_ps(1.0f)), _mm256_setzero_ps());
      _mm256_storeu_ps(row + x, _mm256_add_ps(t, _mm256_sqrt_ps(lifted)));
    }
  }
}
