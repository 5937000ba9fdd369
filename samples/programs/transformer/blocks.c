#include <math.h>

#include "operations.h"

static float half_to_float[1 << 16];

__attribute__((constructor)) static void fill_half_table(void) {
  for (int i = 0; i < 1 << 16; ++i) half_to_float[i] = _cvtsh_ss(i);
}

void quantise(Block* out, const float* in, int n) {
  for (int b = 0; b < n / BLOCK; ++b, in += BLOCK) {
    float largest = 0.0f;
    for (int i = 0; i < BLOCK; ++i) largest = fmaxf(largest, fabsf(in[i]));
    out[b].scale = _cvtss_sh(largest / 127.0f, 0);
    const __m256 factor = _mm256_set1_ps(largest != 0.0f ? 127.0f / largest : 0.0f);
    __m256i parts[4];
    for (int i = 0; i < 4; ++i)
      parts[i] = _mm256_cvtps_epi32(_mm256_mul_ps(_mm256_loadu_ps(in + 8 * i), factor));
    const __m256i bytes = _mm256_packs_epi16(_mm256_packs_epi32(parts[0], parts[1]),
                                             _mm256_packs_epi32(parts[2], parts[3]));
    const __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    _mm256_storeu_si256((__m256i*)out[b].values, _mm256_permutevar8x32_epi32(bytes, order));
  }
}

void dequantise(float* out, const Block* in, int n) {
  for (int b = 0; b < n / BLOCK; ++b) {
    const float scale = half_to_float[in[b].scale];
    for (int i = 0; i < BLOCK; ++i) out[b * BLOCK + i] = scale * (float)in[b].values[i];
  }
}

static float dot_blocks(const Block* x, const Block* y, int blocks) {
  __m256 sum = _mm256_setzero_ps();
  for (int b = 0; b < blocks; ++b) {
    const __m256 scale = _mm256_set1_ps(half_to_float[x[b].scale] * half_to_float[y[b].scale]);
    const __m256i left = _mm256_loadu_si256((const __m256i*)x[b].values);
    const __m256i right = _mm256_loadu_si256((const __m256i*)y[b].values);
    const __m256i pairs =
        _mm256_maddubs_epi16(_mm256_sign_epi8(left, left), _mm256_sign_epi8(right, left));
    const __m256i quads = _mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
    sum = _mm256_fmadd_ps(scale, _mm256_cvtepi32_ps(quads), sum);
  }
  return sum_of_lanes(sum);
}

void multiply(float* out, const Block* weights, const Block* x, int rows, int columns) {
  const int blocks = columns / BLOCK;
#pragma omp parallel for
  for (int row = 0; row < rows; ++row)
    out[row] = dot_blocks(weights + (size_t)row * blocks, x, blocks);
}
