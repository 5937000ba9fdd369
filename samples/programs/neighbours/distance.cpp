#include "distance.h"

#include <immintrin.h>

namespace neighbours {

float squared_distance(const float* a, const float* b, std::size_t dim) {
  __m256 sums = _mm256_setzero_ps();
  std::size_t i = 0;
  for (; i + 8 <= dim; i += 8) {
    const __m256 gap = _mm256_sub_ps(_mm256_loadu_ps(a + i), _mm256_loadu_ps(b + i));
    sums = _mm256_fmadd_ps(gap, gap, sums);
  }
  __m128 half = _mm_add_ps(_mm256_castps256_ps128(sums), _mm256_extractf128_ps(sums, 1));
  half = _mm_hadd_ps(half, half);
  float sum = _mm_cvtss_f32(_mm_hadd_ps(half, half));
  for (; i < dim; ++i) sum += (a[i] - b[i]) * (a[i] - b[i]);
  return sum;
}

}  // namespace neighbours
