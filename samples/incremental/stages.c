#include "stages.h"

#include <immintrin.h>

void decode(const int16_t* in, float* out, size_t n) {
  const float scale = 1.0F / 32768;
  size_t i = 0;
  for (; i + 8 <= n; i += 8) {
    const __m256i wide = _mm256_cvtepi16_epi32(_mm_loadu_si128((const __m128i*)(in + i)));
    _mm256_storeu_ps(out + i, _mm256_mul_ps(_mm256_cvtepi32_ps(wide), _mm256_set1_ps(scale)));
  }
  for (; i < n; ++i) out[i] = in[i] * scale;
}

void smooth(const float* in, float* out, size_t n) {
  if (n == 0) return;
  out[0] = in[0];
  size_t i = 1;
  for (; i + 8 < n; i += 8) {
    const __m256 sides = _mm256_add_ps(_mm256_loadu_ps(in + i - 1), _mm256_loadu_ps(in + i + 1));
    const __m256 middle = _mm256_mul_ps(_mm256_loadu_ps(in + i), _mm256_set1_ps(0.5F));
    _mm256_storeu_ps(out + i, _mm256_add_ps(_mm256_mul_ps(sides, _mm256_set1_ps(0.25F)), middle));
  }
  for (; i + 1 < n; ++i) out[i] = (in[i - 1] + in[i + 1]) * 0.25F + in[i] * 0.5F;
  out[n - 1] = in[n - 1];
}

void encode(const float* in, int16_t* out, size_t n, float gain) {
  const float scale = gain * 32768;
  size_t i = 0;
  for (; i + 8 <= n; i += 8) {
    const __m256i wide =
        _mm256_cvtps_epi32(_mm256_mul_ps(_mm256_loadu_ps(in + i), _mm256_set1_ps(scale)));
    _mm_storeu_si128((__m128i*)(out + i), _mm_packs_epi32(_mm256_castsi256_si128(wide),
                                                          _mm256_extracti128_si256(wide, 1)));
  }
  for (; i < n; ++i) {
    const int wide = _mm_cvtss_si32(_mm_set_ss(in[i] * scale));
    out[i] = (int16_t)(wide < INT16_MIN ? INT16_MIN : wide > INT16_MAX ? INT16_MAX : wide);
  }
}
