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

// A 3x3 determinant, from its first row (x, y, z) and the 2x2 determinants of the other two.
static inline __m256 det3(__m256 x, __m256 y, __m256 z, __m256 yz, __m256 xz, __m256 xy) {
  const __m256 difference = _mm256_sub_ps(_mm256_mul_ps(x, yz), _mm256_mul_ps(y, xz));
  return _mm256_add_ps(difference, _mm256_mul_ps(z, xy));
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

  const __m256 x0 = first(row0), y0 = second(row0), z0 = third(row0);
  const __m256 x1 = first(row1), y1 = second(row1), z1 = third(row1);
  const __m256 x2 = first(row2), y2 = second(row2), z2 = third(row2);
  const __m256 x3 = first(row3), y3 = second(row3), z3 = third(row3);
  const __m256 yz01 = det2(y0, z0, y1, z1), yz23 = det2(y2, z2, y3, z3);
  const __m256 xz01 = det2(x0, z0, x1, z1), xz23 = det2(x2, z2, x3, z3);
  const __m256 xy01 = det2(x0, y0, x1, y1), xy23 = det2(x2, y2, x3, y3);

  // Expand the determinant along the first row.
  const __m256 signs = _mm256_setr_ps(1, -1, 1, -1, 1, -1, 1, -1);
  const __m256 minors0 = det3(x1, y1, z1, yz23, xz23, xy23);
  __m256 det = _mm256_mul_ps(row0, minors0);
  det = _mm256_hsub_ps(det, det);
  det = _mm256_hadd_ps(det, det);
  const __m256 even = _mm256_div_ps(signs, det);
  const __m256 odd = _mm256_xor_ps(even, _mm256_set1_ps(-0.0f));

  // The cofactors of row i, over the determinant, are column i of the inverse.
  const __m256 column0 = _mm256_mul_ps(minors0, even);
  const __m256 column1 = _mm256_mul_ps(det3(x0, y0, z0, yz23, xz23, xy23), odd);
  const __m256 column2 = _mm256_mul_ps(det3(x3, y3, z3, yz01, xz01, xy01), even);
  const __m256 column3 = _mm256_mul_ps(det3(x2, y2, z2, yz01, xz01, xy01), odd);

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
