#include "blur.h"

#include <immintrin.h>

static inline __m256i load_widened(const std::uint8_t* p) {
  return _mm256_cvtepu8_epi16(_mm_loadu_si128(reinterpret_cast<const __m128i*>(p)));
}

static inline __m256i weigh(__m256i before, __m256i middle, __m256i after) {
  return _mm256_add_epi16(_mm256_add_epi16(before, after), _mm256_slli_epi16(middle, 1));
}

static inline __m256i weigh_across(const std::uint8_t* p) {
  return weigh(load_widened(p - 1), load_widened(p), load_widened(p + 1));
}

void blur3x3(const std::uint8_t* in, std::uint8_t* out, int width, int height) {
  for (long y = 1; y < height - 1; ++y) {
    const std::uint8_t* row = in + y * width;
    const std::uint8_t* above = row - width;
    const std::uint8_t* below = row + width;
    std::uint8_t* result = out + y * width;
    int x = 1;
    for (; x + 16 < width; x += 16) {
      const __m256i sum =
          weigh(weigh_across(above + x), weigh_across(row + x), weigh_across(below + x));
      const __m256i mean = _mm256_srli_epi16(_mm256_add_epi16(sum, _mm256_set1_epi16(8)), 4);
      _mm_storeu_si128(
          reinterpret_cast<__m128i*>(result + x),
          _mm_packus_epi16(_mm256_castsi256_si128(mean), _mm256_extracti128_si256(mean, 1)));
    }
    for (; x < width - 1; ++x) {
      const int corners = above[x - 1] + above[x + 1] + below[x - 1] + below[x + 1];
      const int sides = above[x] + row[x - 1] + row[x + 1] + below[x];
      result[x] = static_cast<std::uint8_t>((corners + 2 * sides + 4 * row[x] + 8) >> 4);
    }
  }
}
