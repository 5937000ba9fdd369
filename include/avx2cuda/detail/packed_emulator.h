// The GPU's SIMD-in-word instructions in plain C++, which doubles as their specification.
// A word holds four, two or one element of type T, the first in its low bits.
#pragma once

#include <avx2cuda/detail/bits.h>

#include <cstdint>
#include <limits>
#include <type_traits>

namespace avx2cuda::detail {
inline namespace AVX2CUDA_BACKEND {
namespace packed {

using Wide = std::int64_t;  // Holds any element, sum or difference exactly.

template <class T>
inline Wide element(Word word, unsigned index) {
  return static_cast<T>(word >> (8 * sizeof(T) * index));
}

template <class T>
inline Wide saturate(Wide value) {
  constexpr Wide kLowest = std::numeric_limits<T>::min();
  constexpr Wide kHighest = std::numeric_limits<T>::max();
  return value < kLowest ? kLowest : value > kHighest ? kHighest : value;
}

// The low bits of `value`, as element `index` of a word.
template <class T>
inline Word place(Wide value, unsigned index) {
  return Word{static_cast<std::make_unsigned_t<T>>(value)} << (8 * sizeof(T) * index);
}

template <class T>
inline Word each(Word a, Word b, Wide (*operation)(Wide, Wide)) {
  Word result = 0;
  for (unsigned i = 0; i < 4 / sizeof(T); ++i) {
    result |= place<T>(operation(element<T>(a, i), element<T>(b, i)), i);
  }
  return result;
}

// Each of the four low nibbles of `selectors` picks one of the eight bytes. If its top bit is set,
// the byte is filled with its sign.
inline Word permute_bytes_or_signs(Word low, Word high, Word selectors) {
  Word result = 0;
  for (unsigned i = 0; i < 4; ++i, selectors >>= 4) {
    const Wide byte = element<std::int8_t>((selectors & 4) != 0 ? high : low, selectors & 3);
    result |= place<std::int8_t>((selectors & 8) != 0 ? byte >> 7 : byte, i);
  }
  return result;
}

inline Word permute_bytes(Word low, Word high, Word selectors) {
  return permute_bytes_or_signs(low, high, selectors & 0x7777);
}

template <class T>
inline Word add(Word a, Word b) {
  return each<T>(a, b, [](Wide x, Wide y) { return x + y; });
}

template <class T>
inline Word sub(Word a, Word b) {
  return each<T>(a, b, [](Wide x, Wide y) { return x - y; });
}

template <class T>
inline Word add_saturated(Word a, Word b) {
  return each<T>(a, b, [](Wide x, Wide y) { return saturate<T>(x + y); });
}

template <class T>
inline Word sub_saturated(Word a, Word b) {
  return each<T>(a, b, [](Wide x, Wide y) { return saturate<T>(x - y); });
}

template <class T>
inline Word average(Word a, Word b) {
  return each<T>(a, b, [](Wide x, Wide y) { return (x + y + 1) / 2; });
}

template <class T>
inline Word min(Word a, Word b) {
  return each<T>(a, b, [](Wide x, Wide y) { return x < y ? x : y; });
}

template <class T>
inline Word max(Word a, Word b) {
  return each<T>(a, b, [](Wide x, Wide y) { return x > y ? x : y; });
}

// The most negative value stays as it is.
template <class T>
inline Word abs(Word a) {
  return each<T>(a, 0, [](Wide x, Wide) { return x < 0 ? -x : x; });
}

template <class T>
inline Word equal(Word a, Word b) {
  return each<T>(a, b, [](Wide x, Wide y) { return Wide{x == y ? -1 : 0}; });
}

template <class T>
inline Word greater(Word a, Word b) {
  return each<T>(a, b, [](Wide x, Wide y) { return Wide{x > y ? -1 : 0}; });
}

inline Word byte_distances(Word a, Word b) {
  return each<std::uint8_t>(a, b, [](Wide x, Wide y) { return x < y ? y - x : x - y; });
}

inline Word sum_of_byte_distances(Word a, Word b, Word sum = 0) {
  for (unsigned i = 0; i < 4; ++i) sum += element<std::uint8_t>(byte_distances(a, b), i);
  return sum;
}

template <bool Signed>
using Byte = std::conditional_t<Signed, std::int8_t, std::uint8_t>;

// `sum` plus the dot product of the bytes.
template <bool SignedA, bool SignedB>
inline Word dot(Word a, Word b, Word sum = 0) {
  for (unsigned i = 0; i < 4; ++i)
    sum += element<Byte<SignedA>>(a, i) * element<Byte<SignedB>>(b, i);
  return sum;
}

// The same for the signed shorts of `a` and the two low bytes of `b`,
template <bool Signed>
inline Word dot_shorts(Word a, Word b, Word sum = 0) {
  for (unsigned i = 0; i < 2; ++i) sum += element<std::int16_t>(a, i) * element<Byte<Signed>>(b, i);
  return sum;
}

// or its two high bytes, signed.
inline Word dot_shorts_high(Word a, Word b) {
  return static_cast<Word>(element<std::int16_t>(a, 0) * element<std::int8_t>(b, 2) +
                           element<std::int16_t>(a, 1) * element<std::int8_t>(b, 3));
}

// Signed shorts, brought between 0 and `most`.
inline Word clamp_shorts(Word a, Word most) {
  return packed::max<std::int16_t>(packed::min<std::int16_t>(a, most), 0);
}

// The packs saturate.
template <class T>
inline Word pack_shorts(int low, int high) {
  return place<T>(saturate<T>(low), 0) | place<T>(saturate<T>(high), 1);
}

inline Word pack_unsigned_bytes(int b0, int b1, int b2, int b3) {
  using T = std::uint8_t;
  return place<T>(saturate<T>(b0), 0) | place<T>(saturate<T>(b1), 1) |
         place<T>(saturate<T>(b2), 2) | place<T>(saturate<T>(b3), 3);
}

// The upper 64 bits of the product.
inline std::uint64_t multiply_high_64(std::uint64_t a, std::uint64_t b) {
  return static_cast<std::uint64_t>(static_cast<__uint128_t>(a) * b >> 64);
}

}  // namespace packed
}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda::detail
