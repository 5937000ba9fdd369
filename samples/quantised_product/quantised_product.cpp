#include "quantised_product.h"

#include <immintrin.h>

#include "../horizontal.h"

static inline __m256i load_values(const Block8& block) {
  return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(block.values));
}

// Eight sums of four products. maddubs takes one unsigned operand, so w's signs move to x.
static inline __m256 multiply_signed_bytes(__m256i w, __m256i x) {
  const __m256i pairs = _mm256_maddubs_epi16(_mm256_sign_epi8(w, w), _mm256_sign_epi8(x, w));
  return _mm256_cvtepi32_ps(_mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
}

void product_8bit(const Block8* matrix, const Block8* x, float* out, int rows, int blocks) {
  for (long r = 0; r < rows; ++r) {
    const Block8* row = matrix + r * blocks;
    __m256 sums = _mm256_setzero_ps();
    for (int b = 0; b < blocks; ++b) {
      const __m256 scale = _mm256_set1_ps(_cvtsh_ss(row[b].scale) * _cvtsh_ss(x[b].scale));
      const __m256 products = multiply_signed_bytes(load_values(row[b]), load_values(x[b]));
      sums = _mm256_fmadd_ps(scale, products, sums);
    }
    out[r] = sum_of(sums);
  }
}

static inline __m256i unpack_nibbles(const Block4& block) {
  const __m128i packed = _mm_loadu_si128(reinterpret_cast<const __m128i*>(block.nibbles));
  const __m256i both = _mm256_set_m128i(_mm_srli_epi16(packed, 4), packed);
  return _mm256_sub_epi8(_mm256_and_si256(both, _mm256_set1_epi8(15)), _mm256_set1_epi8(8));
}

void product_4bit(const Block4* matrix, const Block8* x, float* out, int rows, int blocks) {
  for (long r = 0; r < rows; ++r) {
    const Block4* row = matrix + r * blocks;
    __m256 sums = _mm256_setzero_ps();
    for (int b = 0; b < blocks; ++b) {
      const __m256 scale = _mm256_set1_ps(_cvtsh_ss(row[b].scale) * _cvtsh_ss(x[b].scale));
      const __m256 products = multiply_signed_bytes(unpack_nibbles(row[b]), load_values(x[b]));
      sums = _mm256_fmadd_ps(scale, products, sums);
    }
    out[r] = sum_of(sums);
  }
}
