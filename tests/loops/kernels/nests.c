#include "common.h"

// The padding between rows is never touched.
// expect: parallel
void padded_rows(PARAMETERS) {
  const long pitch = k + 3;
  int x, y;
  for (y = 0; y < n / pitch; ++y) {
    for (x = 0; x + 8 <= k; x += 8) _mm256_storeu_ps(out + x, blend_of(a + x, b + x));
    for (; x < k; ++x) out[x] = a[x];
    out += pitch, a += pitch, b += pitch;
  }
}

// expect: parallel
void negative_pitch(PARAMETERS) {
  const long rows = n / k, pitch = -k;
  for (long y = 0; y < rows; ++y) {
    const float* from = a + (rows - 1) * k + y * pitch;
    for (long x = 0; x + 8 <= k; x += 8)
      _mm256_storeu_ps(out + y * k + x, blend_of(from + x, b + x));
  }
}

// Rows overlap when the pitch is below the width.
// expect: parallel
void pitch_below_width(PARAMETERS) {
  for (long y = 0; y * k + 24 <= n; ++y) {
    for (long x = 0; x < 24; x += 8) _mm256_storeu_ps(out + y * k + x, blend_of(a + x, b + y));
  }
}

static void smooth(float* out, const float* in, long rows, long width) {
  for (long y = 1; y < rows - 1; ++y) {
    out[y * width] = in[y * width];
    for (long x = 1; x + 8 < width; x += 8) {
      const float* centre = in + y * width + x;
      const __m256 ends =
          _mm256_sub_ps(_mm256_loadu_ps(centre - width), _mm256_loadu_ps(centre + width));
      _mm256_storeu_ps(out + y * width + x, _mm256_add_ps(ends, blend_of(centre - 1, centre + 1)));
    }
  }
}

// expect: parallel
void stencil(PARAMETERS) { smooth(out, a, n / k, k); }

// expect: parallel
float time_steps(PARAMETERS) {
  float *now = out, *next = out + n / 2;
  float trace = 1;
  for (int steps = k % 5; steps-- > 0;) {
    smooth(next, now, n / 2 / k, k);
    float* const spare = now;
    now = next;
    next = spare;
    if (n > 1) trace = trace * 2 + now[n / 4];
  }
  return trace;
}

// expect: parallel
void doubling_stages(PARAMETERS) {
  for (long half = 8; 2 * half <= n; half *= 2) {
    for (long start = 0; start + 2 * half <= n; start += 2 * half) {
      for (long i = start; i < start + half; i += 8) {
        const __m256 low = _mm256_loadu_ps(out + i), high = _mm256_loadu_ps(out + i + half);
        _mm256_storeu_ps(out + i, _mm256_add_ps(low, high));
        _mm256_storeu_ps(out + i + half, _mm256_sub_ps(low, high));
      }
    }
  }
}

// expect: parallel
void each_row_on_the_last(PARAMETERS) {
  for (long y = 1; y < n / k; ++y) {
    for (long x = 0; x + 8 <= k; x += 8) {
      _mm256_storeu_ps(out + y * k + x, blend_of(out + (y - 1) * k + x, a + y * k + x));
    }
  }
}

// expect: parallel
void scaled_rows(PARAMETERS) {
  for (long y = 0; y < n / k; ++y) {
    const __m256 scale = _mm256_set1_ps(b[y]);
    if (y % 3 == 2) continue;
    for (long x = 0; x + 8 <= k; x += 8) {
      _mm256_storeu_ps(out + y * k + x, _mm256_mul_ps(_mm256_loadu_ps(a + y * k + x), scale));
    }
  }
}

// expect: parallel
void normalised_rows(PARAMETERS) {
  for (long y = 0; y < n / k; ++y) {
    __m256 sum = _mm256_setzero_ps();
    for (long x = 0; x + 8 <= k; x += 8) sum = _mm256_add_ps(sum, _mm256_loadu_ps(a + y * k + x));
    const __m256 total = _mm256_set1_ps(sum_of(sum) + 0.5f);
    for (long x = 0; x + 8 <= k; x += 8) {
      _mm256_storeu_ps(out + y * k + x, _mm256_div_ps(_mm256_loadu_ps(a + y * k + x), total));
    }
  }
}

// expect: parallel
void matrix_product(PARAMETERS) {
  if (k * k > n) return;
  for (long i = 0; i + 2 <= n / k; i += 2) {
    for (long j = 0; j + 8 <= k; j += 8) {
      __m256 sums[2];
      for (int r = 0; r < 2; ++r) sums[r] = _mm256_setzero_ps();
      for (long p = 0; p < k; ++p) {
        for (int r = 0; r < 2; ++r) {
          sums[r] = _mm256_fmadd_ps(_mm256_broadcast_ss(a + (i + r) * k + p),
                                    _mm256_loadu_ps(b + p * k + j), sums[r]);
        }
      }
      for (int r = 0; r < 2; ++r) _mm256_storeu_ps(out + (i + r) * k + j, sums[r]);
    }
  }
}

// expect: parallel
void inner_exit(PARAMETERS) {
  for (long i = 0; i + 8 <= n; i += 8) {
    __m256 v = _mm256_loadu_ps(a + i);
    for (int round = 0; round < k; ++round) {
      if (_mm256_movemask_ps(v) == 0) break;
      v = _mm256_add_ps(v, _mm256_set1_ps(3));
    }
    _mm256_storeu_ps(out + i, v);
  }
}

// expect: parallel
void triangle(PARAMETERS) {
  for (long y = 0; y < n / k && y < k; ++y) {
    for (long x = y; x + 8 <= k; x += 8)
      _mm256_storeu_ps(out + y * k + x, blend_of(a + x, b + y * k + x));
  }
}

// expect: parallel
void three_levels(PARAMETERS) {
  const long rows = n / k / 3;
  for (int plane = 0; plane < 3; ++plane) {
    for (long y = 0; y < rows; ++y) {
      for (long x = 0; x + 4 <= k; x += 4) {
        _mm_storeu_ps(out + (plane * rows + y) * k + x, _mm_loadu_ps(a + (y * 3 + plane) * k + x));
      }
    }
  }
}

// The bound of `found` is a row's own, and means nothing after the rows.
// expect: parallel unknown-extent 'out'
void found_in_the_last_row(PARAMETERS) {
  long found = 0;
  for (long y = 0; y < n / 8; ++y) {
    found = 0;
    for (long x = 0; x < y; ++x) {
      if (sum_of(_mm256_loadu_ps(a + 8 * x)) > k) {
        found = x;
        break;
      }
    }
  }
  if (n > 0) out[found] = 100;
}

// expect: parallel
void rows_that_start_far_apart(PARAMETERS) {
  for (long y = 0; y < n / k; ++y) {
    long number = (y & 1 ? 2 : 3) * 2000000000L;
    for (long x = 0; x + 8 <= k; x += 8, ++number)
      _mm256_storeu_ps(out + y * k + x, _mm256_set1_ps(number >> 16));
  }
}
