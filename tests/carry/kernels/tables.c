#include "common.h"

KERNEL(histogram, uint32_t) {
  for (int i = 0; i + 4 <= n; i += 4) {
    const __m128i bins = _mm_srli_epi32(_mm_loadu_si128((const __m128i*)(a + i)), 20);
    ++totals[_mm_cvtsi128_si32(bins) & 63];
    if (b[i] & 1) totals[_mm_extract_epi32(bins, 3) & 63] -= b[i + 1];
    _mm_storeu_si128((__m128i*)(out + i), bins);
  }
}

KERNEL(local_histograms, uint8_t) {
  uint16_t counts[2][256] = {{0}};
  for (int i = 0; i + 2 <= n; i += 2) {
    counts[0][a[i]]++;
    counts[1][a[i + 1]] = counts[1][a[i + 1]] + b[i];
  }
  for (int k = 0; k < 256; ++k) totals[k] = (uint8_t)((counts[0][k] + counts[1][k]) >> (k & 7));
}

KERNEL(vectors_in_memory, uint64_t) {
  for (int i = 0; i + 4 <= n; i += 4) {
    __m256i* sums = (__m256i*)(totals + 4 * (b[i] & 7));
    _mm256_storeu_si256(sums, _mm256_add_epi64(_mm256_loadu_si256(sums),
                                               _mm256_loadu_si256((const __m256i*)(a + i))));
  }
}
