#include "common.h"

// expect: parallel
float ordered_sum(PARAMETERS) {
  __m256 sum = _mm256_set1_ps(0.1f);
  for (long i = 0; i + 8 <= n; i += 8)
    sum = _mm256_fmadd_ps(_mm256_loadu_ps(a + i), _mm256_set1_ps(0.3f), sum);
  return sum_of(sum);
}

// expect: parallel
void prefix_sum(PARAMETERS) {
  __m256i total = _mm256_setzero_si256();
  for (long i = 0; i + 8 <= n; i += 8) {
    total = _mm256_add_epi32(total, integers_at(a + i));
    _mm256_storeu_ps(out + i, _mm256_cvtepi32_ps(total));
  }
}

// expect: serial loop-carried-memory 'out'
void recurrence(PARAMETERS) {
  for (long i = 8; i + 8 <= n; i += 8) _mm256_storeu_ps(out + i, blend_of(out + i - 5, a + i));
}

// expect: parallel
void overlapping_stores(PARAMETERS) {
  for (long i = 0; i + 8 <= n; i += 6) _mm256_storeu_ps(out + i, blend_of(a + i, b + i));
}

// expect: serial loop-carried-value 'position'
float sum_over_a_float_counter(PARAMETERS) {
  __m256 sum = _mm256_setzero_ps(), position = sum;
  for (long i = 0; i + 8 <= n; i += 8) {
    sum = _mm256_add_ps(sum, position);
    position = _mm256_add_ps(position, _mm256_set1_ps(0.1f * k));
  }
  return sum_of(sum);
}

// expect: serial loop-carried-value 'phase'
void float_counter(PARAMETERS) {
  float phase = 0;
  for (long i = 0; i + 8 <= n; i += 8, phase += 0.1f)
    _mm256_storeu_ps(out + i, _mm256_set1_ps(phase));
}

// expect: serial loop-carried-value 'sum'
uint64_t signed_saturating_sum(PARAMETERS) {
  __m256i sum = _mm256_setzero_si256();
  for (long i = 0; i + 8 <= n; i += 8)
    sum = _mm256_adds_epi16(sum, _mm256_slli_epi32(integers_at(a + i), 12));
  return digest(sum);
}

// expect: parallel passes
long conditional_write(PARAMETERS) {
  long last = -1;
  for (long i = 0; i + 8 <= n; i += 8) {
    if (_mm256_movemask_ps(_mm256_loadu_ps(a + i)) & 1) last = i;
  }
  return last;
}

// expect: parallel exit
long early_return(PARAMETERS) {
  for (long i = 0; i + 8 <= n; i += 8) {
    _mm256_storeu_ps(out + i, blend_of(a + i, b + i));
    if (a[i] == 7) return i;
  }
  if (n > 0) out[n - 1] = 1;
  return -1;
}

// expect: parallel exit
void early_break(PARAMETERS) {
  for (long i = 0; i + 8 <= n; i += 8) {
    if (a[i] == 7) break;
    _mm256_storeu_ps(out + i, blend_of(a + i, b + i));
  }
}

// expect: serial no-parallel-loop
void looping_by_goto(PARAMETERS) {
  long i = 0;
again:
  if (i + 8 > n) return;
  _mm256_storeu_ps(out + i, blend_of(a + i, b + i));
  i += 8;
  goto again;
}

// expect: parallel
long compaction(PARAMETERS) {
  long kept = 0;
  for (long i = 0; i + 8 <= n; i += 8) {
    for (int mask = _mm256_movemask_ps(_mm256_loadu_ps(a + i)); mask != 0; mask &= mask - 1) {
      out[kept++] = b[i + __builtin_ctz(mask)];
    }
  }
  return kept;
}

// expect: parallel
void histogram(PARAMETERS) {
  if (n < 16) return;
  for (long i = 0; i + 8 <= n; i += 8) {
    int bins[8];
    _mm256_storeu_si256((__m256i*)bins, integers_at(a + i));
    for (int j = 0; j < 8; ++j) out[bins[j] & 15] += 1;
  }
}

