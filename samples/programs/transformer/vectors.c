#include <math.h>

#include "operations.h"

float dot(const float* a, const float* b, int n) {
  __m256 sum = _mm256_setzero_ps();
  for (int i = 0; i < n; i += 8)
    sum = _mm256_fmadd_ps(_mm256_loadu_ps(a + i), _mm256_loadu_ps(b + i), sum);
  return sum_of_lanes(sum);
}

void add_scaled(float* sum, const float* x, float factor, int n) {
  const __m256 factors = _mm256_set1_ps(factor);
  for (int i = 0; i < n; i += 8) {
    _mm256_storeu_ps(sum + i,
                     _mm256_fmadd_ps(factors, _mm256_loadu_ps(x + i), _mm256_loadu_ps(sum + i)));
  }
}

void rms_norm(float* out, const float* x, const float* gain, int n) {
  const __m256 scale = _mm256_set1_ps(1.0f / sqrtf(dot(x, x, n) / (float)n + 1e-5f));
  for (int i = 0; i < n; i += 8) {
    const __m256 unit = _mm256_mul_ps(_mm256_loadu_ps(x + i), scale);
    _mm256_storeu_ps(out + i, _mm256_mul_ps(unit, _mm256_loadu_ps(gain + i)));
  }
}

void softmax(float* x, int n) {
  float largest = x[0];
  for (int i = 1; i < n; ++i) {
    if (x[i] > largest) largest = x[i];
  }
  float sum = 0.0f;
  for (int i = 0; i < n; ++i) {
    x[i] = expf(x[i] - largest);
    sum += x[i];
  }
  for (int i = 0; i < n; ++i) x[i] /= sum;
}

void rotate(float* x, int n, int head_size, int position) {
  for (int i = 0; i < n; i += 2) {
    const float angle = (float)position / powf(10000.0f, (float)(i % head_size) / (float)head_size);
    const float cosine = cosf(angle);
    const float sine = sinf(angle);
    const float first = x[i];
    x[i] = first * cosine - x[i + 1] * sine;
    x[i + 1] = first * sine + x[i + 1] * cosine;
  }
}
