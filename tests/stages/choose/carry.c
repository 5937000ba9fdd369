#include <immintrin.h>

// The passes that store nothing must read what the iteration itself would.
// CHECK-LABEL: call running_sum:
// CHECK-NEXT: loop at line [[@LINE+6]]: carry
// CHECK: independently for #63 < 2:
// CHECK-DAG: write 4 bytes of before at 4 * #0
// CHECK-DAG: read 4 bytes of x at 4 * #0
void running_sum(const unsigned* x, unsigned* before, long n) {
  __m128i sum = _mm_setzero_si128();
  for (long i = 0; i < n; ++i) {
    before[i] = _mm_cvtsi128_si32(sum);
    sum = _mm_add_epi32(sum, _mm_cvtsi32_si128((int)x[i]));
  }
}

// CHECK-LABEL: call decay:
// CHECK: not carry: 'level' is neither a float sum nor an integer recurrence
void decay(float* x, long n) {
  __m128 level = _mm_setzero_ps();
  for (long i = 0; i < n; i += 4) {
    level = _mm_add_ps(_mm_mul_ps(level, _mm_set1_ps(0.5F)), _mm_loadu_ps(x + i));
    _mm_storeu_ps(x + i, level);
  }
}

// CHECK-LABEL: call float_prefixes:
// CHECK: not carry: the loop uses the float sum 'sum' before it is complete
void float_prefixes(float* x, long n) {
  __m128 sum = _mm_setzero_ps();
  for (long i = 0; i < n; i += 4) _mm_storeu_ps(x + i, sum = _mm_add_ps(sum, _mm_loadu_ps(x + i)));
}

// The excess of one store shows through the gap that the next step leaves.
// CHECK-LABEL: call with_gaps:
// CHECK: not carry: it stores past 'at', and nothing shows that later stores overwrite that
void with_gaps(const float* x, float* out, long n) {
  long at = 0;
  for (long i = 0; i < n; i += 4) {
    _mm_storeu_ps(out + at, _mm_loadu_ps(x + i));
    at += _mm_movemask_ps(_mm_loadu_ps(x + i));
  }
}

// CHECK-LABEL: call ranks:
// CHECK: not carry: it uses what 'seen' holds before that is complete
void ranks(const unsigned char* keys, int* seen, int* rank, long n) {
  for (long i = 0; i < n; ++i) rank[i] = _mm_popcnt_u32(seen[keys[i]]++);
}
