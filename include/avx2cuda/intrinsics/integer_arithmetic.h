// Integer sums, products, minima and maxima.
#pragma once

#include <avx2cuda/detail/define_integer.h>

namespace avx2cuda {
namespace detail {

// Within each half: f of neighbouring words of a, then of b.
template <class F, class V>
AVX2CUDA_DEVICE V combine_neighbours(F f, V a, V b) {
  return map_words(f, permute_halves<0, 2, kSecond, kSecond + 2>(a, b),
                   permute_halves<1, 3, kSecond + 1, kSecond + 3>(a, b));
}

// The same for neighbouring shorts. f works on two pairs at once.
template <class F, class V>
AVX2CUDA_DEVICE V combine_neighbouring_shorts(F f, V a, V b) {
  return combine_neighbours(
      [&](Word x, Word y) {
        return f(packed::permute_bytes(x, y, packed::kLowShorts),
                 packed::permute_bytes(x, y, packed::kHighShorts));
      },
      a, b);
}

template <class T, class V>
AVX2CUDA_DEVICE V absolute_values(V a) {
  return map_words([](Word x) { return packed::abs<T>(x); }, a);
}

template <class V>
AVX2CUDA_DEVICE V sums_of_byte_distances(V a, V b) {
  const V sums =
      map_words([](Word x, Word y) { return packed::sum_of_byte_distances(x, y); }, a, b);
  return map<std::uint64_t>([](std::uint64_t pair) { return (pair >> 32) + (pair & 0xffff); },
                            sums);
}

// Words 0, 0, 1, 1 of each half, counted from word Low in the lower half and High in the upper.
template <int Low, int High, int Step, class V>
AVX2CUDA_DEVICE V doubled_words(V a) {
  if constexpr (V::kBits == 128) {
    return permute<Low, Low, Low + Step, Low + Step>(a);
  } else {
    return permute<Low, Low, Low + Step, Low + Step, 4 + High, 4 + High, 4 + High + Step,
                   4 + High + Step>(a);
  }
}

// Distances between one word of b and eight windows on a, each a byte further on.
template <int Imm, class V>
AVX2CUDA_DEVICE V sliding_byte_distances(V a, V b) {
  constexpr int kLow = Imm >> 2 & 1;
  constexpr int kHigh = Imm >> 5 & 1;
  return map_words_indexed(
      [](int k, Word low, Word high, Word block) {
        const unsigned first = k % 2 * 2;
        return packed::sum_of_byte_distances(packed::bytes_from(low, high, first), block) |
               packed::sum_of_byte_distances(packed::bytes_from(low, high, first + 1), block) << 16;
      },
      doubled_words<kLow, kHigh, 1>(a), doubled_words<kLow + 1, kHigh + 1, 1>(a),
      doubled_words < Imm & 3, (Imm >> 3 & 3), 0 > (b));
}

}  // namespace detail

// NAME is `operation` of packed.h, for elements of type T.
#define AVX2CUDA_PACKED(name, operation, T) \
  AVX2CUDA_WORDWISE(name, detail::packed::operation<std::T>(x, y))

AVX2CUDA_PACKED(add_epi8, add, int8_t)
AVX2CUDA_PACKED(add_epi16, add, int16_t)
AVX2CUDA_WORDWISE(add_epi32, x + y)
AVX2CUDA_ELEMENTWISE(add_epi64, std::uint64_t, x + y)
AVX2CUDA_PACKED(sub_epi8, sub, int8_t)
AVX2CUDA_PACKED(sub_epi16, sub, int16_t)
AVX2CUDA_WORDWISE(sub_epi32, x - y)
AVX2CUDA_ELEMENTWISE(sub_epi64, std::uint64_t, x - y)

AVX2CUDA_PACKED(adds_epi8, add_saturated, int8_t)
AVX2CUDA_PACKED(adds_epi16, add_saturated, int16_t)
AVX2CUDA_PACKED(adds_epu8, add_saturated, uint8_t)
AVX2CUDA_PACKED(adds_epu16, add_saturated, uint16_t)
AVX2CUDA_PACKED(subs_epi8, sub_saturated, int8_t)
AVX2CUDA_PACKED(subs_epi16, sub_saturated, int16_t)
AVX2CUDA_PACKED(subs_epu8, sub_saturated, uint8_t)
AVX2CUDA_PACKED(subs_epu16, sub_saturated, uint16_t)
AVX2CUDA_PACKED(avg_epu8, average, uint8_t)
AVX2CUDA_PACKED(avg_epu16, average, uint16_t)

AVX2CUDA_PACKED(min_epi8, min, int8_t)
AVX2CUDA_PACKED(min_epi16, min, int16_t)
AVX2CUDA_PACKED(min_epi32, min, int32_t)
AVX2CUDA_PACKED(min_epu8, min, uint8_t)
AVX2CUDA_PACKED(min_epu16, min, uint16_t)
AVX2CUDA_PACKED(min_epu32, min, uint32_t)
AVX2CUDA_PACKED(max_epi8, max, int8_t)
AVX2CUDA_PACKED(max_epi16, max, int16_t)
AVX2CUDA_PACKED(max_epi32, max, int32_t)
AVX2CUDA_PACKED(max_epu8, max, uint8_t)
AVX2CUDA_PACKED(max_epu16, max, uint16_t)
AVX2CUDA_PACKED(max_epu32, max, uint32_t)

AVX2CUDA_INTEGER(abs_epi8, A, detail::absolute_values<std::int8_t>(a))
AVX2CUDA_INTEGER(abs_epi16, A, detail::absolute_values<std::int16_t>(a))
AVX2CUDA_INTEGER(abs_epi32, A, detail::absolute_values<std::int32_t>(a))
AVX2CUDA_PACKED(sign_epi8, apply_sign, int8_t)
AVX2CUDA_PACKED(sign_epi16, apply_sign, int16_t)
AVX2CUDA_PACKED(sign_epi32, apply_sign, int32_t)

AVX2CUDA_WORDWISE(mullo_epi16, detail::packed::multiply_low(x, y))
AVX2CUDA_PACKED(mulhi_epi16, multiply_high, int16_t)
AVX2CUDA_PACKED(mulhi_epu16, multiply_high, uint16_t)
AVX2CUDA_WORDWISE(mulhrs_epi16, detail::packed::multiply_fractions(x, y))
AVX2CUDA_WORDWISE(mullo_epi32, x* y)
AVX2CUDA_ELEMENTWISE(mul_epi32, std::int64_t, std::int64_t{std::int32_t(x)} * std::int32_t(y))
AVX2CUDA_ELEMENTWISE(mul_epu32, std::uint64_t, std::uint64_t{Word(x)} * Word(y))
AVX2CUDA_WORDWISE(madd_epi16, detail::packed::multiply_add_shorts(x, y))
AVX2CUDA_WORDWISE(maddubs_epi16, detail::packed::multiply_add_bytes(x, y))

#define AVX2CUDA_HORIZONTAL(name, combine, operation, T)                                         \
  AVX2CUDA_INTEGER(                                                                              \
      name, A_B,                                                                                 \
      detail::combine([](Word x, Word y) { return detail::packed::operation<std::T>(x, y); }, a, \
                      b))

AVX2CUDA_HORIZONTAL(hadd_epi16, combine_neighbouring_shorts, add, int16_t)
AVX2CUDA_HORIZONTAL(hsub_epi16, combine_neighbouring_shorts, sub, int16_t)
AVX2CUDA_HORIZONTAL(hadds_epi16, combine_neighbouring_shorts, add_saturated, int16_t)
AVX2CUDA_HORIZONTAL(hsubs_epi16, combine_neighbouring_shorts, sub_saturated, int16_t)
AVX2CUDA_HORIZONTAL(hadd_epi32, combine_neighbours, add, int32_t)
AVX2CUDA_HORIZONTAL(hsub_epi32, combine_neighbours, sub, int32_t)

#undef AVX2CUDA_HORIZONTAL
#undef AVX2CUDA_PACKED

AVX2CUDA_INTEGER(sad_epu8, A_B, detail::sums_of_byte_distances(a, b))
AVX2CUDA_INTEGER_IMM(mpsadbw_epu8, A_B, detail::sliding_byte_distances<Imm>(a, b))

// With its index below it, the least short is the least word, and the lowest index wins a tie.
template <class G>
AVX2CUDA_DEVICE m128i<G> mm_minpos_epu16(m128i<G> a) {
  const auto least = [](Word x, Word y) { return x < y ? x : y; };
  const auto keyed = [&](Word k, Word x) {
    return least(x << 16 | 2 * k, (x & 0xffff0000) | (2 * k + 1));
  };
  const Word key = reduce_words(least, ~Word{0}, map_words_indexed(keyed, a));
  return from_elements<m128i<G>, Word>(key >> 16 | key << 16);
}

// Multiplies unsigned bytes and saturates at 255. Neither x86 nor CUDA has this.
inline namespace AVX2CUDA_BACKEND {
AVX2CUDA_DEVICE Word muls_u8x4(Word a, Word b) {
  const auto product = [&](Word byte) {
    return static_cast<int>(detail::packed::dot<false, false>(a & byte, b));
  };
  return detail::packed::pack_unsigned_bytes(product(0xff), product(0xff00), product(0xff0000),
                                             product(0xff000000));
}
}  // namespace AVX2CUDA_BACKEND

AVX2CUDA_WORDWISE(muls_epu8, muls_u8x4(x, y))

}  // namespace avx2cuda
