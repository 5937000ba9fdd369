// Integer elements made narrower or wider, and moved between vectors and scalars.
#pragma once

#include <avx2cuda/intrinsics/integer_arithmetic.h>

namespace avx2cuda {
namespace detail {

// Signed elements narrowed to T, with saturation.
template <class T, class V>
AVX2CUDA_DEVICE V narrowed(V a, V b) {
  return combine_neighbours(
      [](Word x, Word y) {
        if constexpr (sizeof(T) == 1)
          return packed::pack_bytes<T>(x, y);
        else
          return packed::pack_shorts<T>(static_cast<int>(x), static_cast<int>(y));
      },
      a, b);
}

// The selectors that widen the first elements of a word. Nibble 4 is a zero, and 8 + i the sign of
// byte i. `start` is where the result word begins in its element.
template <class From, int ToBytes>
AVX2CUDA_HOST_DEVICE constexpr Word widening_selectors(int start) {
  constexpr int kSize = sizeof(From);
  Word selectors = 0;
  for (int i = 0; i < 4; ++i) {
    const int element = i / ToBytes * kSize;
    const int byte = start + i % ToBytes;
    const int filler = std::is_signed_v<From> ? 8 + element + kSize - 1 : 4;
    selectors |= static_cast<Word>(byte < kSize ? element + byte : filler) << 4 * i;
  }
  return selectors;
}

template <int Bits, class From, int ToBytes, class G>
AVX2CUDA_DEVICE Vec<long long, Bits, G> widened(m128i<G> a) {
  constexpr int kRatio = ToBytes / sizeof(From);
  constexpr Word kEven = widening_selectors<From, ToBytes>(0);
  constexpr Word kOdd = widening_selectors<From, ToBytes>(4 % ToBytes);
  const auto widen = [](int k, Word source) {
    const Word first_byte = 4 * k / ToBytes * sizeof(From) % 4;
    return packed::permute_bytes_or_signs(source, 0,
                                          choose(k % 2 == 0, kEven, kOdd) + 0x1111 * first_byte);
  };
  if constexpr (Bits == 128) {
    return map_words_indexed(widen, permute<0, 0, 2 / kRatio, 2 / kRatio>(a));
  } else {
    return map_words_indexed(
        widen,
        permute<0, 0, 2 / kRatio, 2 / kRatio, 4 / kRatio, 4 / kRatio, 6 / kRatio, 6 / kRatio>(a));
  }
}

}  // namespace detail

AVX2CUDA_INTEGER(packs_epi16, A_B, detail::narrowed<std::int8_t>(a, b))
AVX2CUDA_INTEGER(packs_epi32, A_B, detail::narrowed<std::int16_t>(a, b))
AVX2CUDA_INTEGER(packus_epi16, A_B, detail::narrowed<std::uint8_t>(a, b))
AVX2CUDA_INTEGER(packus_epi32, A_B, detail::narrowed<std::uint16_t>(a, b))

// Both sizes take a 128-bit operand. The expression may use kBits, the size of the result.
#define AVX2CUDA_FROM_128(name, ...)                  \
  template <class G>                                  \
  AVX2CUDA_DEVICE m128i<G> mm_##name(m128i<G> a) {    \
    constexpr int kBits = 128;                        \
    return __VA_ARGS__;                               \
  }                                                   \
  template <class G>                                  \
  AVX2CUDA_DEVICE m256i<G> mm256_##name(m128i<G> a) { \
    constexpr int kBits = 256;                        \
    return __VA_ARGS__;                               \
  }

AVX2CUDA_FROM_128(cvtepi8_epi16, detail::widened<kBits, std::int8_t, 2>(a))
AVX2CUDA_FROM_128(cvtepi8_epi32, detail::widened<kBits, std::int8_t, 4>(a))
AVX2CUDA_FROM_128(cvtepi8_epi64, detail::widened<kBits, std::int8_t, 8>(a))
AVX2CUDA_FROM_128(cvtepi16_epi32, detail::widened<kBits, std::int16_t, 4>(a))
AVX2CUDA_FROM_128(cvtepi16_epi64, detail::widened<kBits, std::int16_t, 8>(a))
AVX2CUDA_FROM_128(cvtepi32_epi64, detail::widened<kBits, std::int32_t, 8>(a))
AVX2CUDA_FROM_128(cvtepu8_epi16, detail::widened<kBits, std::uint8_t, 2>(a))
AVX2CUDA_FROM_128(cvtepu8_epi32, detail::widened<kBits, std::uint8_t, 4>(a))
AVX2CUDA_FROM_128(cvtepu8_epi64, detail::widened<kBits, std::uint8_t, 8>(a))
AVX2CUDA_FROM_128(cvtepu16_epi32, detail::widened<kBits, std::uint16_t, 4>(a))
AVX2CUDA_FROM_128(cvtepu16_epi64, detail::widened<kBits, std::uint16_t, 8>(a))
AVX2CUDA_FROM_128(cvtepu32_epi64, detail::widened<kBits, std::uint32_t, 8>(a))

AVX2CUDA_FROM_128(broadcastb_epi8, splat<Vec<long long, kBits, G>>(extract<std::uint8_t>(a, 0)))
AVX2CUDA_FROM_128(broadcastw_epi16, splat<Vec<long long, kBits, G>>(extract<std::uint16_t>(a, 0)))
AVX2CUDA_FROM_128(broadcastd_epi32, splat<Vec<long long, kBits, G>>(extract<std::uint32_t>(a, 0)))

#undef AVX2CUDA_FROM_128

template <class G>
AVX2CUDA_DEVICE m128i<G> mm_broadcastq_epi64(m128i<G> a) {
  return permute_pairs<0, 0>(a);
}

template <class G>
AVX2CUDA_DEVICE m256i<G> mm256_broadcastq_epi64(m128i<G> a) {
  return permute_pairs<0, 0, 0, 0>(a);
}

// Bytes and shorts are extracted without their sign.
#define AVX2CUDA_ELEMENT_ACCESS(prefix, suffix, V, T, Scalar, last)     \
  template <int Imm, class G>                                           \
  AVX2CUDA_DEVICE Scalar prefix##_extract_##suffix(V<G> a) {            \
    AVX2CUDA_CHECK_IMMEDIATE(Imm, 0, last);                             \
    return extract<std::T>(a, Imm);                                     \
  }                                                                     \
  template <int Imm, class G>                                           \
  AVX2CUDA_DEVICE V<G> prefix##_insert_##suffix(V<G> a, Scalar value) { \
    AVX2CUDA_CHECK_IMMEDIATE(Imm, 0, last);                             \
    return insert<std::T>(a, Imm, static_cast<std::T>(value));          \
  }

AVX2CUDA_ELEMENT_ACCESS(mm, epi8, m128i, uint8_t, int, 15)
AVX2CUDA_ELEMENT_ACCESS(mm, epi16, m128i, uint16_t, int, 7)
AVX2CUDA_ELEMENT_ACCESS(mm, epi32, m128i, int32_t, int, 3)
AVX2CUDA_ELEMENT_ACCESS(mm, epi64, m128i, int64_t, long long, 1)
AVX2CUDA_ELEMENT_ACCESS(mm256, epi8, m256i, uint8_t, int, 31)
AVX2CUDA_ELEMENT_ACCESS(mm256, epi16, m256i, uint16_t, int, 15)
AVX2CUDA_ELEMENT_ACCESS(mm256, epi32, m256i, int32_t, int, 7)
AVX2CUDA_ELEMENT_ACCESS(mm256, epi64, m256i, int64_t, long long, 3)

#undef AVX2CUDA_ELEMENT_ACCESS

template <class G>
AVX2CUDA_DEVICE int mm_cvtsi128_si32(m128i<G> a) {
  return extract<int>(a, 0);
}

template <class G>
AVX2CUDA_DEVICE long long mm_cvtsi128_si64(m128i<G> a) {
  return extract<long long>(a, 0);
}

template <class G>
AVX2CUDA_DEVICE int mm256_cvtsi256_si32(m256i<G> a) {
  return extract<int>(a, 0);
}

template <class G>
AVX2CUDA_DEVICE m128i<G> mm_cvtsi32_si128(int value) {
  return from_elements<m128i<G>, int>(value);
}

template <class G>
AVX2CUDA_DEVICE m128i<G> mm_cvtsi64_si128(long long value) {
  return from_elements<m128i<G>>(value);
}

}  // namespace avx2cuda
