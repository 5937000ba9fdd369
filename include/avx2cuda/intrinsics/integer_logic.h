// Bitwise logic, integer comparisons, blends and tests.
#pragma once

#include <avx2cuda/detail/define_integer.h>

namespace avx2cuda {
namespace detail {

// Bit i of Imm takes short i of each half from b.
template <int Imm, class V>
AVX2CUDA_DEVICE V blend_shorts(V a, V b) {
  return map_words_indexed(
      [](int k, Word x, Word y) {
        const Word bits = Imm >> 2 * (k % 4);
        return packed::permute_bytes(x, y, 0x3210 + (bits & 1) * 0x44 + (bits & 2) * 0x2200);
      },
      a, b);
}

template <int Imm, class V>
AVX2CUDA_DEVICE V blend_ints(V a, V b) {
  return map_words_indexed([](int k, Word x, Word y) { return choose((Imm >> k & 1) != 0, y, x); },
                           a, b);
}

template <class V>
AVX2CUDA_DEVICE V blend_bytes(V a, V b, V mask) {
  return map_words([](Word x, Word y,
                      Word m) { return packed::select_bits(packed::signs<std::int8_t>(m), y, x); },
                   a, b, mask);
}

}  // namespace detail

#define AVX2CUDA_BITWISE(name, expression)                                \
  template <class G>                                                      \
  AVX2CUDA_DEVICE m128i<G> mm_##name##_si128(m128i<G> a, m128i<G> b) {    \
    return map_words([](Word x, Word y) { return expression; }, a, b);    \
  }                                                                       \
  template <class G>                                                      \
  AVX2CUDA_DEVICE m256i<G> mm256_##name##_si256(m256i<G> a, m256i<G> b) { \
    return map_words([](Word x, Word y) { return expression; }, a, b);    \
  }

// clang-format off
AVX2CUDA_BITWISE(and, x & y)
AVX2CUDA_BITWISE(andnot, ~x & y)
AVX2CUDA_BITWISE(or, x | y)
AVX2CUDA_BITWISE(xor, x ^ y)
// clang-format on

#undef AVX2CUDA_BITWISE

AVX2CUDA_WORDWISE(cmpeq_epi8, detail::packed::equal<std::int8_t>(x, y))
AVX2CUDA_WORDWISE(cmpeq_epi16, detail::packed::equal<std::int16_t>(x, y))
AVX2CUDA_WORDWISE(cmpeq_epi32, detail::packed::equal<std::int32_t>(x, y))
AVX2CUDA_ELEMENTWISE(cmpeq_epi64, std::int64_t, x == y ? -1 : 0)
AVX2CUDA_WORDWISE(cmpgt_epi8, detail::packed::greater<std::int8_t>(x, y))
AVX2CUDA_WORDWISE(cmpgt_epi16, detail::packed::greater<std::int16_t>(x, y))
AVX2CUDA_WORDWISE(cmpgt_epi32, detail::packed::greater<std::int32_t>(x, y))
AVX2CUDA_ELEMENTWISE(cmpgt_epi64, std::int64_t, x > y ? -1 : 0)

template <class G>
AVX2CUDA_DEVICE m128i<G> mm_cmplt_epi8(m128i<G> a, m128i<G> b) {
  return mm_cmpgt_epi8(b, a);
}

template <class G>
AVX2CUDA_DEVICE m128i<G> mm_cmplt_epi16(m128i<G> a, m128i<G> b) {
  return mm_cmpgt_epi16(b, a);
}

template <class G>
AVX2CUDA_DEVICE m128i<G> mm_cmplt_epi32(m128i<G> a, m128i<G> b) {
  return mm_cmpgt_epi32(b, a);
}

AVX2CUDA_INTEGER_IMM(blend_epi16, A_B, detail::blend_shorts<Imm>(a, b))
AVX2CUDA_INTEGER(blendv_epi8, A_B_MASK, detail::blend_bytes(a, b, mask))

template <int Imm, class G>
AVX2CUDA_DEVICE m128i<G> mm_blend_epi32(m128i<G> a, m128i<G> b) {
  AVX2CUDA_CHECK_IMMEDIATE(Imm, 0, 15);
  return detail::blend_ints<Imm>(a, b);
}

template <int Imm, class G>
AVX2CUDA_DEVICE m256i<G> mm256_blend_epi32(m256i<G> a, m256i<G> b) {
  AVX2CUDA_CHECK_IMMEDIATE(Imm, 0, 255);
  return detail::blend_ints<Imm>(a, b);
}

template <class G>
AVX2CUDA_DEVICE int mm_movemask_epi8(m128i<G> a) {
  return static_cast<int>(sign_mask<std::int8_t>(a));
}

template <class G>
AVX2CUDA_DEVICE int mm256_movemask_epi8(m256i<G> a) {
  return static_cast<int>(sign_mask<std::int8_t>(a));
}

template <class G>
AVX2CUDA_DEVICE int mm_testz_si128(m128i<G> a, m128i<G> b) {
  return !any_bit(mm_and_si128(a, b));
}

template <class G>
AVX2CUDA_DEVICE int mm_testc_si128(m128i<G> a, m128i<G> b) {
  return !any_bit(mm_andnot_si128(a, b));
}

template <class G>
AVX2CUDA_DEVICE int mm_testnzc_si128(m128i<G> a, m128i<G> b) {
  return (mm_testz_si128(a, b) | mm_testc_si128(a, b)) ^ 1;
}

template <class G>
AVX2CUDA_DEVICE int mm256_testz_si256(m256i<G> a, m256i<G> b) {
  return !any_bit(mm256_and_si256(a, b));
}

template <class G>
AVX2CUDA_DEVICE int mm256_testc_si256(m256i<G> a, m256i<G> b) {
  return !any_bit(mm256_andnot_si256(a, b));
}

template <class G>
AVX2CUDA_DEVICE int mm256_testnzc_si256(m256i<G> a, m256i<G> b) {
  return (mm256_testz_si256(a, b) | mm256_testc_si256(a, b)) ^ 1;
}

template <class G>
AVX2CUDA_DEVICE int mm_test_all_zeros(m128i<G> a, m128i<G> b) {
  return mm_testz_si128(a, b);
}

template <class G>
AVX2CUDA_DEVICE int mm_test_all_ones(m128i<G> a) {
  return mm_testc_si128(a, splat<m128i<G>>(-1));
}

template <class G>
AVX2CUDA_DEVICE int mm_test_mix_ones_zeros(m128i<G> a, m128i<G> b) {
  return mm_testnzc_si128(a, b);
}

}  // namespace avx2cuda
