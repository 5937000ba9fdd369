#include "common.h"

static void add_row(const int* in, const int* above, int* sums, int width) {
  __m128i carry = _mm_setzero_si128();
  for (; width >= 4; width -= 4, in += 4, above += 4, sums += 4) {
    __m128i x = _mm_loadu_si128((const __m128i*)in);
    x = _mm_add_epi32(x, _mm_slli_si128(x, 4));
    x = _mm_add_epi32(_mm_add_epi32(x, _mm_slli_si128(x, 8)), carry);
    carry = _mm_shuffle_epi32(x, 0xff);
    _mm_storeu_si128((__m128i*)sums, _mm_add_epi32(_mm_loadu_si128((const __m128i*)above), x));
  }
  unsigned sum = _mm_cvtsi128_si32(carry);
  while (width-- > 0) {
    sum += *in++;
    *sums++ = *above++ + sum;
  }
}

KERNEL(integral, int) {
  const int width = n % 41 + 18;
  const int pitch = width + 2;
  for (int y = 1; y < n / pitch; ++y) {
    out[y * pitch] = y;
    add_row(a + y * pitch + 1, out + (y - 1) * pitch + 1, out + y * pitch + 1, width);
  }
}

// From the bottom up, and with two stores in a step.
KERNEL(fading_integral, float) {
  const int width = n % 23 * 2 + 20;
  for (int y = n / width - 2; y >= 0; --y) {
    float* row = out + y * width;
    float sum = 0;
    for (int x = 0; x < width; x += 2) {
      const float first = sum + a[y * width + x];
      sum = first + a[y * width + x + 1];
      row[x] = row[x + width] * 0.5f + first;
      row[x + 1] = sum - row[x + 1 + width];
    }
  }
}

KERNEL(integral_from_the_top, int) {
  const int width = (n % 7 + 17) * 8;
  for (int y = 0; y < n / width; ++y) {
    __m256i sums = _mm256_setzero_si256();
    int left = width;
    do {
      __m256i cells = sums = _mm256_add_epi32(sums, _mm256_loadu_si256((const __m256i*)a));
      if (y > 0) cells = _mm256_max_epi32(cells, _mm256_loadu_si256((const __m256i*)(out - width)));
      _mm256_storeu_si256((__m256i*)out, cells);
      a += 8;
      out += 8;
    } while ((left -= 8) > 0);
  }
}
