#include "block_matching.h"

#include <immintrin.h>

#include <algorithm>
#include <climits>

static inline __m256i load_two_rows(const std::uint8_t* p, long stride) {
  return _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(p + stride),
                             reinterpret_cast<const __m128i*>(p));
}

static inline int block_cost(const std::uint8_t* a, const std::uint8_t* b, long stride) {
  __m256i sums = _mm256_setzero_si256();
  for (int y = 0; y < 16; y += 2) {
    sums = _mm256_add_epi32(sums, _mm256_sad_epu8(load_two_rows(a + y * stride, stride),
                                                  load_two_rows(b + y * stride, stride)));
  }
  const __m128i half =
      _mm_add_epi32(_mm256_castsi256_si128(sums), _mm256_extracti128_si256(sums, 1));
  return _mm_cvtsi128_si32(half) + _mm_extract_epi32(half, 2);
}

void match_blocks(const std::uint8_t* frame, const std::uint8_t* reference, Motion* motions,
                  int width, int height, int range) {
  const int across = width / 16, down = height / 16;
  const long stride = width;
  for (int row = 0; row < down; ++row) {
    for (int column = 0; column < across; ++column) {
      const int x = 16 * column, y = 16 * row;
      const int left = std::max(-range, -x), right = std::min(range, width - 16 - x);
      const int top = std::max(-range, -y), bottom = std::min(range, height - 16 - y);
      const std::uint8_t* block = frame + y * stride + x;
      Motion best = {0, 0, INT_MAX};
      for (int dy = top; dy <= bottom; ++dy) {
        for (int dx = left; dx <= right; ++dx) {
          const int cost = block_cost(block, reference + (y + dy) * stride + x + dx, stride);
          if (cost < best.cost) {
            best = {static_cast<std::int16_t>(dx), static_cast<std::int16_t>(dy), cost};
          }
        }
      }
      motions[row * across + column] = best;
    }
  }
}
