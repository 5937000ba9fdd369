// Translated with --reassociate. The tests' numbers add up exactly in any order.
#include <math.h>

#include "common.h"

// expect: parallel
float float_sums(PARAMETERS) {
  __m256 sums[2] = {_mm256_set1_ps(k), _mm256_setzero_ps()};
  long i = 0;
  for (; i + 16 <= n; i += 16) {
    sums[0] = _mm256_fmadd_ps(_mm256_loadu_ps(a + i), _mm256_loadu_ps(b + i), sums[0]);
    sums[1] = _mm256_sub_ps(sums[1], _mm256_loadu_ps(a + i + 8));
  }
  float sum = sum_of(_mm256_add_ps(sums[0], sums[1]));
  for (; i < n; ++i) sum += a[i];
  return sum;
}

// expect: parallel
uint64_t integer_sums(PARAMETERS) {
  __m256i sum = _mm256_set1_epi32(k), any = _mm256_setzero_si256(), mixed = any, clipped = any;
  __m256i all = _mm256_set1_epi8(-1), lowest = _mm256_set1_epi16(3);
  short count = 5;
  _Bool found = 0;
  for (long i = 0; i + 8 <= n; i += 8) {
    const __m256i x = integers_at(a + i);
    sum = _mm256_add_epi16(x, sum);
    any = _mm256_or_si256(any, x);
    all = _mm256_andnot_si256(x, all);
    mixed = _mm256_xor_si256(mixed, x);
    clipped = _mm256_adds_epu8(clipped, _mm256_abs_epi8(x));
    lowest = _mm256_min_epi16(lowest, x);
    if (b[i] > 0) count += 1000;
    found |= b[i + 1] == 3;
    _mm256_storeu_ps(out + i, blend_of(a + i, b + i));
  }
  return digest(sum) + 3 * digest(any) + 5 * digest(all) + 7 * digest(mixed) +
         11 * digest(clipped) + 13 * digest(lowest) + 17 * count + found;
}

// expect: parallel
uint64_t sum_of_a_nest(PARAMETERS) {
  __m256i sum = _mm256_setzero_si256();
  __m256 most = _mm256_set1_ps(-5);
  int rest = 0;
  for (long y = 0; y < n / k; ++y) {
    long x = 0;
    for (; x + 8 <= k; x += 8) {
      sum = _mm256_add_epi32(sum, integers_at(a + y * k + x));
      most = _mm256_max_ps(most, _mm256_loadu_ps(b + y * k + x));
    }
    for (; x < k; ++x) rest += a[y * k + x] > 1;
  }
  return digest(sum) + digest_ps(most) + rest;
}

// A NaN makes the first forget what came before, and is ignored by the second.
// expect: parallel
uint64_t float_extremes(PARAMETERS) {
  __m256 most = n >= 8 ? _mm256_loadu_ps(b) : _mm256_setzero_ps(), least = most;
  for (long i = 0; i + 8 <= n; i += 8) {
    const __m256 x = _mm256_loadu_ps(a + i);
    most = _mm256_max_ps(most, x);
    least = _mm256_min_ps(x, least);
    _mm256_storeu_ps(out + i, x);
  }
  return digest_ps(most) + 3 * digest_ps(least);
}

// expect: parallel
uint64_t unrolled_maximum(PARAMETERS) {
  __m256 most = _mm256_set1_ps(-INFINITY);
  for (; n >= 16; n -= 16, a += 16) {
    most = _mm256_max_ps(most, _mm256_loadu_ps(a));
    most = _mm256_max_ps(most, _mm256_loadu_ps(a + 8));
  }
  return digest_ps(most);
}

// expect: parallel
uint64_t first_maximum(PARAMETERS) {
  __m256 most = _mm256_set1_ps(-2), winner = _mm256_setzero_ps();
  __m256 place = _mm256_setr_ps(0, 1, 2, 3, 4, 5, 6, 7);
  for (long i = 0; i + 8 <= n; i += 8) {
    const __m256 x = _mm256_loadu_ps(a + i);
    const __m256 wins = _mm256_cmp_ps(x, most, _CMP_GT_OQ);
    winner = _mm256_blendv_ps(winner, place, wins);
    most = _mm256_blendv_ps(most, x, wins);
    place = _mm256_add_ps(place, _mm256_set1_ps(8));
  }
  return digest_ps(most) + 3 * digest_ps(winner);
}

// expect: parallel
uint64_t last_minimum(PARAMETERS) {
  __m256 least = _mm256_set1_ps(INFINITY);
  __m256i winner = _mm256_set1_epi32(-1);
  for (int i = 0; i + 8 <= n; i += 8) {
    const __m256 x = _mm256_loadu_ps(a + i);
    const __m256i wins = _mm256_castps_si256(_mm256_cmp_ps(x, least, _CMP_LE_OQ));
    winner = _mm256_or_si256(_mm256_and_si256(wins, _mm256_set1_epi32(i)),
                             _mm256_andnot_si256(wins, winner));
    least = _mm256_blendv_ps(least, x, _mm256_castsi256_ps(wins));
  }
  return digest_ps(least) + 3 * digest(winner);
}

