#include "transpose.h"

#include <immintrin.h>

static inline void transpose_tile(const float* in, std::size_t in_pitch, float* out,
                                  std::size_t out_pitch) {
  const __m256 r0 = _mm256_loadu_ps(in);
  const __m256 r1 = _mm256_loadu_ps(in + in_pitch);
  const __m256 r2 = _mm256_loadu_ps(in + 2 * in_pitch);
  const __m256 r3 = _mm256_loadu_ps(in + 3 * in_pitch);
  const __m256 r4 = _mm256_loadu_ps(in + 4 * in_pitch);
  const __m256 r5 = _mm256_loadu_ps(in + 5 * in_pitch);
  const __m256 r6 = _mm256_loadu_ps(in + 6 * in_pitch);
  const __m256 r7 = _mm256_loadu_ps(in + 7 * in_pitch);

  const __m256 t0 = _mm256_unpacklo_ps(r0, r1);
  const __m256 t1 = _mm256_unpackhi_ps(r0, r1);
  const __m256 t2 = _mm256_unpacklo_ps(r2, r3);
  const __m256 t3 = _mm256_unpackhi_ps(r2, r3);
  const __m256 t4 = _mm256_unpacklo_ps(r4, r5);
  const __m256 t5 = _mm256_unpackhi_ps(r4, r5);
  const __m256 t6 = _mm256_unpacklo_ps(r6, r7);
  const __m256 t7 = _mm256_unpackhi_ps(r6, r7);

  const __m256 q0 = _mm256_shuffle_ps(t0, t2, 0x44);
  const __m256 q1 = _mm256_shuffle_ps(t0, t2, 0xEE);
  const __m256 q2 = _mm256_shuffle_ps(t1, t3, 0x44);
  const __m256 q3 = _mm256_shuffle_ps(t1, t3, 0xEE);
  const __m256 q4 = _mm256_shuffle_ps(t4, t6, 0x44);
  const __m256 q5 = _mm256_shuffle_ps(t4, t6, 0xEE);
  const __m256 q6 = _mm256_shuffle_ps(t5, t7, 0x44);
  const __m256 q7 = _mm256_shuffle_ps(t5, t7, 0xEE);

  _mm256_storeu_ps(out, _mm256_permute2f128_ps(q0, q4, 0x20));
  _mm256_storeu_ps(out + out_pitch, _mm256_permute2f128_ps(q1, q5, 0x20));
  _mm256_storeu_ps(out + 2 * out_pitch, _mm256_permute2f128_ps(q2, q6, 0x20));
  _mm256_storeu_ps(out + 3 * out_pitch, _mm256_permute2f128_ps(q3, q7, 0x20));
  _mm256_storeu_ps(out + 4 * out_pitch, _mm256_permute2f128_ps(q0, q4, 0x31));
  _mm256_storeu_ps(out + 5 * out_pitch, _mm256_permute2f128_ps(q1, q5, 0x31));
  _mm256_storeu_ps(out + 6 * out_pitch, _mm256_permute2f128_ps(q2, q6, 0x31));
  _mm256_storeu_ps(out + 7 * out_pitch, _mm256_permute2f128_ps(q3, q7, 0x31));
}

void transpose8x8(const float* in, float* out, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) transpose_tile(in + 64 * i, 8, out + 64 * i, 8);
}

void transpose_matrix(const float* in, float* out, std::size_t rows, std::size_t columns) {
  for (std::size_t r = 0; r < rows; r += 8) {
    for (std::size_t c = 0; c < columns; c += 8) {
      transpose_tile(in + r * columns + c, columns, out + c * rows + r, rows);
    }
  }
}
