// Operations on the bytes or shorts in a word, built from the GPU's SIMD-in-word instructions.
#pragma once

#include <avx2cuda/detail/bits.h>

#if AVX2CUDA_GPU
#include <avx2cuda/detail/packed_gpu.cuh>
#else
#include <avx2cuda/detail/packed_emulator.h>
#endif

namespace avx2cuda::detail {
inline namespace AVX2CUDA_BACKEND {
namespace packed {

// Selectors that take the low, or the high, short of each of two words.
inline constexpr Word kLowShorts = 0x5410;
inline constexpr Word kHighShorts = 0x7632;

// Four bytes of two words, from byte `first` on.
AVX2CUDA_DEVICE Word bytes_from(Word low, Word high, unsigned first) {
  return permute_bytes(low, high, 0x3210 + 0x1111 * first);
}

// Each element filled with its sign.
template <class T>
AVX2CUDA_DEVICE Word signs(Word a) {
  return permute_bytes_or_signs(a, 0, sizeof(T) == 1 ? 0xba98 : sizeof(T) == 2 ? 0xbb99 : 0xbbbb);
}

AVX2CUDA_DEVICE Word select_bits(Word mask, Word if_set, Word if_clear) {
  return (if_set & mask) | (if_clear & ~mask);
}

// `a` negated, cleared or kept, by the sign of `b`.
template <class T>
AVX2CUDA_DEVICE Word apply_sign(Word a, Word b) {
  const Word negative = signs<T>(b);
  return packed::sub<T>(a ^ negative, negative) & ~packed::equal<T>(b, 0);
}

// The whole product of the shorts of type T in place `Index`.
template <class T, int Index>
AVX2CUDA_DEVICE Word product(Word a, Word b) {
  return static_cast<Word>(static_cast<T>(a >> 16 * Index)) *
         static_cast<Word>(static_cast<T>(b >> 16 * Index));
}

AVX2CUDA_DEVICE Word multiply_low(Word a, Word b) {
  return permute_bytes(a * b, product<std::uint16_t, 1>(a, b), kLowShorts);
}

template <class T>
AVX2CUDA_DEVICE Word multiply_high(Word a, Word b) {
  return permute_bytes(product<T, 0>(a, b), product<T, 1>(a, b), kHighShorts);
}

// The sum of two products of signed shorts. The GPU multiplies shorts by bytes only.
AVX2CUDA_DEVICE Word multiply_add_shorts(Word a, Word b) {
  const Word low_then_high = permute_bytes(b, 0, 0x3120);
  return dot_shorts<false>(a, low_then_high, dot_shorts_high(a, low_then_high) << 8);
}

// The product of two Q15 numbers, rounded.
AVX2CUDA_DEVICE Word multiply_fractions(Word a, Word b) {
  return permute_bytes(2 * product<std::int16_t, 0>(a, b) + 0x8000,
                       2 * product<std::int16_t, 1>(a, b) + 0x8000, kHighShorts);
}

// Unsigned times signed bytes, summed in pairs with saturation.
AVX2CUDA_DEVICE Word multiply_add_bytes(Word a, Word b) {
  return pack_shorts<std::int16_t>(static_cast<int>(dot<false, true>(a & 0x0000ffff, b)),
                                   static_cast<int>(dot<false, true>(a & 0xffff0000, b)));
}

// Four signed shorts as four bytes of type T, with saturation.
template <class T>
AVX2CUDA_DEVICE Word pack_bytes(Word low, Word high) {
  const auto clamp = [](Word x) {
    if (std::is_unsigned_v<T>) return clamp_shorts(x, 0x00ff00ff);
    return packed::min<std::int16_t>(packed::max<std::int16_t>(x, 0xff80ff80), 0x007f007f);
  };
  return permute_bytes(clamp(low), clamp(high), 0x6420);
}

// The shifts accept any count, as x86's do.
template <class T>
AVX2CUDA_DEVICE Word shift_left(Word a, unsigned count) {
  if (count >= 8 * sizeof(T)) return 0;
  return sizeof(T) == 4 ? a << count : (a & (0xffffU >> count) * 0x10001) << count;
}

template <class T>
AVX2CUDA_DEVICE Word shift_right(Word a, unsigned count) {
  constexpr unsigned kWidth = 8 * sizeof(T);
  if constexpr (std::is_signed_v<T>) {
    const unsigned clamped = count < kWidth ? count : kWidth - 1;
    const auto top = static_cast<Word>(static_cast<std::int32_t>(a) >> clamped);
    if constexpr (sizeof(T) == 4) return top;
    return permute_bytes(static_cast<Word>(static_cast<T>(a) >> clamped), top, 0x7610);
  } else {
    if (count >= kWidth) return 0;
    return sizeof(T) == 4 ? a >> count : a >> count & (0xffffU >> count) * 0x10001;
  }
}

// Each byte of `indices` picks one of sixteen bytes by its low bits, or zero by its top bit.
// Indices are mostly constants, and nvcc folds arithmetic on them but no byte permutation.
AVX2CUDA_DEVICE Word look_up_bytes(Word indices, Word w0, Word w1, Word w2, Word w3) {
  const Word low_bits = indices & 0x0f0f0f0f;
  const Word pairs = low_bits | low_bits >> 4;
  const Word nibbles = select_bits(0xff, pairs, pairs >> 8);
  const Word found = permute_bytes(permute_bytes(w0, w1, nibbles), permute_bytes(w2, w3, nibbles),
                                   0x3210 | (nibbles >> 1 & 0x4444));
  return found & ~((indices >> 7 & 0x01010101) * 0xff);
}

}  // namespace packed
}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda::detail
