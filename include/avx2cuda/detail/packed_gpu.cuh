// The GPU's SIMD-in-word instructions. packed_emulator.h says what each one computes.
#pragma once

#include <avx2cuda/detail/bits.h>

#include <cstdint>
#include <type_traits>

namespace avx2cuda::detail {
inline namespace AVX2CUDA_BACKEND {
namespace packed {

// Of the results for four bytes, two shorts and one int, the one for T. The rest is dead code.
template <class T>
AVX2CUDA_DEVICE Word by_size(Word bytes, Word shorts, Word whole = 0) {
  return sizeof(T) == 1 ? bytes : sizeof(T) == 2 ? shorts : whole;
}

AVX2CUDA_DEVICE Word permute_bytes(Word low, Word high, Word selectors) {
  return __byte_perm(low, high, selectors);
}

// __byte_perm hides the selectors' top bit, which makes the instruction repeat a byte's sign.
AVX2CUDA_DEVICE Word permute_bytes_or_signs(Word low, Word high, Word selectors) {
  Word result;
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(selectors));
  return result;
}

template <class T>
AVX2CUDA_DEVICE Word add(Word a, Word b) {
  return by_size<T>(__vadd4(a, b), __vadd2(a, b), a + b);
}

template <class T>
AVX2CUDA_DEVICE Word sub(Word a, Word b) {
  return by_size<T>(__vsub4(a, b), __vsub2(a, b), a - b);
}

template <class T>
AVX2CUDA_DEVICE Word add_saturated(Word a, Word b) {
  static_assert(sizeof(T) < 4);
  return std::is_signed_v<T> ? by_size<T>(__vaddss4(a, b), __vaddss2(a, b))
                             : by_size<T>(__vaddus4(a, b), __vaddus2(a, b));
}

template <class T>
AVX2CUDA_DEVICE Word sub_saturated(Word a, Word b) {
  static_assert(sizeof(T) < 4);
  return std::is_signed_v<T> ? by_size<T>(__vsubss4(a, b), __vsubss2(a, b))
                             : by_size<T>(__vsubus4(a, b), __vsubus2(a, b));
}

template <class T>
AVX2CUDA_DEVICE Word average(Word a, Word b) {
  static_assert(sizeof(T) < 4 && std::is_unsigned_v<T>);
  return by_size<T>(__vavgu4(a, b), __vavgu2(a, b));
}

template <class T>
AVX2CUDA_DEVICE Word min(Word a, Word b) {
  return std::is_signed_v<T> ? by_size<T>(__vmins4(a, b), __vmins2(a, b), ::min(int(a), int(b)))
                             : by_size<T>(__vminu4(a, b), __vminu2(a, b), ::min(a, b));
}

template <class T>
AVX2CUDA_DEVICE Word max(Word a, Word b) {
  return std::is_signed_v<T> ? by_size<T>(__vmaxs4(a, b), __vmaxs2(a, b), ::max(int(a), int(b)))
                             : by_size<T>(__vmaxu4(a, b), __vmaxu2(a, b), ::max(a, b));
}

template <class T>
AVX2CUDA_DEVICE Word abs(Word a) {
  return by_size<T>(__vabs4(a), __vabs2(a), int(a) < 0 ? 0U - a : a);
}

template <class T>
AVX2CUDA_DEVICE Word equal(Word a, Word b) {
  return by_size<T>(__vcmpeq4(a, b), __vcmpeq2(a, b), a == b ? ~0U : 0U);
}

template <class T>
AVX2CUDA_DEVICE Word greater(Word a, Word b) {
  return std::is_signed_v<T>
             ? by_size<T>(__vcmpgts4(a, b), __vcmpgts2(a, b), int(a) > int(b) ? ~0U : 0U)
             : by_size<T>(__vcmpgtu4(a, b), __vcmpgtu2(a, b), a > b ? ~0U : 0U);
}

AVX2CUDA_DEVICE Word byte_distances(Word a, Word b) { return __vabsdiffu4(a, b); }

// nvcc does not fold an addition into any of these three.
AVX2CUDA_DEVICE Word sum_of_byte_distances(Word a, Word b, Word sum = 0) {
  asm("vabsdiff4.u32.u32.u32.add %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
}

#define AVX2CUDA_DOT(instruction) asm(instruction " %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b))

template <bool SignedA, bool SignedB>
AVX2CUDA_DEVICE Word dot(Word a, Word b, Word sum = 0) {
  if constexpr (SignedA && SignedB) AVX2CUDA_DOT("dp4a.s32.s32");
  if constexpr (SignedA && !SignedB) AVX2CUDA_DOT("dp4a.s32.u32");
  if constexpr (!SignedA && SignedB) AVX2CUDA_DOT("dp4a.u32.s32");
  if constexpr (!SignedA && !SignedB) AVX2CUDA_DOT("dp4a.u32.u32");
  return sum;
}

template <bool Signed>
AVX2CUDA_DEVICE Word dot_shorts(Word a, Word b, Word sum = 0) {
  if constexpr (Signed) AVX2CUDA_DOT("dp2a.lo.s32.s32");
  if constexpr (!Signed) AVX2CUDA_DOT("dp2a.lo.s32.u32");
  return sum;
}

#undef AVX2CUDA_DOT

AVX2CUDA_DEVICE Word dot_shorts_high(Word a, Word b) { return __dp2a_hi(int(a), int(b), 0); }

AVX2CUDA_DEVICE Word clamp_shorts(Word a, Word most) { return __vimin_s16x2_relu(a, most); }

template <class T>
AVX2CUDA_DEVICE Word pack_shorts(int low, int high) {
  static_assert(sizeof(T) == 2);
  Word result;
  if constexpr (std::is_signed_v<T>) {
    asm("cvt.pack.sat.s16.s32 %0, %1, %2;" : "=r"(result) : "r"(high), "r"(low));
  } else {
    asm("cvt.pack.sat.u16.s32 %0, %1, %2;" : "=r"(result) : "r"(high), "r"(low));
  }
  return result;
}

AVX2CUDA_DEVICE Word pack_unsigned_bytes(int b0, int b1, int b2, int b3) {
  Word upper;
  Word result;
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, 0;" : "=r"(upper) : "r"(b3), "r"(b2));
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(b1), "r"(b0), "r"(upper));
  return result;
}

AVX2CUDA_DEVICE std::uint64_t multiply_high_64(std::uint64_t a, std::uint64_t b) {
  return __umul64hi(a, b);
}

}  // namespace packed
}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda::detail
