#include "stencil.h"

#include <immintrin.h>

void diffuse(const float* in, float* out, int width, int height, float rate) {
  const float keep = 1.0f - 4.0f * rate;
  for (int y = 1; y < height - 1; ++y) {
    const float* row = in + static_cast<long>(y) * width;
    const float* above = row - width;
    const float* below = row + width;
    float* result = out + static_cast<long>(y) * width;
    int x = 1;
    for (; x + 8 < width; x += 8) {
      const __m256 sides =
          _mm256_add_ps(_mm256_loadu_ps(row + x - 1), _mm256_loadu_ps(row + x + 1));
      const __m256 ends = _mm256_add_ps(_mm256_loadu_ps(above + x), _mm256_loadu_ps(below + x));
      const __m256 kept = _mm256_mul_ps(_mm256_loadu_ps(row + x), _mm256_set1_ps(keep));
      _mm256_storeu_ps(result + x,
                       _mm256_fmadd_ps(_mm256_add_ps(sides, ends), _mm256_set1_ps(rate), kept));
    }
    for (; x < width - 1; ++x) {
      result[x] = ((row[x - 1] + row[x + 1]) + (above[x] + below[x])) * rate + row[x] * keep;
    }
  }
}
