// Indices that are data, but that a clamp or a constant keeps in a known range.
#include "common.h"

static long least(long x, long y) { return x < y ? x : y; }
static long greatest(long x, long y) { return x > y ? x : y; }
static int index_at(const float* a, long i) { return _mm_cvtt_ss2si(_mm_load_ss(a + i)) * 90; }

// expect: parallel
void clamped_counter(PARAMETERS) {
  for (long i = 0; i < n; ++i)
    out[i] = b[greatest(i - k, 0)] + index_at(a, i + k < n ? i + k : n - 1);
}

// expect: parallel
void clamped_data(PARAMETERS) {
  for (long i = 0; i < n; ++i) out[i] = b[least(greatest(index_at(a, i), 0), n - 1)];
}

// expect: parallel
void clamped_by_branches(PARAMETERS) {
  const int size = n;
  for (int i = 0; i < size; ++i) {
    int place = i + index_at(a, i);
    if (place < 0) {
      place = 0;
    } else if (place >= size) {
      place = size - 1;
    }
    out[i] = b[place];
  }
}

// expect: parallel
void clamped_as_unsigned(PARAMETERS) {
  for (long i = 0; i < n; ++i) {
    const size_t wide = index_at(a, i);
    const unsigned narrow = index_at(a, i), last = n - 1;
    out[i] = b[wide < (size_t)n ? wide : 0] - 3 * b[narrow > last ? last : narrow];
  }
}

// expect: parallel
void skipped_outside(PARAMETERS) {
  for (long i = 0; i < n; ++i) {
    const int place = i - index_at(a, i);
    if (place < 0 || place >= n) continue;
    out[i] = b[place];
  }
}

// expect: parallel
void clamped_in_an_image(PARAMETERS) {
  const long height = n / k;
  for (long i = 0; i < height * k; ++i) {
    const long y = greatest(least(index_at(a, i) / 9, height - 1), 0);
    out[i] = b[y * k + least(greatest(index_at(a, n - 1 - i) / 30, 0), k - 1)];
  }
}

// expect: parallel
void clamped_lanes(PARAMETERS) {
  const __m256i last = _mm256_set1_epi32(n - 2), one = _mm256_set1_epi32(1);
  for (long i = 0; i + 8 <= n; i += 8) {
    const __m256i wild = _mm256_slli_epi32(integers_at(a + i), 7);
    const __m256i places = _mm256_min_epi32(_mm256_max_epi32(wild, _mm256_setzero_si256()), last);
    __m256 sum = _mm256_i32gather_ps(b, _mm256_add_epi32(places, one), 4);
    sum = _mm256_add_ps(sum, _mm256_i32gather_ps(b, _mm256_min_epu32(wild, last), 4));
    const __m256i masked = _mm256_and_si256(integers_at(a + i), _mm256_set1_epi32(7));
    _mm256_storeu_ps(out + i, _mm256_add_ps(sum, _mm256_i32gather_ps(b + i, masked, 4)));
  }
}

// For an even k, these limits stand for none.
// expect: parallel
void clamped_to_everything(PARAMETERS) {
  const long last = k % 2 == 0 ? INT64_MAX : n;
  for (long i = 1; i < n; ++i) {
    const long place = i - (unsigned)index_at(b, i) % (unsigned)i;
    out[i] = a[least(greatest(place, 0), last)];
  }
}

// expect: parallel
void clamped_to_every_size(PARAMETERS) {
  const size_t end = k % 2 == 0 ? SIZE_MAX : (size_t)n;
  for (long i = 1; i < n; ++i) {
    const size_t place = i - (unsigned)index_at(b, i) % (unsigned)i;
    out[i] = a[place < end ? place : 0];
  }
}

// expect: parallel
void near_and_clamped_to_everything(PARAMETERS) {
  const long last = k % 2 == 0 ? INT64_MAX : n;
  for (long i = 8; i < n; ++i) out[i] = a[least(i - (index_at(b, i) & 7), last)];
}

// expect: parallel
void tested_for_room(PARAMETERS) {
  const long end = k % 2 == 0 ? INT64_MAX : n;
  for (long i = 8; i < n; ++i) {
    const long place = i - (unsigned)index_at(b, i) % (unsigned)i;
    if (place >= 0 && end - place > 0) out[i] = a[place];
  }
}

// expect: parallel
void clamped_to_what_is_left(PARAMETERS) {
  const long end = k % 2 == 0 ? INT64_MAX : n;
  for (long i = 32; i < n; ++i) out[i] = a[least(i - (index_at(b, i) & 31), end - i)];
}

// expect: parallel
void searched_without_an_end(PARAMETERS) {
  const long end = k % 2 == 0 ? INT64_MAX : n;
  for (long i = 8; i < n; ++i) {
    float sum = 0;
    for (long j = i - (index_at(b, i) & 7); j < end; ++j) {
      sum += a[j];
      if (j * j >= i * i) break;
    }
    out[i] = sum / 8;
  }
}

// expect: parallel unknown-extent 'b'
void clamped_on_one_side(PARAMETERS) {
  for (long i = 0; i < n; ++i) out[i] = b[greatest(index_at(a, i) % n, 0)];
}

// expect: parallel
void constants_in_low_lanes(PARAMETERS) {
  const int pair[2] = {3, 1};
  int places[2];
  _mm_storel_epi64((__m128i*)places, _mm_slli_epi32(_mm_loadl_epi64((const __m128i*)pair), 1));
  for (long i = 0; i + 8 <= n; i += 8) {
    const __m128 values = _mm_i32gather_ps(a + i, _mm_slli_epi32(_mm_cvtsi32_si128(pair[0]), 1), 4);
    out[i + places[0]] = _mm_cvtss_f32(values);
    out[i + places[1]] = _mm_cvtss_f32(_mm_movehl_ps(values, values));
  }
}
