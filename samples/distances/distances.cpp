#include "distances.h"

#include <immintrin.h>

#include "../horizontal.h"

static inline float squared_distance(const float* p, const float* q, int dimensions) {
  __m256 sums = _mm256_setzero_ps();
  int k = 0;
  for (; k + 8 <= dimensions; k += 8) {
    const __m256 difference = _mm256_sub_ps(_mm256_loadu_ps(p + k), _mm256_loadu_ps(q + k));
    sums = _mm256_fmadd_ps(difference, difference, sums);
  }
  float sum = sum_of(sums);
  for (; k < dimensions; ++k) sum += (p[k] - q[k]) * (p[k] - q[k]);
  return sum;
}

void squared_distances(const float* a, const float* b, float* out, int rows, int columns,
                       int dimensions) {
  for (long i = 0; i < rows; ++i) {
    for (long j = 0; j < columns; ++j) {
      out[i * columns + j] = squared_distance(a + i * dimensions, b + j * dimensions, dimensions);
    }
  }
}