// expect: parallel exit unknown-extent 'a'
long until_a_mark(PARAMETERS) {
  if (n < 8) return 0;
  out[n - 1] = a[0];
  long i = 0;
  while (_mm_cvtt_ss2si(_mm_load_ss(a + i)) != 7 && i * i < n) ++i;
  return i;
}

// From 0 to 7, which the float hides from the analysis.
static long unknown_shift(float x, long k) { return (long)((x > 0) * (float)(k % 8)); }

// expect: parallel unknown-extent 'out'
void vouched_scatter(PARAMETERS) {
#pragma omp parallel for
  for (long i = 0; i < n / 16; ++i) {
    _mm256_storeu_ps(out + 16 * i + (n > 0 ? unknown_shift(a[i], k) : 0), _mm256_set1_ps(i));
  }
}

// expect: parallel
float vouched_sum(PARAMETERS) {
  float sum = 1;
#pragma omp parallel for reduction(+ : sum)
  for (long i = 0; i < n / 8; ++i) sum += sum_of(_mm256_loadu_ps(a + 8 * i));
  return sum;
}

// expect: parallel exit
long search_then_tail(PARAMETERS) {
  long i = 0;
  for (; i + 8 <= n; i += 8) {
    if (_mm256_movemask_ps(_mm256_cmp_ps(_mm256_loadu_ps(a + i), _mm256_set1_ps(7), _CMP_EQ_OQ)))
      break;
  }
  for (; i < n; ++i) {
    out[i] = b[i];
    if (a[i] == 7) return i;
  }
  return -1;
}

// expect: parallel exit
float first_difference(PARAMETERS) {
  for (long i = 0; i + 8 <= n; i += 8) {
    const int differs =
        _mm256_movemask_ps(_mm256_cmp_ps(_mm256_loadu_ps(a + i), _mm256_set1_ps(6), _CMP_GT_OQ));
    if (differs != 0) return b[i + __builtin_ctz(differs)];
  }
  return 0;
}

// expect: parallel unknown-extent 'out'
void vouched_nest(PARAMETERS) {
#pragma omp parallel for collapse(2)
  for (long y = 0; y < n / 64; ++y) {
    for (long x = 0; x < k % 5; ++x) {
      _mm256_storeu_ps(out + 64 * y + 16 * x + unknown_shift(a[y], k), _mm256_set1_ps(x + y));
    }
  }
}

// The promise is for the rows alone.
// expect: parallel unknown-extent 'out'
void vouched_rows(PARAMETERS) {
#pragma avx2cuda parallel
  for (long y = 0; y < n / 64; ++y) {
    float* row = out + 64 * y + unknown_shift(a[y], k);
    for (long x = 8; x < k && x < 48; x += 8)
      _mm256_storeu_ps(row + x, blend_of(row + x - k % 9, b));
  }
}

// The rows never meet, but nobody has vouched for the inner loop.
// expect: parallel
void vouched_rows_only(PARAMETERS) {
  const long width = n / 2, lag = k & 8;
#pragma omp parallel for
  for (long y = 0; y < 2; ++y) {
    float* row = out + y * width;
    for (long x = 0; x + 16 <= width; x += 8)
      _mm256_storeu_ps(row + x + lag, blend_of(row + x, b + x));
  }
}

// expect: serial one group
void declared_after_a_label(PARAMETERS) {
  if (n < 31) return;
  int tries = 1;
again:;
  const int signs = _mm256_movemask_ps(_mm256_loadu_ps(a + (tries & 15)));
  tries *= 2;
  if (signs & 1 && tries < 64) goto again;
  out[1 + signs % 16] = b[0];
}

// The inner loop chooses, as one that keeps a maximum does, but it moves on in every round.
// expect: parallel unknown-extent 'out'
void climbing_index(PARAMETERS) {
  int signs = 0;
  for (long i = 64; i + 8 <= n; i += 8) {
    int place = signs & 3;
    for (long j = 0; j < k; ++j) {
      if (place < 60) ++place;
    }
    out[place] = i;
    signs = _mm256_movemask_ps(_mm256_loadu_ps(a + i));
  }
}
