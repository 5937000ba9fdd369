#include "common.h"

// Two rows of 8 columns, from `depth` columns of `a`.
static void add_product(const float* a, const float* b, float* c, int a_pitch, int pitch,
                        int depth) {
  __m256 upper = _mm256_setzero_ps(), lower = upper;
  for (int p = 0; p < depth; ++p, b += pitch) {
    upper = _mm256_fmadd_ps(_mm256_set1_ps(a[p]), _mm256_loadu_ps(b), upper);
    lower = _mm256_fmadd_ps(_mm256_set1_ps(a[a_pitch + p]), _mm256_loadu_ps(b), lower);
  }
  _mm256_storeu_ps(c, _mm256_sub_ps(_mm256_loadu_ps(c), upper));
  _mm256_storeu_ps(c + pitch, _mm256_sub_ps(_mm256_loadu_ps(c + pitch), lower));
}

static void add_products(const float* a, const float* b, float* c, int a_pitch, int pitch, int rows,
                         int columns, int depth) {
  for (int j = 0; j < columns; j += 8) {
    for (int i = 0; i < rows; i += 2)
      add_product(a + i * a_pitch, b + j, c + i * pitch + j, a_pitch, pitch, depth);
  }
}

// 2m by 8n, in cache blocks.
KERNEL(run_panels) {
  BUFFERS(float);
  for (int j = 0; j < 8 * n; j += 32) {
    for (int p = 0; p < k; p += 24) {
      for (int i = 0; i < 2 * m; i += 16)
        add_products(a + i * k + p, b + p * 8 * n + j, c + i * 8 * n + j, k, 8 * n,
                     MIN(16, 2 * m - i), MIN(32, 8 * n - j), MIN(24, k - p));
    }
  }
}

// m by 8n, with the sums in memory and the counters outside.
KERNEL(run_blocks) {
  BUFFERS(float);
  int ii, pp, jj, i, p, j;
  for (ii = 0; ii < m; ii += 8)
    for (pp = 0; pp < k; pp += 16)
      for (jj = 0; jj < n; jj += 4)
        for (i = ii; i < ii + 8 && i < m; ++i)
          for (p = pp; p < pp + 16 && p < k; ++p) {
            const __m256 factor = _mm256_set1_ps(a[i * k + p]);
            for (j = jj; j < MIN(jj + 4, n); ++j) {
              float* sum = c + 8 * (i * n + j);
              _mm256_storeu_ps(sum, _mm256_fmadd_ps(factor, _mm256_loadu_ps(b + 8 * (p * n + j)),
                                                    _mm256_loadu_ps(sum)));
            }
          }
}

// Three planes of m by n. Pairs of them share their rows of `b`.
KERNEL(run_shared_planes) {
  BUFFERS(float);
  for (int h = 0; h < 3; ++h) {
    for (int i = 0; i < m; ++i) {
      for (int j = 0; j < n; ++j) {
        const float *x = a + (h * m + i) * k, *y = b + (h / 2 * n + j) * k;
        __m128 sums = _mm_setzero_ps();
        int p = 0;
        for (; p + 4 <= k; p += 4)
          sums = _mm_fmadd_ps(_mm_loadu_ps(x + p), _mm_loadu_ps(y + p), sums);
        float sum = _mm_cvtss_f32(_mm_hsub_ps(sums, sums));
        for (; p < k; ++p) sum -= x[p] - y[p];
        c[(h * m + i) * n + j] = sum;
      }
    }
  }
}

// 8mn outputs of k taps, which run backwards.
KERNEL(run_taps) {
  BUFFERS(float);
  for (long i = 0; i < 8L * m * n; i += 8) {
    __m256 sum = _mm256_setzero_ps();
    for (int p = 0; p < k; ++p)
      sum = _mm256_fmadd_ps(_mm256_set1_ps(b[p]), _mm256_loadu_ps(a + i + k - 1 - p), sum);
    _mm256_storeu_ps(c + i, sum);
  }
}

static __m256i average_across(const uint8_t* p) {
  return _mm256_avg_epu8(_mm256_avg_epu8(_mm256_loadu_si256((const __m256i*)(p - 1)),
                                         _mm256_loadu_si256((const __m256i*)(p + 1))),
                         _mm256_loadu_si256((const __m256i*)p));
}

// m rows of 32n + 2 + k bytes. The first and the last stand in for their missing neighbours.
KERNEL(run_clamped_blur) {
  BUFFERS(uint8_t);
  const int pitch = 32 * n + 2 + k;
  for (int y = 0; y < m; ++y) {
    const uint8_t *above = a + (y > 0 ? y - 1 : 0) * pitch, *below = a + MIN(y + 1, m - 1) * pitch;
    for (int x = 1; x < 32 * n; x += 32) {
      const __m256i outer = _mm256_avg_epu8(average_across(above + x), average_across(below + x));
      _mm256_storeu_si256((__m256i*)(c + y * pitch + x),
                          _mm256_avg_epu8(outer, average_across(a + y * pitch + x)));
    }
  }
}

// m rows of k blocks of 34 bytes. The first product can saturate, and the others meet -128.
KERNEL(run_byte_products) {
  BUFFERS(int8_t);
  const __m256i ones = _mm256_set1_epi16(1);
  for (int i = 0; i < m; ++i) {
    __m256i sum = _mm256_setzero_si256();
    for (int p = 0; p < k; ++p) {
      const __m256i x = _mm256_loadu_si256((const __m256i*)(a + (i * k + p) * 34 + 2));
      const __m256i y = _mm256_loadu_si256((const __m256i*)(b + p * 32));
      const __m256i small =
          _mm256_sub_epi8(_mm256_and_si256(x, _mm256_set1_epi8(15)), _mm256_set1_epi8(8));
      sum = _mm256_add_epi32(sum, _mm256_madd_epi16(_mm256_maddubs_epi16(x, y), ones));
      sum = _mm256_add_epi32(
          sum, _mm256_madd_epi16(_mm256_maddubs_epi16(_mm256_abs_epi8(x), _mm256_sign_epi8(y, x)),
                                 ones));
      sum = _mm256_add_epi32(
          sum, _mm256_madd_epi16(
                   _mm256_maddubs_epi16(_mm256_abs_epi8(small), _mm256_sign_epi8(y, small)), ones));
      sum = _mm256_add_epi32(sum, _mm256_madd_epi16(_mm256_srai_epi16(x, 8), y));
      sum = _mm256_add_epi32(sum, _mm256_sad_epu8(x, y));
    }
    _mm256_storeu_si256((__m256i*)(c + 32 * i), sum);
  }
}

static void take_away(float* x, const float* y, int count) {
  int i = 0;
  for (; i + 8 <= count; i += 8)
    _mm256_storeu_ps(x + i, _mm256_sub_ps(_mm256_loadu_ps(x + i), _mm256_loadu_ps(y + i)));
  for (; i < count; ++i) x[i] -= y[i];
}

// Over 32mn + k floats.
KERNEL(run_passes) {
  BUFFERS(float);
  const int count = 32 * m * n + k;
  take_away(c, a, count);
  take_away(c, b, count);
  take_away(c, a, count);
}
