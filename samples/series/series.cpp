#include "series.h"

#include <immintrin.h>

#include <cmath>

enum class Method { Exact, Estimate, Newton };

template <Method How>
static inline __m256 reciprocal(__m256 x) {
  if (How == Method::Exact) return _mm256_div_ps(_mm256_set1_ps(1.0f), x);
  const __m256 y = _mm256_rcp_ps(x);
  if (How == Method::Estimate) return y;
  return _mm256_fmadd_ps(y, _mm256_fnmadd_ps(x, y, _mm256_set1_ps(1.0f)), y);
}

template <Method How>
static inline __m256 square_root(__m256 x) {
  if (How == Method::Exact) return _mm256_sqrt_ps(x);
  const __m256 y = _mm256_rsqrt_ps(x);
  const __m256 root = _mm256_mul_ps(x, y);
  if (How == Method::Estimate) return root;
  const __m256 residual = _mm256_fnmadd_ps(root, root, x);
  return _mm256_fmadd_ps(residual, _mm256_mul_ps(y, _mm256_set1_ps(0.5f)), root);
}

template <Method How>
static void fill_series(float* out, int n) {
  __m256i odd = _mm256_setr_epi32(1, 3, 5, 7, 9, 11, 13, 15);
  int i = 0;
  for (; i + 8 <= n; i += 8) {
    _mm256_storeu_ps(out + i, reciprocal<How>(_mm256_cvtepi32_ps(odd)));
    odd = _mm256_add_epi32(odd, _mm256_set1_epi32(16));
  }
  for (; i < n; ++i) out[i] = 1.0f / static_cast<float>(1 + 2 * i);
}

template <Method How>
static void take_roots(const float* in, float* out, std::size_t n) {
  for (; n >= 8; n -= 8, in += 8, out += 8) {
    _mm256_storeu_ps(out, square_root<How>(_mm256_loadu_ps(in)));
  }
  while (n-- > 0) *out++ = std::sqrt(*in++);
}

void series_divide(float* out, int n) { fill_series<Method::Exact>(out, n); }
void series_estimate(float* out, int n) { fill_series<Method::Estimate>(out, n); }
void series_newton(float* out, int n) { fill_series<Method::Newton>(out, n); }

void root_exact(const float* in, float* out, std::size_t n) {
  take_roots<Method::Exact>(in, out, n);
}
void root_estimate(const float* in, float* out, std::size_t n) {
  take_roots<Method::Estimate>(in, out, n);
}
void root_newton(const float* in, float* out, std::size_t n) {
  take_roots<Method::Newton>(in, out, n);
}
