// Exact division and square roots of whole vectors.
//
// The GPU has no instruction for either: each is an estimate, a few corrections, and a branch to a
// slow routine for NaNs, zeros and extreme exponents. Vector code meets NaNs in ordinary use, as it
// computes lanes that it then drops. Here one test covers a thread's elements, and NaNs and the
// root of zero need no detour.
#pragma once

#include <avx2cuda/float_ops.h>
#include <avx2cuda/vec.h>

namespace avx2cuda::detail {

// Between these, no step below overflows or loses bits to a denormal.
inline constexpr float kLeastModerate = 0x1p-62F;
inline constexpr float kMostModerate = 0x1p62F;

// 1 / b rounded to nearest, from any estimate within one unit in the last place. Rounding the
// series up decides the tie that a divisor of all ones would give.
AVX2CUDA_DEVICE float refine_reciprocal(float b, float estimate) {
  const float error = machine::fma(machine::neg(b), estimate, 1.0F);
  return machine::fma(estimate, machine::fma_up(error, error, error), estimate);
}

// With a correctly rounded reciprocal, one correction gives the correctly rounded quotient.
AVX2CUDA_DEVICE float moderate_quotient(float a, float b) {
  const float reciprocal = refine_reciprocal(b, machine::approximate_rcp(b));
  const float quotient = machine::mul(a, reciprocal);
  return machine::fma(machine::fma(machine::neg(b), quotient, a), reciprocal, quotient);
}

// Whether each float that this lane holds is a NaN or of moderate size.
template <class V>
AVX2CUDA_DEVICE bool are_moderate(V a, V b) {
  float least = from_bits<float>(a.w[0]);
  float most = least;
  const auto include = [&](Word word) {
    least = machine::least_magnitude(least, from_bits<float>(word));
    most = machine::most_magnitude(most, from_bits<float>(word));
  };
  AVX2CUDA_UNROLL
  for (int s = 0; s < V::kLaneWords; ++s) {
    if (s > 0) include(a.w[s]);
    include(b.w[s]);
  }
  return !V::active() || (!fp::less(least, kLeastModerate) && !fp::less(kMostModerate, most));
}

template <class V>
AVX2CUDA_DEVICE bool are_zero_or_moderate(V a) {
  // Doubling drops the sign, and a zero then wraps around to the top.
  const auto rank = [](Word word) { return 2 * word - 1; };
  Word least = ~0U;
  float most = 0;
  AVX2CUDA_UNROLL
  for (int s = 0; s < V::kLaneWords; ++s) {
    least = rank(a.w[s]) < least ? rank(a.w[s]) : least;
    most = machine::most_magnitude(most, from_bits<float>(a.w[s]));
  }
  return !V::active() || (least >= rank(to_bits(kLeastModerate)) && !fp::less(kMostModerate, most));
}

// Element by element, so that those that nothing reads cost nothing.
template <class T, class FP, class V>
AVX2CUDA_DEVICE V separate_quotients(V a, V b) {
  return map<T>([](T x, T y) { return fp::div<FP>(x, y); }, a, b);
}

template <class T, class FP, class V>
AVX2CUDA_DEVICE V separate_roots(V a) {
  return map<T>([](T x) { return fp::sqrt<FP>(x); }, a);
}

// With fewer elements in a thread, or strict mode's NaNs to rebuild, this costs more than it saves.
template <class T, class FP, class V>
inline constexpr bool kSharesRangeTest =
    sizeof(T) == 4 && V::kLaneWords >= 4 && FP::math == Math::Precise;

template <class T, class FP, class V>
AVX2CUDA_DEVICE V quotients(V a, V b) {
  if constexpr (kSharesRangeTest<T, FP, V>) {
    if (__builtin_expect(are_moderate(a, b), 1))
      return map<T>([](T x, T y) { return moderate_quotient(x, y); }, a, b);
  }
  return separate_quotients<T, FP>(a, b);
}

template <class T, class FP, class V>
AVX2CUDA_DEVICE V roots(V a) {
  if constexpr (kSharesRangeTest<T, FP, V>) {
    if (__builtin_expect(are_zero_or_moderate(a), 1))
      return map<T>([](T x) { return machine::moderate_sqrt(x); }, a);
  }
  return separate_roots<T, FP>(a);
}

}  // namespace avx2cuda::detail