// A NaN takes the value but not the index.
// expect: parallel
uint64_t maximum_beside_index(PARAMETERS) {
  __m256 most = n >= 8 ? _mm256_loadu_ps(b) : _mm256_setzero_ps();
  __m256i winner = _mm256_setzero_si256(), place = _mm256_set1_epi32(1);
  for (long i = 0; i + 8 <= n; i += 8) {
    const __m256 x = _mm256_loadu_ps(a + i);
    winner =
        _mm256_blendv_epi8(winner, place, _mm256_castps_si256(_mm256_cmp_ps(x, most, _CMP_GT_OQ)));
    most = _mm256_max_ps(most, x);
    place = _mm256_add_epi32(place, _mm256_set1_epi32(1));
  }
  return digest_ps(most) + 3 * digest(winner) + 5 * digest(place);
}

// A NaN clears the index.
// expect: parallel
uint64_t index_by_masks(PARAMETERS) {
  union {
    __m256 floats;
    __m256i bits;
  } below, equal;
  __m256 most = _mm256_setzero_ps();
  __m256i winner = _mm256_setzero_si256();
  for (int i = 0; i + 8 <= n; i += 8) {
    const __m256 x = _mm256_loadu_ps(a + i);
    most = _mm256_max_ps(x, most);
    below.floats = _mm256_cmp_ps(x, most, _CMP_LT_OS);
    equal.floats = _mm256_cmp_ps(x, most, _CMP_EQ_OQ);
    winner = _mm256_add_epi32(_mm256_and_si256(_mm256_set1_epi32(i), equal.bits),
                              _mm256_and_si256(winner, below.bits));
  }
  return digest_ps(most) + 3 * digest(winner);
}

// expect: parallel
uint64_t scalar_extremes(PARAMETERS) {
  float most = -3, least = 4;
  long winner = -1;
  int smallest = 2, last = -1;
  for (int i = 0; i < n; ++i) {
    if (a[i] > most) {
      most = a[i];
      winner = i;
    }
    least = fminf(least, fabsf(b[i]));
    const int x = _mm_cvtt_ss2si(_mm_load_ss(b + i));
    if (x <= smallest) smallest = x, last = i;
  }
  return digest_ps(_mm256_setr_ps(most, least, winner, smallest, last, 0, 0, 0));
}

// expect: parallel
void divided_by_maximum(PARAMETERS) {
  __m256i most = _mm256_set1_epi32(1);
  for (long i = 0; i + 8 <= n; i += 8) most = _mm256_max_epi32(most, integers_at(a + i));
  for (long i = 0; i + 8 <= n; i += 8) {
    _mm256_storeu_ps(out + i, _mm256_div_ps(_mm256_loadu_ps(a + i), _mm256_cvtepi32_ps(most)));
  }
}

// With one or two rows, the host launches the inner loop for each.
// expect: parallel
void few_long_rows(PARAMETERS) {
  const long rows = k % 4, width = n / 3;
  for (long y = 0; y < rows && y < n; ++y) {
    float sum = 0;
    for (long x = 0; x < width; ++x) sum += a[y * width + x];
    out[y] = sum + sum_of(_mm256_set1_ps(y));
  }
}

// expect: parallel
long flags(PARAMETERS) {
  _Bool any = 0, all = 1;
  int status = (int)k;
  for (long y = 0; y < n / 16; ++y) {
    const int signs = _mm256_movemask_ps(_mm256_loadu_ps(a + 16 * y));
    any |= signs & 64;
    if (signs == 5) all = 0;
    for (long x = 0; x < (k & 15); ++x) {
      if (b[16 * y + x] == 7) status = -1;
    }
  }
  return 4L * status + 2 * any + all;
}

// After a NaN the loop runs again, but not the iteration in which it ends.
// expect: parallel
uint64_t index_tested_last(PARAMETERS) {
  if (n < 8) return 0;
  __m256 most = _mm256_set1_ps(-9), winner = _mm256_setzero_ps();
  long i = 0, positives = 0;
  do {
    const __m256 x = _mm256_loadu_ps(a + i);
    winner = _mm256_blendv_ps(winner, _mm256_set1_ps(i), _mm256_cmp_ps(x, most, _CMP_GT_OQ));
    most = _mm256_max_ps(most, x);
    positives += 1 + (b[i] > 0);
    i += 8;
  } while (i + 8 <= n);
  return digest_ps(most) + 3 * digest_ps(winner) + 5 * positives;
}

// Running again does not move the counter twice.
// expect: parallel
uint64_t index_beside_its_counter(PARAMETERS) {
  struct {
    __m256 most, winner;
    long i;
  } s = {_mm256_set1_ps(-9), _mm256_setzero_ps(), 0};
  for (; s.i + 8 <= n; s.i += 8) {
    const __m256 x = _mm256_loadu_ps(a + s.i);
    s.winner =
        _mm256_blendv_ps(s.winner, _mm256_set1_ps(s.i), _mm256_cmp_ps(x, s.most, _CMP_GT_OQ));
    s.most = _mm256_max_ps(s.most, x);
  }
  return digest_ps(s.most) + 3 * digest_ps(s.winner) + 5 * s.i;
}

// expect: parallel
long index_in_a_nest(PARAMETERS) {
  int most = -9;
  long winner = -1;
  for (long y = 0; y < n / k; ++y) {
    for (long i = 0; i < k; ++i) {
      const int x = _mm_cvtt_ss2si(_mm_load_ss(a + y * k + i));
      if (x > most) most = x, winner = y * k + i;
    }
  }
  return 16 * winner + most;
}
