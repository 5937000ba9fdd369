#include "layer_norm.h"

#include <immintrin.h>

#include <cmath>

#include "../horizontal.h"

static float mean_of(const float* x, int n) {
  __m256 sums = _mm256_setzero_ps();
  int i = 0;
  for (; i + 8 <= n; i += 8) sums = _mm256_add_ps(sums, _mm256_loadu_ps(x + i));
  float sum = sum_of(sums);
  for (; i < n; ++i) sum += x[i];
  return sum / static_cast<float>(n);
}

// A pass of its own, since the mean of the squares would cancel against the squared mean.
static float variance_of(const float* x, int n, float mean) {
  __m256 sums = _mm256_setzero_ps();
  int i = 0;
  for (; i + 8 <= n; i += 8) {
    const __m256 deviation = _mm256_sub_ps(_mm256_loadu_ps(x + i), _mm256_set1_ps(mean));
    sums = _mm256_fmadd_ps(deviation, deviation, sums);
  }
  float sum = sum_of(sums);
  for (; i < n; ++i) sum += (x[i] - mean) * (x[i] - mean);
  return sum / static_cast<float>(n);
}

void layer_norm(const float* in, const float* gain, const float* bias, float* out, int rows,
                int columns, float epsilon) {
  for (long r = 0; r < rows; ++r) {
    const float* x = in + r * columns;
    float* y = out + r * columns;
    const float mean = mean_of(x, columns);
    const float scale = 1.0f / std::sqrt(variance_of(x, columns, mean) + epsilon);
    int i = 0;
    for (; i + 8 <= columns; i += 8) {
      const __m256 deviation = _mm256_sub_ps(_mm256_loadu_ps(x + i), _mm256_set1_ps(mean));
      const __m256 normal = _mm256_mul_ps(deviation, _mm256_set1_ps(scale));
      _mm256_storeu_ps(
          y + i, _mm256_fmadd_ps(normal, _mm256_loadu_ps(gain + i), _mm256_loadu_ps(bias + i)));
    }
    for (; i < columns; ++i) y[i] = (x[i] - mean) * scale * gain[i] + bias[i];
  }
}
