#include "saturating_multiply.h"

#include <immintrin.h>

// packus reads its input as signed, so products above 32767 must be clamped first.
static inline __m256i clamped_product(__m256i a, __m256i b) {
  return _mm256_min_epu16(_mm256_mullo_epi16(a, b), _mm256_set1_epi16(255));
}

void saturating_multiply(const std::uint8_t* a, const std::uint8_t* b, std::uint8_t* out,
                         std::size_t n) {
  const __m256i zero = _mm256_setzero_si256();
  std::size_t i = 0;
  for (; i + 32 <= n; i += 32) {
    const __m256i x = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(a + i));
    const __m256i y = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(b + i));
    const __m256i low =
        clamped_product(_mm256_unpacklo_epi8(x, zero), _mm256_unpacklo_epi8(y, zero));
    const __m256i high =
        clamped_product(_mm256_unpackhi_epi8(x, zero), _mm256_unpackhi_epi8(y, zero));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out + i), _mm256_packus_epi16(low, high));
  }
  for (; i < n; ++i) {
    const int product = a[i] * b[i];
    out[i] = static_cast<std::uint8_t>(product > 255 ? 255 : product);
  }
}
