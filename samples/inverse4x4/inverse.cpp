#include "inverse.h"

#include <immintrin.h>

// Each register holds one row of two matrices, one in each 128-bit half.

// Element j of these is the first, second and third element of the row once column j is struck out.
static inline __m256 first(__m256 row) { return _mm256_permute_ps(row, _MM_SHUFFLE(0, 0, 0, 1)); }
static inline __m256 second(__m256 row) { return _mm256_permute_ps(row, _MM_SHUFFLE(1, 1, 2, 2)); }
static inline __m256 third(__m256 row) { return _mm256_permute_ps(row, _MM_SHUFFLE(2, 3, 3, 3)); }

static inline __m256 det2(__m256 a, __m256 b, __m256 c, __m256 d) {
  return _mm256_sub_ps(_mm256_mul_ps(a, d), _mm256_mul_ps(b, c));
}

// Element j is the determinant of the rows u, v and w without column j.
static inline __m256 minors(__m256 u, __m256 v, __m256 w) {
  const __m256 a = _mm256_mul_ps(first(u), det2(second(v), third(v), second(w), third(w)));
  const __m256 b = _mm256_mul_ps(second(u), det2(first(v), third(v), first(w), third(w)));
  const __m256 c = _mm256_mul_ps(third(u), det2(first(v), second(v), first(w), second(w)));
  return _mm256_add_ps(_mm256_sub_ps(a, b), c);
}

static inline void invert_pair(const float* a, const float* b, float* a_out, float* b_out) {
  const __m256 a01 = _mm256_loadu_ps(a);
  const __m256 a23 = _mm256_loadu_ps(a + 8);
  const __m256 b01 = _mm256_loadu_ps(b);
  const __m256 b23 = _mm256_loadu_ps(b + 8);
  const __m256 row0 = _mm256_permute2f128_ps(a01, b01, 0x20);
  const __m256 row1 = _mm256_permute2f128_ps(a01, b01, 0x31);
  const __m256 row2 = _mm256_permute2f128_ps(a23, b23, 0x20);
  const __m256 row3 = _mm256_permute2f128_ps(a23, b23, 0x31);

  // Expand the determinant along the first row.
  const __m256 signs = _mm256_setr_ps(1, -1, 1, -1, 1, -1, 1, -1);
  const __m256 minors0 = minors(row1, row2, row3);
  __m256 det = _mm256_mul_ps(row0, minors0);
  det = _mm256_hsub_ps(det, det);
  det = _mm256_hadd_ps(det, det);
  const __m256 even = _mm256_div_ps(signs, det);
  const __m256 odd = _mm256_xor_ps(even, _mm256_set1_ps(-0.0f));

  // The cofactors of row i, over the determinant, are column i of the inverse.
  const __m256 column0 = _mm256_mul_ps(minors0, even);
  const __m256 column1 = _mm256_mul_ps(minors(row0, row2, row3), odd);
  const __m256 column2 = _mm256_mul_ps(minors(row3, row0, row1), even);
  const __m256 column3 = _mm256_mul_ps(minors(row2, row0, row1), odd);

  const __m256 top_left = _mm256_unpacklo_ps(column0, column1);
  const __m256 top_right = _mm256_unpacklo_ps(column2, column3);
  const __m256 bottom_left = _mm256_unpackhi_ps(column0, column1);
  const __m256 bottom_right = _mm256_unpackhi_ps(column2, column3);
  const __m256 out0 = _mm256_shuffle_ps(top_left, top_right, _MM_SHUFFLE(1, 0, 1, 0));
  const __m256 out1 = _mm256_shuffle_ps(top_left, top_right, _MM_SHUFFLE(3, 2, 3, 2));
  const __m256 out2 = _mm256_shuffle_ps(bottom_left, bottom_right, _MM_SHUFFLE(1, 0, 1, 0));
  const __m256 out3 = _mm256_shuffle_ps(bottom_left, bottom_right, _MM_SHUFFLE(3, 2, 3, 2));

  _mm256_storeu_ps(a_out, _mm256_permute2f128_ps(out0, out1, 0x20));
  _mm256_storeu_ps(a_out + 8, _mm256_permute2f128_ps(out2, out3, 0x20));
  _mm256_storeu_ps(b_out, _mm256_permute2f128_ps(out0, out1, 0x31));
  _mm256_storeu_ps(b_out + 8, _mm256_permute2f128_ps(out2, out3, 0x31));
}

void invert4x4(const float* in, float* out, std::size_t count) {
  std::size_t i = 0;
  for (; i + 2 <= count; i += 2) {
    invert_pair(in + 16 * i, in + 16 * (i + 1), out + 16 * i, out + 16 * (i + 1));
  }
  // An odd matrix out is paired with itself.
  if (i < count) {
    invert_pair(in + 16 * i, in + 16 * i, out + 16 * i, out + 16 * i);
  }
}
