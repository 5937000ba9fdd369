// Shifts of integer elements. A count of the element's width or more shifts everything out.
#pragma once

#include <avx2cuda/detail/define_integer.h>

namespace avx2cuda {
namespace detail {

template <class T, class V>
AVX2CUDA_DEVICE V shifted_left(V a, unsigned count) {
  if constexpr (sizeof(T) == 8) {
    return map<T>([=](T x) { return count < 64 ? x << count : 0; }, a);
  } else {
    return map_words([=](Word x) { return packed::shift_left<T>(x, count); }, a);
  }
}

// A signed T keeps its sign.
template <class T, class V>
AVX2CUDA_DEVICE V shifted_right(V a, unsigned count) {
  if constexpr (sizeof(T) == 8) {
    return map<T>([=](T x) { return count < 64 ? x >> count : 0; }, a);
  } else {
    return map_words([=](Word x) { return packed::shift_right<T>(x, count); }, a);
  }
}

// The count for the lanes that hold a V. All of the low 64 bits matter.
template <class V, class G>
AVX2CUDA_DEVICE unsigned shift_count(m128i<G> counts) {
  const auto clamped = map<std::uint64_t>([](std::uint64_t x) { return x < 64 ? x : 64; }, counts);
  return V::kActiveLanes == 1 ? clamped.w[0] : extract<Word>(clamped, 0);
}

}  // namespace detail

// NAMEi_SUFFIX takes its count from an integer, and NAME_SUFFIX from a vector.
#define AVX2CUDA_SHIFT(name, suffix, shifted, T)                                 \
  AVX2CUDA_INTEGER(name##i_##suffix, A_COUNT, detail::shifted<std::T>(a, count)) \
  AVX2CUDA_INTEGER(name##_##suffix, A_COUNTS,                                    \
                   detail::shifted<std::T>(a, detail::shift_count<decltype(a)>(counts)))

AVX2CUDA_SHIFT(sll, epi16, shifted_left, uint16_t)
AVX2CUDA_SHIFT(sll, epi32, shifted_left, uint32_t)
AVX2CUDA_SHIFT(sll, epi64, shifted_left, uint64_t)
AVX2CUDA_SHIFT(srl, epi16, shifted_right, uint16_t)
AVX2CUDA_SHIFT(srl, epi32, shifted_right, uint32_t)
AVX2CUDA_SHIFT(srl, epi64, shifted_right, uint64_t)
AVX2CUDA_SHIFT(sra, epi16, shifted_right, int16_t)
AVX2CUDA_SHIFT(sra, epi32, shifted_right, int32_t)

#undef AVX2CUDA_SHIFT

AVX2CUDA_WORDWISE(sllv_epi32, detail::packed::shift_left<std::uint32_t>(x, y))
AVX2CUDA_WORDWISE(srlv_epi32, detail::packed::shift_right<std::uint32_t>(x, y))
AVX2CUDA_WORDWISE(srav_epi32, detail::packed::shift_right<std::int32_t>(x, y))
AVX2CUDA_ELEMENTWISE(sllv_epi64, std::uint64_t, y < 64 ? x << y : 0)
AVX2CUDA_ELEMENTWISE(srlv_epi64, std::uint64_t, y < 64 ? x >> y : 0)

}  // namespace avx2cuda
