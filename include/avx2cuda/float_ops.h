// Scalar float and double operations with x86's results, whatever flags nvcc is given.
// G::math says how far that goes: see Math.
#pragma once

#include <avx2cuda/group.h>

namespace avx2cuda {
namespace detail {

template <class T>
inline constexpr BitsOf<T> kSignBit = BitsOf<T>{1} << (8 * sizeof(T) - 1);
template <class T>
inline constexpr BitsOf<T> kQuietBit = BitsOf<T>{1} << (sizeof(T) == 4 ? 22 : 51);

template <class T>
AVX2CUDA_DEVICE bool is_nan(T x) {
  return machine::unordered(x, x) != 0;
}

// x86 returns the first operand that is a NaN, quieted, or else a NaN with the sign set.
template <class T>
AVX2CUDA_DEVICE BitsOf<T> x86_nan() {
  return ~(kQuietBit<T> - 1);
}

template <class T, class... Rest>
AVX2CUDA_DEVICE BitsOf<T> x86_nan(T first, Rest... rest) {
  return is_nan(first) ? to_bits(first) | kQuietBit<T> : x86_nan<T>(rest...);
}

template <class G, class T, class... Operands>
AVX2CUDA_DEVICE T with_x86_nan(T result, [[maybe_unused]] Operands... operands) {
  if constexpr (G::math == Math::Strict) {
    return from_bits<T>(is_nan(result) ? x86_nan<T>(operands...) : to_bits(result));
  } else {
    return result;
  }
}

// Bitwise, because nvcc turns `a < b ? a : b` into a minimum, which treats NaN and -0 differently.
template <class T>
AVX2CUDA_DEVICE T select_bits(Word mask, T if_set, T if_clear) {
  const auto wide = static_cast<BitsOf<T>>(join_words(mask, mask));
  return from_bits<T>((to_bits(if_set) & wide) | (to_bits(if_clear) & ~wide));
}

// (x & keep) ^ flip on the word that holds the sign. As arithmetic it would lose a NaN's payload.
template <class T>
AVX2CUDA_DEVICE T change_sign(T x, Word keep, Word flip) {
  constexpr int kShift = 8 * sizeof(T) - 32;
  const BitsOf<T> bits = to_bits(x);
  const auto top = static_cast<Word>(bits >> kShift);
  return from_bits<T>(bits ^ BitsOf<T>{top ^ (machine::opaque(top) & keep) ^ flip} << kShift);
}

// x86 gives the most negative integer for a NaN and on overflow, where the GPU clamps.
template <class Int, class T>
AVX2CUDA_DEVICE Int below_limit(T x, T limit, Int converted) {
  return machine::less(x, limit) != 0 ? converted : static_cast<Int>(kSignBit<Int>);
}

}  // namespace detail

namespace fp {

// The values of x86's rounding control.
inline constexpr int kNearest = 0;
inline constexpr int kDown = 1;
inline constexpr int kUp = 2;
inline constexpr int kToZero = 3;

template <class G, class T>
AVX2CUDA_DEVICE T add(T a, T b) {
  if constexpr (G::math == Math::Fast)
    return a + b;
  else
    return detail::with_x86_nan<G>(detail::machine::add(a, b), a, b);
}

template <class G, class T>
AVX2CUDA_DEVICE T sub(T a, T b) {
  if constexpr (G::math == Math::Fast)
    return a - b;
  else
    return detail::with_x86_nan<G>(detail::machine::sub(a, b), a, b);
}

template <class G, class T>
AVX2CUDA_DEVICE T mul(T a, T b) {
  if constexpr (G::math == Math::Fast)
    return a * b;
  else
    return detail::with_x86_nan<G>(detail::machine::mul(a, b), a, b);
}

template <class G, class T>
AVX2CUDA_DEVICE T div(T a, T b) {
  if constexpr (G::math == Math::Fast && sizeof(T) == 4)
    return detail::machine::approximate_div(a, b);
  else
    return detail::with_x86_nan<G>(detail::machine::div(a, b), a, b);
}

template <class G, class T>
AVX2CUDA_DEVICE T sqrt(T a) {
  if constexpr (G::math == Math::Fast && sizeof(T) == 4)
    return detail::machine::approximate_sqrt(a);
  else
    return detail::with_x86_nan<G>(detail::machine::sqrt(a), a);
}

// a * b + c, rounded once. Negating a term here does not change the sign of a NaN.
template <class G, bool NegateProduct = false, bool NegateAddend = false, class T>
AVX2CUDA_DEVICE T fma(T a, T b, T c) {
  const T result = detail::machine::fma(NegateProduct ? detail::machine::neg(a) : a, b,
                                        NegateAddend ? detail::machine::neg(c) : c);
  return detail::with_x86_nan<G>(result, a, b, c);
}

// The operations from here to abs are the same in every mode, so G may be left out.
template <class G = void, class T>
AVX2CUDA_DEVICE bool less(T a, T b) {
  return detail::machine::less(a, b) != 0;
}

template <class G = void, class T>
AVX2CUDA_DEVICE bool less_equal(T a, T b) {
  return detail::machine::less_equal(a, b) != 0;
}

// After a test for equality with zero, ptxas takes the bits of the operand to be zero, sign and
// all.
template <class G = void, class T>
AVX2CUDA_DEVICE bool equal(T a, T b) {
  return (detail::machine::less_equal(a, b) & detail::machine::less_equal(b, a)) != 0;
}

template <class G = void, class T>
AVX2CUDA_DEVICE bool unordered(T a, T b) {
  return detail::machine::unordered(a, b) != 0;
}

// a < b ? a : b, so b if either is a NaN or both are zero.
template <class G = void, class T>
AVX2CUDA_DEVICE T min(T a, T b) {
  return detail::select_bits(detail::machine::less(a, b), a, b);
}

// a > b ? a : b.
template <class G = void, class T>
AVX2CUDA_DEVICE T max(T a, T b) {
  return detail::select_bits(detail::machine::less(b, a), a, b);
}

template <class G = void, class T>
AVX2CUDA_DEVICE T negate(T a) {
  return detail::change_sign(a, ~0U, 0x80000000);
}

template <class G = void, class T>
AVX2CUDA_DEVICE T abs(T a) {
  return detail::change_sign(a, 0x7fffffff, 0);
}

// To float or double, from either or from any integer.
template <class To, class G, class From>
AVX2CUDA_DEVICE To convert(From x) {
  if constexpr (std::is_integral_v<From> || std::is_same_v<To, From>) {
    return static_cast<To>(x);
  } else {
    if constexpr (G::math == Math::Strict) {
      if (detail::is_nan(x)) {
        // The sign and the top of the payload survive.
        const std::uint64_t bits = detail::to_bits(x);
        return detail::from_bits<To>(
            sizeof(To) == 8 ? bits >> 31 << 63 | 0x7ff8000000000000 | (bits & 0x7fffff) << 29
                            : bits >> 63 << 31 | 0x7fc00000 | (bits >> 29 & 0x7fffff));
      }
    }
    return detail::machine::other_precision(x);
  }
}

// To a signed integer of 32 or 64 bits. A NaN or a value out of range gives the most negative one.
template <class Int, class G = void, class T>
AVX2CUDA_DEVICE Int truncate(T x) {
  static_assert(std::is_signed_v<Int> && sizeof(Int) >= 4);
  if constexpr (sizeof(Int) == 4)
    return detail::below_limit<Int, T>(x, 0x1p31, detail::machine::truncate_int32(x));
  else
    return detail::below_limit<Int, T>(x, 0x1p63, detail::machine::truncate_int64(x));
}

// The same, to the nearest integer with ties to even.
template <class Int, class G = void, class T>
AVX2CUDA_DEVICE Int nearest_integer(T x) {
  static_assert(std::is_signed_v<Int> && sizeof(Int) >= 4);
  constexpr T kLimit32 = sizeof(T) == 4 ? 0x1p31 : 0x1p31 - 0.5;
  if constexpr (sizeof(Int) == 4)
    return detail::below_limit<Int, T>(x, kLimit32, detail::machine::nearest_int32(x));
  else
    return detail::below_limit<Int, T>(x, 0x1p63, detail::machine::nearest_int64(x));
}

// To a whole number, in the direction kNearest, kDown, kUp or kToZero.
template <int Mode, class G, class T>
AVX2CUDA_DEVICE T round(T x) {
  static_assert(Mode >= kNearest && Mode <= kToZero);
  if constexpr (Mode == kNearest)
    return detail::with_x86_nan<G>(detail::machine::round_nearest(x), x);
  else if constexpr (Mode == kDown)
    return detail::with_x86_nan<G>(detail::machine::round_down(x), x);
  else if constexpr (Mode == kUp)
    return detail::with_x86_nan<G>(detail::machine::round_up(x), x);
  else
    return detail::with_x86_nan<G>(detail::machine::round_to_zero(x), x);
}

// Half precision, as bit patterns. A NaN keeps its sign and the top of its payload in every mode.
AVX2CUDA_DEVICE float from_half(std::uint16_t half) {
  const Word nan = (half & 0x8000U) << 16 | 0x7fc00000 | (half & 0x3ffU) << 13;
  const Word number = detail::to_bits(detail::machine::from_half(half));
  return detail::from_bits<float>((half & 0x7fff) > 0x7c00 ? nan : number);
}

template <int Mode>
AVX2CUDA_DEVICE std::uint16_t to_half(float x) {
  const Word bits = detail::to_bits(x);
  const auto nan =
      static_cast<std::uint16_t>((bits >> 16 & 0x8000) | 0x7e00 | (bits >> 13 & 0x3ff));
  return detail::is_nan(x) ? nan : detail::machine::to_half<Mode>(x);
}

}  // namespace fp
}  // namespace avx2cuda
