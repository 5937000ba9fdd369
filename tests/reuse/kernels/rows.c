#include "common.h"

// m rows of nk floats. Which zero or NaN is the least depends on the order of the steps.
KERNEL(run_rows) {
  BUFFERS(float);
  const int width = n * k, whole = width / 8 * 8;
  const __m256i tail = _mm256_cmpgt_epi32(_mm256_set1_epi32(width - whole),
                                          _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
  for (int i = 0; i < m; ++i) {
    const float* x = a + i * width;
    float* y = c + i * width;
    __m256 least = _mm256_set1_ps(100), sum = _mm256_setzero_ps();
    for (int j = 0; j < whole; j += 8) least = _mm256_min_ps(least, _mm256_loadu_ps(x + j));
    for (int j = 0; j < whole; j += 8) {
      const __m256 term = _mm256_fmsub_ps(_mm256_loadu_ps(x + j), _mm256_loadu_ps(b + j), least);
      _mm256_storeu_ps(y + j, term);
      sum = _mm256_sub_ps(sum, term);
    }
    sum = _mm256_xor_ps(_mm256_permute2f128_ps(sum, sum, 1),
                        _mm256_and_ps(least, _mm256_set1_ps(-0.0F)));
    for (int j = 0; j < whole; j += 8)
      _mm256_storeu_ps(y + j, _mm256_div_ps(_mm256_loadu_ps(y + j), sum));
    _mm256_maskstore_ps(y + whole, tail, least);
  }
}

// m rows of nk doubles, changed in place, with two maxima and a fold that needs both halves.
KERNEL(run_rows_of_doubles) {
  double* c = (double*)c_bytes;
  const int width = n * k;
  for (int i = 0; i < m; ++i) {
    double* y = c + i * width;
    __m256d even = _mm256_set1_pd(-9), odd = even, mixed = even;
    for (int j = 0; j + 8 <= width; j += 8) {
      even = _mm256_max_pd(_mm256_loadu_pd(y + j), even);
      odd = _mm256_max_pd(odd, _mm256_loadu_pd(y + j + 4));
    }
    for (int j = 0; j + 4 <= width; j += 4)
      mixed = _mm256_sub_pd(_mm256_permute4x64_pd(mixed, 0x39), _mm256_loadu_pd(y + j));
    for (int j = 0; j + 4 <= width; j += 4)
      _mm256_storeu_pd(y + j, _mm256_div_pd(_mm256_sub_pd(_mm256_loadu_pd(y + j), mixed),
                                            _mm256_sub_pd(even, odd)));
  }
}
