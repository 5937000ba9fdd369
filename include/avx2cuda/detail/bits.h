// Bit-level helpers shared by every layer.
#pragma once

#include <avx2cuda/config.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace avx2cuda {

// The unit in which vectors are held and exchanged.
using Word = std::uint32_t;

namespace detail {

template <std::size_t Bytes>
using UnsignedOfSize = std::conditional_t<
    Bytes == 1, std::uint8_t,
    std::conditional_t<Bytes == 2, std::uint16_t,
                       std::conditional_t<Bytes == 4, std::uint32_t, std::uint64_t>>>;

template <class T>
using BitsOf = UnsignedOfSize<sizeof(T)>;

// Keeps a parameter out of template argument deduction.
template <class T>
using Exactly = std::enable_if_t<true, T>;

template <class To, class From>
AVX2CUDA_HOST_DEVICE To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

template <class T>
AVX2CUDA_HOST_DEVICE BitsOf<T> to_bits(T value) {
  return detail::bit_cast<BitsOf<T>>(value);
}

// The T in the low bits of `bits`.
template <class T>
AVX2CUDA_HOST_DEVICE T from_bits(std::uint64_t bits) {
  return detail::bit_cast<T>(static_cast<BitsOf<T>>(bits));
}

AVX2CUDA_HOST_DEVICE std::uint64_t join_words(Word low, Word high) {
  return std::uint64_t{high} << 32 | low;
}

// Selects between values. `c ? a[0] : a[1]` selects an address, which costs the array its
// registers.
AVX2CUDA_HOST_DEVICE Word choose(bool condition, Word if_true, Word if_false) {
  return condition ? if_true : if_false;
}

// words[index % Count], without indexing at run time.
template <int Count>
AVX2CUDA_HOST_DEVICE Word word_at(const Word* words, unsigned index) {
  if constexpr (Count == 1) {
    return words[0];
  } else {
    return choose((index & Count / 2) != 0, word_at<Count / 2>(words + Count / 2, index),
                  word_at<Count / 2>(words, index));
  }
}

}  // namespace detail
}  // namespace avx2cuda
