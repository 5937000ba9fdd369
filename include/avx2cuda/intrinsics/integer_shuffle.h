// Moves of integer elements. Unless a name says 4x64 or 8x32, each 128-bit half works alone.
#pragma once

#include <avx2cuda/detail/define_integer.h>

namespace avx2cuda {
namespace detail {

// Word `index` of a row of `sources` halves, with zeros on both sides.
AVX2CUDA_HOST_DEVICE constexpr int word_in_row(int index, int sources) {
  return index < 0 || index >= 4 * sources ? kZero : index / 4 * kSecond + index % 4;
}

template <int First, int Sources, class V>
AVX2CUDA_DEVICE V words_from(V low, V high) {
  return permute_halves<word_in_row(First, Sources), word_in_row(First + 1, Sources),
                        word_in_row(First + 2, Sources), word_in_row(First + 3, Sources)>(low,
                                                                                          high);
}

// Sixteen bytes of that row, from byte First on.
template <int First, int Sources = 1, class V>
AVX2CUDA_DEVICE V window_at(V low, V high = {}) {
  constexpr int kSkew = First & 3;
  constexpr int kWord = (First - kSkew) / 4;
  if constexpr (kSkew == 0) {
    return words_from<kWord, Sources>(low, high);
  } else {
    return map_words([](Word x, Word y) { return packed::bytes_from(x, y, kSkew); },
                     words_from<kWord, Sources>(low, high),
                     words_from<kWord + 1, Sources>(low, high));
  }
}

// Interleaves the bytes or shorts of words First and First + 1.
template <class T, int First, class V>
AVX2CUDA_DEVICE V interleave_packed(V a, V b) {
  return map_words_indexed(
      [](int k, Word x, Word y) {
        return packed::permute_bytes(x, y, (sizeof(T) == 1 ? 0x5140 : 0x5410) + k % 2 * 0x2222);
      },
      permute_halves<First, First, First + 1, First + 1>(a),
      permute_halves<First, First, First + 1, First + 1>(b));
}

// Permutes the four shorts in words First and First + 1.
template <int Imm, int First, class V>
AVX2CUDA_DEVICE V shuffle_shorts(V a) {
  const V partners =
      First == 0 ? permute_halves<1, 0, kAny, kAny>(a) : permute_halves<kAny, kAny, 3, 2>(a);
  return map_words_indexed(
      [](int k, Word own, Word partner) {
        const Word shorts = Imm >> k % 2 * 4;
        const Word selectors =
            (0x1010 + (shorts & 3) * 0x22 + (shorts >> 2 & 3) * 0x2200) ^ k % 2 * 0x4444;
        return packed::permute_bytes(own, partner, (k & 2) == First ? selectors : 0x3210);
      },
      a, partners);
}

template <class V>
AVX2CUDA_DEVICE V shuffle_bytes(V a, V indices) {
  if constexpr (V::kLaneWords >= 4) {
    AVX2CUDA_UNROLL
    for (int s = 0; s < V::kLaneWords; ++s) {
      const Word* half = a.w + s / 4 * 4;
      indices.w[s] = packed::look_up_bytes(indices.w[s], half[0], half[1], half[2], half[3]);
    }
    return indices;
  } else {
    // Word k sees word i of its half in place i ^ k, which takes fewer shuffles than their own
    // order.
    const V opposite = permute_halves<2, 3, 0, 1>(a);
    return map_words_indexed(
        [](int k, Word index, Word w0, Word w1, Word w2, Word w3) {
          return packed::look_up_bytes(index ^ k % 4 * 0x04040404, w0, w1, w2, w3);
        },
        indices, a, permute_halves<1, 0, 3, 2>(a), opposite, permute_halves<1, 0, 3, 2>(opposite));
  }
}

}  // namespace detail

AVX2CUDA_INTEGER(shuffle_epi8, A_B, detail::shuffle_bytes(a, b))
AVX2CUDA_INTEGER_IMM(shufflelo_epi16, A, detail::shuffle_shorts<Imm, 0>(a))
AVX2CUDA_INTEGER_IMM(shufflehi_epi16, A, detail::shuffle_shorts<Imm, 2>(a))
AVX2CUDA_INTEGER_IMM(shuffle_epi32, A,
                     permute_halves<Imm & 3, (Imm >> 2 & 3), (Imm >> 4 & 3), (Imm >> 6 & 3)>(a))
AVX2CUDA_INTEGER_IMM(alignr_epi8, A_B, detail::window_at<Imm, 2>(b, a))

AVX2CUDA_INTEGER(unpacklo_epi8, A_B, detail::interleave_packed<std::int8_t, 0>(a, b))
AVX2CUDA_INTEGER(unpackhi_epi8, A_B, detail::interleave_packed<std::int8_t, 2>(a, b))
AVX2CUDA_INTEGER(unpacklo_epi16, A_B, detail::interleave_packed<std::int16_t, 0>(a, b))
AVX2CUDA_INTEGER(unpackhi_epi16, A_B, detail::interleave_packed<std::int16_t, 2>(a, b))
AVX2CUDA_INTEGER(unpacklo_epi32, A_B, permute_halves<0, kSecond, 1, kSecond + 1>(a, b))
AVX2CUDA_INTEGER(unpackhi_epi32, A_B, permute_halves<2, kSecond + 2, 3, kSecond + 3>(a, b))
AVX2CUDA_INTEGER(unpacklo_epi64, A_B, permute_halves<0, 1, kSecond, kSecond + 1>(a, b))
AVX2CUDA_INTEGER(unpackhi_epi64, A_B, permute_halves<2, 3, kSecond + 2, kSecond + 3>(a, b))

#define AVX2CUDA_BYTE_SHIFT(name, V, first_byte) \
  template <int Imm, class G>                    \
  AVX2CUDA_DEVICE V<G> name(V<G> a) {            \
    AVX2CUDA_CHECK_IMMEDIATE(Imm, 0, 255);       \
    return detail::window_at<first_byte>(a);     \
  }

AVX2CUDA_BYTE_SHIFT(mm_slli_si128, m128i, -Imm)
AVX2CUDA_BYTE_SHIFT(mm_bslli_si128, m128i, -Imm)
AVX2CUDA_BYTE_SHIFT(mm256_slli_si256, m256i, -Imm)
AVX2CUDA_BYTE_SHIFT(mm256_bslli_epi128, m256i, -Imm)
AVX2CUDA_BYTE_SHIFT(mm_srli_si128, m128i, Imm)
AVX2CUDA_BYTE_SHIFT(mm_bsrli_si128, m128i, Imm)
AVX2CUDA_BYTE_SHIFT(mm256_srli_si256, m256i, Imm)
AVX2CUDA_BYTE_SHIFT(mm256_bsrli_epi128, m256i, Imm)

#undef AVX2CUDA_BYTE_SHIFT

template <int Imm, class G>
AVX2CUDA_DEVICE m256i<G> mm256_permute4x64_epi64(m256i<G> a) {
  AVX2CUDA_CHECK_IMMEDIATE(Imm, 0, 255);
  return permute_pairs < Imm & 3, (Imm >> 2 & 3), (Imm >> 4 & 3), (Imm >> 6 & 3) > (a);
}

template <class G>
AVX2CUDA_DEVICE m256i<G> mm256_permutevar8x32_epi32(m256i<G> a, m256i<G> indices) {
  return permute_words<8>(a, indices);
}

template <class G>
AVX2CUDA_DEVICE m128i<G> mm_move_epi64(m128i<G> a) {
  return permute_pairs<0, kZero>(a);
}

}  // namespace avx2cuda
