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

// expect: serial loop-carried-memory 'out'
void read_by_a_helper(PARAMETERS) {
  for (long i = 0; i + 8 <= n; i += 8)
    *out += first_of(out) > 0 ? -1 : sum_of(_mm256_loadu_ps(a + i));
}
