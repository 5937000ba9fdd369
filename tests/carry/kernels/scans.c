#include "common.h"

static inline __m256i load(const void* from) { return _mm256_loadu_si256((const __m256i*)from); }
static inline void store(void* to, __m256i v) { _mm256_storeu_si256((__m256i*)to, v); }

KERNEL(prefix_sum, uint32_t) {
  const __m256i last = _mm256_set1_epi32(7);
  __m256i carry = load(totals);
  for (int i = 0; i + 8 <= n; i += 8) {
    __m256i x = load(a + i);
    x = _mm256_add_epi32(x, _mm256_slli_si256(x, 4));
    x = _mm256_add_epi32(x, _mm256_slli_si256(x, 8));
    x = _mm256_add_epi32(x, _mm256_shuffle_epi32(_mm256_permute2x128_si256(x, x, 0x08), 0xff));
    x = _mm256_add_epi32(x, carry);
    store(out + i, x);
    carry = _mm256_permutevar8x32_epi32(x, last);
  }
  store(totals, carry);
}

KERNEL(byte_deltas, uint8_t) {
  uint8_t previous = totals[0];
  for (int i = 0; i + 16 <= n; i += 16) {
    __m128i x = _mm_loadu_si128((const __m128i*)(a + i));
    x = _mm_add_epi8(x, _mm_cvtsi32_si128(previous));
    x = _mm_add_epi8(x, _mm_slli_si128(x, 1));
    x = _mm_add_epi8(x, _mm_slli_si128(x, 2));
    x = _mm_add_epi8(x, _mm_slli_si128(x, 4));
    x = _mm_add_epi8(x, _mm_slli_si128(x, 8));
    _mm_storeu_si128((__m128i*)(out + i), x);
    previous = (uint8_t)_mm_extract_epi8(x, 15);
  }
  totals[0] = previous;
}

// The maximum rests on the sum, so it needs a pass of its own.
KERNEL(peak_of_sums, int16_t) {
  int16_t sum = 0;
  int16_t peak = totals[0];
  int16_t parity = 0;
  for (int i = n; i-- > 0;) {
    if (b[i] & 1) sum = (int16_t)(sum + a[i]);
    if (sum > peak) peak = sum;
    parity = (int16_t)(parity ^ b[i]);
    out[i] = (int16_t)(peak ^ parity);
  }
}

KERNEL(fletcher_and_hash, uint32_t) {
  __m256i first = load(totals);
  __m256i second = _mm256_setzero_si256();
  uint64_t hash = 5381;
  for (int i = 0; i + 8 <= n; i += 8) {
    second = _mm256_add_epi32(second, _mm256_slli_epi32(first, 5));
    first = _mm256_sub_epi32(first, load(a + i));
    hash = hash * 1099511628211U + b[i];
  }
  store(totals, first);
  store(totals + 8, second);
  totals[16] = (uint32_t)(hash >> 32);
}

KERNEL(checksum, uint64_t) {
  uint64_t crc = ~totals[0];
  for (int i = 0; i < n; ++i) crc = _mm_crc32_u64(crc, a[i]);
  totals[0] = crc;
}

// Its multiplier is data, and so are the places at which the sums start again.
KERNEL(varying_factors, uint32_t) {
  const uint32_t base = b[0] | 1;
  uint32_t hash = totals[0];
  __m256i sums = load(totals + 8);
  for (int i = 0; i + 8 <= n; i += 8) {
    hash = hash * base + a[i];
    const __m256i restarts = _mm256_cmpgt_epi32(load(b + i), _mm256_set1_epi32(0x7ff00000));
    sums = _mm256_blendv_epi8(_mm256_add_epi32(sums, load(a + i)), load(a + i), restarts);
    store(out + i, sums);
  }
  totals[0] = hash;
}

// No iteration reads these, and none may write the second.
KERNEL(last_hits, uint32_t) {
  __m256i block = load(totals);
  uint32_t place = totals[8];
  for (int i = 0; i + 8 <= n; i += 8) {
    if (a[i] % 64 == 0) block = load(b + i);
    if (a[i] == b[i]) place = i;
  }
  store(totals, block);
  totals[8] = place;
}

// A float sum of what two generators give.
KERNEL(noise, uint32_t) {
  __m256i older = load(totals);
  __m256i newer = load(totals + 8);
  uint32_t seed = totals[16];
  __m256 sum = _mm256_setzero_ps();
  for (int i = 0; i + 8 <= n; i += 8) {
    __m256i x = _mm256_xor_si256(older, _mm256_slli_epi64(older, 23));
    older = newer;
    x = _mm256_or_si256(_mm256_slli_epi64(x, 7), _mm256_srli_epi64(x, 57));
    newer = _mm256_xor_si256(_mm256_xor_si256(x, newer), _mm256_srli_epi64(newer, 5));
    seed = seed * 1664525 + 1013904223;
    store(out + i, _mm256_add_epi64(older, newer));
    sum = _mm256_add_ps(sum, _mm256_cvtepi32_ps(_mm256_xor_si256(x, _mm256_set1_epi32((int)seed))));
  }
  store(totals, newer);
  store(totals + 8, _mm256_castps_si256(sum));
}
