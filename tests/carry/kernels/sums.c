#include <math.h>

#include "common.h"

KERNEL(dot, float) {
  __m256 sums[4];
  for (int k = 0; k < 4; ++k) sums[k] = _mm256_loadu_ps(totals + 8 * k);
  int i = 0;
  for (; i + 32 <= n; i += 32) {
    for (int k = 0; k < 4; ++k) {
      sums[k] =
          _mm256_fmadd_ps(_mm256_loadu_ps(a + i + 8 * k), _mm256_loadu_ps(b + i + 8 * k), sums[k]);
    }
  }
  for (int k = 0; k < 4; ++k) _mm256_storeu_ps(totals + 8 * k, sums[k]);
}

static inline __m128 less_square(__m128 sum, __m128 x) { return _mm_fnmadd_ps(x, x, sum); }

// Several terms for each iteration, in two banks, beside a store and a count.
KERNEL(moments, float) {
  __m128 sum = _mm_setzero_ps();
  __m128 squares = _mm_set1_ps(-0.0F);
  int negatives = 0;
  for (; n >= 8; n -= 8, a += 8, b += 8, out += 8) {
    const __m128 low = _mm_loadu_ps(a);
    const __m128 high = _mm_loadu_ps(a + 4);
    sum = _mm_sub_ss(_mm_addsub_ps(sum, low), _mm_loadu_ps(b));
    squares = less_square(less_square(squares, _mm_loadu_ps(b)), _mm_loadu_ps(b + 4));
    negatives += _mm_popcnt_u32(_mm_movemask_ps(low));
    _mm256_storeu_ps(out, _mm256_setr_m128(high, low));
  }
  _mm_storeu_ps(totals, sum);
  _mm_storeu_ps(totals + 4, squares);
  totals[8] = (float)negatives;
}

// One of the sums lies in memory, and steps that are skipped must not change a zero's sign.
KERNEL(sums_by_sign, float) {
  float below = -0.0F;
  for (int i = 0; i < n; ++i) {
    if (a[i] < 0) below = b[i] + below;
    *totals += a[i];
  }
  totals[1] = below;
}

// A NaN makes `highest` start again, and leaves `lowest` as it is.
KERNEL(running_extremes, float) {
  __m256 highest = _mm256_loadu_ps(totals);
  float lowest = totals[8];
  float sum = 0;
  for (int i = 0; i + 8 <= n; i += 8) {
    highest = _mm256_max_ps(highest, _mm256_loadu_ps(a + i));
    if (a[i] < lowest) lowest = a[i];
    sum += lowest;
    _mm256_storeu_ps(out + i, highest);
  }
  totals[0] = sum;
}

KERNEL(masked_norm, double) {
  __m256d sum = _mm256_setzero_pd();
  for (int i = 0; i < n / 4; ++i) {
    const __m256d x = _mm256_loadu_pd(a + 4L * i);
    const __m256d wanted = _mm256_cmp_pd(x, _mm256_loadu_pd(b + 4L * i), _CMP_GT_OQ);
    sum = _mm256_blendv_pd(sum, _mm256_fmadd_pd(x, x, sum), wanted);
  }
  _mm256_storeu_pd(totals, sum);
}
