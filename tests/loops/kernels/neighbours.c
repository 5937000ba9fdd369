// Iterations that use what the one before them loaded, or share their counter with an inner loop.
#include "common.h"

// expect: parallel
void delayed(PARAMETERS) {
  __m256 previous = _mm256_set1_ps(k);
  for (long i = 0; i + 8 <= n; i += 8) {
    const __m256 x = _mm256_loadu_ps(a + i);
    _mm256_storeu_ps(out + i, _mm256_sub_ps(x, previous));
    previous = x;
  }
}

// expect: parallel
uint64_t delayed_into_a_sum(PARAMETERS) {
  __m256i previous = _mm256_setzero_si256(), current, sum = previous;
  for (const float* end = a + n / 8 * 8; a < end; previous = current) {
    current = integers_at(a);
    a += 8;
    current = _mm256_add_epi32(current, current);
    sum = _mm256_add_epi32(sum, _mm256_alignr_epi8(current, previous, 4));
  }
  return digest(sum) + 3 * digest(previous);
}

// expect: parallel
void delayed_before_a_tail(PARAMETERS) {
  float last = 1;
  int i = 0;
  for (; i + 8 <= n; i += 8) {
    const float before = last;
    if (b[i] > 0) {
      last = a[i + 7];
    } else {
      last = i;
    }
    _mm256_storeu_ps(out + i, _mm256_add_ps(_mm256_loadu_ps(b + i), _mm256_set1_ps(before)));
  }
  for (; i < n; ++i) out[i] = last;
}

// expect: parallel
void delayed_in_place(PARAMETERS) {
  __m256 previous = _mm256_setzero_ps();
  for (long i = 0; i + 8 <= n; i += 8) {
    const __m256 x = _mm256_loadu_ps(out + i);
    _mm256_storeu_ps(out + i, _mm256_sub_ps(x, previous));
    previous = x;
  }
}

// expect: parallel
void delayed_twice(PARAMETERS) {
  __m256 previous = _mm256_setzero_ps(), older = previous;
  for (long i = 0; i + 8 <= n; i += 8) {
    _mm256_storeu_ps(out + i, older);
    older = previous;
    previous = _mm256_loadu_ps(a + i);
  }
}

// Loading the value again would count it again.
// expect: parallel
long delayed_and_counted(PARAMETERS) {
  long total = 0, previous = 0;
  for (long i = 0; i + 8 <= n; i += 8) {
    out[i] = previous;
    total += previous = _mm256_movemask_ps(_mm256_loadu_ps(a + i));
  }
  return total;
}

// expect: parallel
uint64_t flushed_in_strips(PARAMETERS) {
  __m256i total = _mm256_setzero_si256();
  long i = 0;
  while (i + 8 <= n) {
    __m256i counts = _mm256_setzero_si256();
    for (int step = 0; step < 31 && i + 8 <= n; ++step, i += 8)
      counts = _mm256_sub_epi8(counts, _mm256_cmpgt_epi8(integers_at(a + i), integers_at(b + i)));
    total = _mm256_add_epi64(total, _mm256_sad_epu8(counts, _mm256_setzero_si256()));
  }
  return digest(total) + i;
}

// expect: parallel
long narrow_strips(PARAMETERS) {
  const int size = n / 8 * 8;
  int i = 0;
  for (int strip = 0; i < size; ++strip) {
    for (int step = 0; i < size && step < 5; ++step, i += 8)
      _mm256_storeu_ps(out + i, _mm256_add_ps(_mm256_loadu_ps(a + i), _mm256_set1_ps(strip)));
  }
  return i;
}

// expect: parallel
long strips_up_to_a_mark(PARAMETERS) {
  const size_t size = n < 0 ? 0 : n / 8 * 8;
  long total = 0;
  for (size_t i = 0; i < size;) {
    const size_t mark = i + 64 < size ? i + 64 : size;
    uint8_t signs = 0;
    for (; i < mark; i += 8) signs += _mm256_movemask_ps(_mm256_loadu_ps(a + i));
    total += signs;
  }
  return total;
}

// The inner loop stops short of the outer one's end, so its short strips are not the last.
// expect: serial loop-carried-value 'i' unknown-extent
void strips_that_stall(PARAMETERS) {
  for (long i = 0; i + 8 <= n; i += 8) {
    for (int step = 0; step < 3 && i + 64 <= n; ++step) i += 8;
    _mm256_storeu_ps(out + i, blend_of(a + i, b + i));
  }
}

// For an even k, the strip's size stands for none, and is more than the host can count to.
// expect: parallel
void strips_of_any_size(PARAMETERS) {
  const size_t size = n < 0 ? 0 : n / 8 * 8, most = k % 2 == 0 ? SIZE_MAX : k;
  for (size_t i = 0; i < size;) {
    for (size_t step = 0; step < most && i < size; ++step, i += 8)
      _mm256_storeu_ps(out + i, blend_of(a + i, b + i));
  }
}

// expect: parallel
long delayed_and_counted_down(PARAMETERS) {
  int previous = k;
  while (n-- > 0) {
    *out++ = previous;
    previous = _mm_cvtt_ss2si(_mm_load_ss(a++)) + n;
  }
  return 1000 * n + previous;
}
