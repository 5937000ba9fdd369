#include "common.h"

KERNEL(left_pack, uint32_t) {
  int count = 0;
  int i = 0;
  for (; i + 8 <= n; i += 8) {
    const __m256i x = _mm256_loadu_si256((const __m256i*)(a + i));
    const unsigned mask = _mm256_movemask_ps(_mm256_castsi256_ps(x));
    const uint64_t wanted = _pdep_u64(mask, 0x0101010101010101) * 0xff;
    const __m128i order = _mm_cvtsi64_si128((long long)_pext_u64(0x0706050403020100, wanted));
    _mm256_storeu_si256((__m256i*)(out + count),
                        _mm256_permutevar8x32_epi32(x, _mm256_cvtepu8_epi32(order)));
    count += _mm_popcnt_u32(mask);
  }
  for (; i < n; ++i) {
    if (a[i] >> 31) out[count++] = a[i];
  }
  totals[0] = count;
}

// Few iterations store, and the last of those leaves its excess behind.
KERNEL(rare_runs, uint8_t) {
  static const uint8_t kLengths[4] = {0, 3, 16, 9};
  uint8_t* next = out;
  for (int i = 0; i + 16 <= n; i += 16) {
    if (b[i] < 240) continue;
    _mm_storeu_si128((__m128i*)next, _mm_loadu_si128((const __m128i*)(a + i)));
    next += kLengths[b[i] & 3];
  }
  totals[0] = (uint8_t)(next - out);
}

KERNEL(index_list, uint32_t) {
  uint32_t* next = out;
  for (int i = 0; i + 8 <= n; i += 8) {
    const __m256i x = _mm256_loadu_si256((const __m256i*)(a + i));
    const __m256i y = _mm256_loadu_si256((const __m256i*)(b + i));
    for (int mask = _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpgt_epi32(x, y))); mask != 0;
         mask &= mask - 1)
      *next++ = i + __builtin_ctz(mask);
  }
  totals[0] = (uint32_t)(next - out);
}

KERNEL(varints, uint8_t) {
  size_t length = 0;
  for (int i = 0; i + 5 <= n; i += 5) {
    uint32_t value = (uint32_t)(a[i] * a[i + 1] * a[i + 2]) << 8 >> (b[i] & 31);
    for (; value >= 128; value >>= 7) out[length++] = (uint8_t)(value | 128);
    out[length++] = (uint8_t)value;
  }
  totals[0] = (uint8_t)length;
}

// It reads at a running position.
KERNEL(expand, uint16_t) {
  size_t taken = 0;
  for (int i = 0; i < n; ++i) out[i] = b[i] & 1 ? a[taken++] : 0;
  totals[0] = (uint16_t)taken;
}

// Its keys lie before its data. A block without gaps takes a wider store.
KERNEL(keys_and_data, uint8_t) {
  uint8_t* keys = out;
  uint8_t* data = out + n / 32;
  for (int i = 0; i + 32 <= n; i += 32) {
    const __m128i block = _mm_loadu_si128((const __m128i*)(a + i));
    const unsigned gaps = b[i] > 100 ? b[i + 1] : 0;
    *keys++ = gaps;
    if (gaps == 0) {
      _mm_storeu_si128((__m128i*)data, block);
      data += 16;
      continue;
    }
    _mm_storel_epi64((__m128i*)data, block);
    data += _mm_popcnt_u32(gaps & 0xf7);
  }
  totals[0] = data - keys;
}
