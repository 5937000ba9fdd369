// Bit operations on one unsigned integer of 8 to 64 bits: the compilers' `__builtin_` forms.
#pragma once

#include <avx2cuda/config.h>

#include <cstdint>
#include <type_traits>

namespace avx2cuda {
inline namespace AVX2CUDA_BACKEND {
namespace bits {
namespace detail {

template <class T>
struct Width {
  static_assert(std::is_unsigned_v<T>, "bit operations take an unsigned integer");
  static constexpr int value = 8 * sizeof(T);
};

}  // namespace detail

template <class T>
AVX2CUDA_DEVICE int popcount(T x) {
#if AVX2CUDA_GPU
  return detail::Width<T>::value == 64 ? __popcll(x) : __popc(static_cast<std::uint32_t>(x));
#else
  int count = 0;
  for (int bit = 0; bit < detail::Width<T>::value; ++bit) count += (x >> bit) & 1;
  return count;
#endif
}

// Leading zeros; the width for zero.
template <class T>
AVX2CUDA_DEVICE int clz(T x) {
  constexpr int kWidth = detail::Width<T>::value;
#if AVX2CUDA_GPU
  return kWidth == 64 ? __clzll(static_cast<long long>(x))
                      : __clz(static_cast<int>(x)) - (32 - kWidth);
#else
  int count = kWidth;
  for (; x != 0; x >>= 1) --count;
  return count;
#endif
}

template <class T>
AVX2CUDA_DEVICE T bitreverse(T x) {
  constexpr int kWidth = detail::Width<T>::value;
#if AVX2CUDA_GPU
  if constexpr (kWidth == 64) {
    return __brevll(x);
  } else {
    return static_cast<T>(__brev(x) >> (32 - kWidth));
  }
#else
  T reversed = 0;
  for (int bit = 0; bit < kWidth; ++bit) reversed = static_cast<T>(reversed << 1 | (x >> bit & 1));
  return reversed;
#endif
}

// Trailing zeros; the width for zero.
template <class T>
AVX2CUDA_DEVICE int ctz(T x) {
  return clz(bitreverse(x));
}

// One more than the place of the lowest set bit; 0 for zero.
template <class T>
AVX2CUDA_DEVICE int ffs(T x) {
  return x == 0 ? 0 : ctz(x) + 1;
}

template <class T>
AVX2CUDA_DEVICE int parity(T x) {
  return popcount(x) & 1;
}

template <class T>
AVX2CUDA_DEVICE T bswap(T x) {
  constexpr int kWidth = detail::Width<T>::value;
  if constexpr (kWidth == 64) {
    return T{bswap(static_cast<std::uint32_t>(x))} << 32 |
           bswap(static_cast<std::uint32_t>(x >> 32));
  } else {
    const std::uint32_t word = x;
#if AVX2CUDA_GPU
    const std::uint32_t swapped = __byte_perm(word, 0, 0x0123);
#else
    const std::uint32_t swapped =
        word << 24 | (word & 0xff00) << 8 | (word >> 8 & 0xff00) | word >> 24;
#endif
    return static_cast<T>(swapped >> (32 - kWidth));
  }
}

// Rotations take the count modulo the width.
template <class T>
AVX2CUDA_DEVICE T rotl(T x, unsigned count) {
  constexpr unsigned kMask = detail::Width<T>::value - 1;
  return static_cast<T>(x << (count & kMask) | x >> ((0U - count) & kMask));
}

template <class T>
AVX2CUDA_DEVICE T rotr(T x, unsigned count) {
  return rotl(x, 0U - count);
}

}  // namespace bits
}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda
