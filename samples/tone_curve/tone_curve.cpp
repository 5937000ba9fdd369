#include "tone_curve.h"

#include <immintrin.h>

#include <algorithm>

static void shift_and_scale(const float* in, float* out, std::size_t n, float origin, float gain) {
  std::size_t i = 0;
  for (; i + 8 <= n; i += 8) {
    const __m256 shifted = _mm256_sub_ps(_mm256_loadu_ps(in + i), _mm256_set1_ps(origin));
    _mm256_storeu_ps(out + i, _mm256_mul_ps(shifted, _mm256_set1_ps(gain)));
  }
  for (; i < n; ++i) out[i] = (in[i] - origin) * gain;
}

static void clamp_all(float* x, std::size_t n, float low, float high) {
  std::size_t i = 0;
  for (; i + 8 <= n; i += 8) {
    const __m256 raised = _mm256_max_ps(_mm256_loadu_ps(x + i), _mm256_set1_ps(low));
    _mm256_storeu_ps(x + i, _mm256_min_ps(raised, _mm256_set1_ps(high)));
  }
  for (; i < n; ++i) x[i] = std::min(std::max(x[i], low), high);
}

static void smooth_step(float* x, std::size_t n) {
  std::size_t i = 0;
  for (; i + 8 <= n; i += 8) {
    const __m256 t = _mm256_loadu_ps(x + i);
    const __m256 slope = _mm256_fnmadd_ps(_mm256_set1_ps(2.0f), t, _mm256_set1_ps(3.0f));
    _mm256_storeu_ps(x + i, _mm256_mul_ps(_mm256_mul_ps(t, t), slope));
  }
  for (; i < n; ++i) x[i] = x[i] * x[i] * (3.0f - 2.0f * x[i]);
}

static void multiply_all(float* x, std::size_t n, float factor) {
  std::size_t i = 0;
  for (; i + 8 <= n; i += 8) {
    _mm256_storeu_ps(x + i, _mm256_mul_ps(_mm256_loadu_ps(x + i), _mm256_set1_ps(factor)));
  }
  for (; i < n; ++i) x[i] *= factor;
}

void tone_curve(const float* in, float* out, std::size_t n, float black, float white, float peak) {
  shift_and_scale(in, out, n, black, 1.0f / (white - black));
  clamp_all(out, n, 0.0f, 1.0f);
  smooth_step(out, n);
  multiply_all(out, n, peak);
}
