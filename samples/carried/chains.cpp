#include <immintrin.h>

#include "carried.h"

void fade(const float* in, float* out, std::size_t n, float gain, float step) {
  for (std::size_t i = 0; i < n; i += 8) {
    _mm256_storeu_ps(out + i, _mm256_mul_ps(_mm256_loadu_ps(in + i), _mm256_set1_ps(gain)));
    gain += step;
  }
}

void biquad(const float* in, float* out, std::size_t n) {
  const __m128 b0 = _mm_set_ss(0.0675f), b1 = _mm_set_ss(0.135f);
  float first = 0, second = 0;
  for (std::size_t i = 0; i < n; ++i) {
    const __m128 x = _mm_load_ss(in + i);
    const float outer = _mm_cvtss_f32(_mm_mul_ss(b0, x));
    const float y = outer + first;
    first = _mm_cvtss_f32(_mm_mul_ss(b1, x)) + second + 1.143f * y;
    second = outer - 0.413f * y;
    out[i] = y;
  }
}
