#include "softmax.h"

#include <immintrin.h>

#include <algorithm>
#include <cfloat>

#include "../horizontal.h"

// For x <= 0. With x = n ln 2 + r, it is 2^n times a Taylor polynomial in r.
static inline __m256 exponential(__m256 x) {
  x = _mm256_max_ps(x, _mm256_set1_ps(-87.0f));  // Keeps 2^n normal.
  const __m256 n = _mm256_round_ps(_mm256_mul_ps(x, _mm256_set1_ps(1.44269504f)),
                                   _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
  __m256 r = _mm256_fnmadd_ps(n, _mm256_set1_ps(0.693147182f), x);
  r = _mm256_fnmadd_ps(n, _mm256_set1_ps(-1.90465430e-9f), r);
  __m256 p = _mm256_fmadd_ps(_mm256_set1_ps(1.0f / 720), r, _mm256_set1_ps(1.0f / 120));
  p = _mm256_fmadd_ps(p, r, _mm256_set1_ps(1.0f / 24));
  p = _mm256_fmadd_ps(p, r, _mm256_set1_ps(1.0f / 6));
  p = _mm256_fmadd_ps(p, r, _mm256_set1_ps(0.5f));
  p = _mm256_fmadd_ps(p, r, _mm256_set1_ps(1.0f));
  p = _mm256_fmadd_ps(p, r, _mm256_set1_ps(1.0f));
  const __m256i exponent = _mm256_add_epi32(_mm256_cvtps_epi32(n), _mm256_set1_epi32(127));
  return _mm256_mul_ps(p, _mm256_castsi256_ps(_mm256_slli_epi32(exponent, 23)));
}

static void softmax_row(const float* x, float* y, int n) {
  __m256 peaks = _mm256_set1_ps(-FLT_MAX);
  int i = 0;
  for (; i + 8 <= n; i += 8) peaks = _mm256_max_ps(peaks, _mm256_loadu_ps(x + i));
  float peak = largest_of(peaks);
  for (; i < n; ++i) peak = std::max(peak, x[i]);

  __m256 sums = _mm256_setzero_ps();
  for (i = 0; i + 8 <= n; i += 8) {
    const __m256 e = exponential(_mm256_sub_ps(_mm256_loadu_ps(x + i), _mm256_set1_ps(peak)));
    _mm256_storeu_ps(y + i, e);
    sums = _mm256_add_ps(sums, e);
  }
  float sum = sum_of(sums);
  // The tail uses the same polynomial, so that equal inputs get equal shares.
  for (; i < n; ++i) {
    y[i] = _mm256_cvtss_f32(exponential(_mm256_set1_ps(x[i] - peak)));
    sum += y[i];
  }

  const float scale = 1.0f / sum;
  for (i = 0; i + 8 <= n; i += 8) {
    _mm256_storeu_ps(y + i, _mm256_mul_ps(_mm256_loadu_ps(y + i), _mm256_set1_ps(scale)));
  }
  for (; i < n; ++i) y[i] *= scale;
}

void softmax(const float* in, float* out, int rows, int columns) {
  for (long r = 0; r < rows; ++r) softmax_row(in + r * columns, out + r * columns, columns);
}
