#include "mandelbrot.h"

#include <immintrin.h>

void mandelbrot(int* counts, int width, int height, float left, float top, float step, int limit) {
  const __m256 offsets = _mm256_setr_ps(0, 1, 2, 3, 4, 5, 6, 7);
  for (int y = 0; y < height; ++y) {
    const __m256 ci = _mm256_set1_ps(top + static_cast<float>(y) * step);
    for (int x = 0; x < width; x += 8) {
      const __m256 columns = _mm256_add_ps(_mm256_set1_ps(static_cast<float>(x)), offsets);
      const __m256 cr = _mm256_fmadd_ps(columns, _mm256_set1_ps(step), _mm256_set1_ps(left));
      __m256 zr = cr, zi = ci;
      __m256i count = _mm256_setzero_si256();
      for (int k = 0; k < limit; ++k) {
        const __m256 zi2 = _mm256_mul_ps(zi, zi);
        const __m256 inside =
            _mm256_cmp_ps(_mm256_fmadd_ps(zr, zr, zi2), _mm256_set1_ps(4.0f), _CMP_LT_OQ);
        if (_mm256_movemask_ps(inside) == 0) break;
        // The mask is -1 where the pixel is still inside.
        count = _mm256_sub_epi32(count, _mm256_castps_si256(inside));
        zi = _mm256_fmadd_ps(_mm256_add_ps(zr, zr), zi, ci);
        zr = _mm256_add_ps(_mm256_fmsub_ps(zr, zr, zi2), cr);
      }
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(counts + static_cast<long>(y) * width + x),
                          count);
    }
  }
}
