// Accumulators that lie in the caller's memory. Translated with --reassociate.
#include "common.h"

// expect: parallel
void summed_in_place(PARAMETERS) {
  for (long i = 0; i + 8 <= n; i += 8) *out += sum_of(_mm256_loadu_ps(a + i));
}

// When `out` is `a`, only the first iteration reads the accumulator by its other name.
// expect: parallel
void spelt_in_two_ways(PARAMETERS) {
  if (n < 1) return;
  out[0] = 3;
  for (long i = 0; i < n; ++i) {
    *out = out[0] + 1;
    out[0] += a[i] * sum_of(_mm256_set1_ps(i == 0));
  }
}

// The two are one for some k.
// expect: parallel
void two_that_may_meet(PARAMETERS) {
  float *positives = out, *total = out + k % 3;
  for (long i = 0; i + 8 <= n; i += 8) {
    *positives += a[i] > 0;
    *total -= sum_of(_mm256_loadu_ps(b + i));
  }
}

// expect: parallel
void stored_only_by_a_winner(PARAMETERS) {
  for (long i = 0; i + 8 <= n; i += 8) {
    const float x = sum_of(_mm256_loadu_ps(a + i));
    if (x > out[1]) out[1] = x;
  }
}

// The other stores reach the accumulator for some k.
// expect: parallel
void beside_other_stores(PARAMETERS) {
  if (n < 64) return;
  for (long i = 16; i + 8 <= n; i += 8) {
    out[k % 24] += b[i];
    _mm256_storeu_ps(out + i, blend_of(b + i, b + i));
  }
}

// expect: parallel
void one_for_each_round(PARAMETERS) {
  for (long round = 1; round < k % 4 && round < n; ++round) {
    for (long i = 0; i + 8 <= n; i += 8)
      out[round] += sum_of(_mm256_loadu_ps(b + i)) - out[round - 1];
  }
}

// expect: serial loop-carried-value '*out'
void decaying(PARAMETERS) {
  for (long i = 0; i + 8 <= n; i += 8) *out = *out * 0.5f + sum_of(_mm256_loadu_ps(a + i));
}

static float first_of(const float* values) { return values[0]; }

// expect: serial loop-carried-value '*out'
void read_by_a_helper(PARAMETERS) {
  for (long i = 0; i + 8 <= n; i += 8)
    *out += first_of(out) > 0 ? -1 : sum_of(_mm256_loadu_ps(a + i));
}

// expect: parallel
void summed_in_a_nest(PARAMETERS) {
  for (long y = 0; y < k % 4; ++y) {
    for (long x = 0; x + 8 <= n / 3; x += 8) *out += sum_of(_mm256_loadu_ps(b + y * (n / 3) + x));
  }
}

// expect: parallel
void only_if_asked_for(PARAMETERS) {
  int* const count = k % 2 == 0 ? (int*)out : (int*)out + (1L << 40);
  for (long i = 0; i + 8 <= n; i += 8) {
    if (k % 2 == 0) *count += _mm256_movemask_ps(_mm256_loadu_ps(b + i));
  }
}

// For an odd k, the host cannot tell whether the place exists.
// expect: parallel
void asked_for_or_found(PARAMETERS) {
  for (long i = 0; i + 8 <= n; i += 8) {
    if (k % 2 == 0) *out += 1;
    if (sum_of(_mm256_loadu_ps(b + i)) > 0) *out += 2;
  }
}

// expect: parallel
void only_if_found(PARAMETERS) {
  for (long i = 0; i + 8 <= n; i += 8) {
    if (sum_of(_mm256_loadu_ps(b + i)) > 0) *out += 1;
  }
}

struct Totals {
  uint8_t checksum;
  _Bool has_seven;
  int16_t last;
  uint32_t rounds;
};

// expect: parallel
void members_of_every_kind(PARAMETERS) {
  if (n < 8) return;
  struct Totals* const totals = (struct Totals*)out;
  totals->has_seven = 0;
  for (long i = 0; i + 8 <= n; i += 8) {
    const int signs = _mm256_movemask_ps(_mm256_loadu_ps(b + i));
    totals->checksum += signs;
    totals->has_seven |= b[i] == 7;
    totals->last = signs;
    ++totals->rounds;
  }
}

// expect: parallel
long counted_down_in_the_test(PARAMETERS) {
  size_t left = n < 0 ? 0 : n / 8;
  for (; left--; b += 8) *(int*)out += _mm256_movemask_ps(_mm256_loadu_ps(b)) * (int)left;
  return left;
}
