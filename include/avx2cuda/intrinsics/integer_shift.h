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

// All of the low 64 bits count.
template <class G>
AVX2CUDA_DEVICE unsigned shift_count(m128i<G> counts) {
  const auto count = extract<std::uint64_t>(counts, 0);
  return count < 64 ? static_cast<unsigned>(count) : 64;
}

}  // namespace detail

AVX2CUDA_INTEGER(slli_epi16, A_COUNT, detail::shifted_left<std::uint16_t>(a, count))
AVX2CUDA_INTEGER(slli_epi32, A_COUNT, detail::shifted_left<std::uint32_t>(a, count))
AVX2CUDA_INTEGER(slli_epi64, A_COUNT, detail::shifted_left<std::uint64_t>(a, count))
AVX2CUDA_INTEGER(srli_epi16, A_COUNT, detail::shifted_right<std::uint16_t>(a, count))
AVX2CUDA_INTEGER(srli_epi32, A_COUNT, detail::shifted_right<std::uint32_t>(a, count))
AVX2CUDA_INTEGER(srli_epi64, A_COUNT, detail::shifted_right<std::uint64_t>(a, count))
AVX2CUDA_INTEGER(srai_epi16, A_COUNT, detail::shifted_right<std::int16_t>(a, count))
AVX2CUDA_INTEGER(srai_epi32, A_COUNT, detail::shifted_right<std::int32_t>(a, count))

AVX2CUDA_INTEGER(sll_epi16, A_COUNTS,
                 detail::shifted_left<std::uint16_t>(a, detail::shift_count(counts)))
AVX2CUDA_INTEGER(sll_epi32, A_COUNTS,
                 detail::shifted_left<std::uint32_t>(a, detail::shift_count(counts)))
AVX2CUDA_INTEGER(sll_epi64, A_COUNTS,
                 detail::shifted_left<std::uint64_t>(a, detail::shift_count(counts)))
AVX2CUDA_INTEGER(srl_epi16, A_COUNTS,
                 detail::shifted_right<std::uint16_t>(a, detail::shift_count(counts)))
AVX2CUDA_INTEGER(srl_epi32, A_COUNTS,
                 detail::shifted_right<std::uint32_t>(a, detail::shift_count(counts)))
AVX2CUDA_INTEGER(srl_epi64, A_COUNTS,
                 detail::shifted_right<std::uint64_t>(a, detail::shift_count(counts)))
AVX2CUDA_INTEGER(sra_epi16, A_COUNTS,
                 detail::shifted_right<std::int16_t>(a, detail::shift_count(counts)))
AVX2CUDA_INTEGER(sra_epi32, A_COUNTS,
                 detail::shifted_right<std::int32_t>(a, detail::shift_count(counts)))

AVX2CUDA_WORDWISE(sllv_epi32, detail::packed::shift_left<std::uint32_t>(x, y))
AVX2CUDA_WORDWISE(srlv_epi32, detail::packed::shift_right<std::uint32_t>(x, y))
AVX2CUDA_WORDWISE(srav_epi32, detail::packed::shift_right<std::int32_t>(x, y))
AVX2CUDA_ELEMENTWISE(sllv_epi64, std::uint64_t, y < 64 ? x << y : 0)
AVX2CUDA_ELEMENTWISE(srlv_epi64, std::uint64_t, y < 64 ? x >> y : 0)

}  // namespace avx2cuda
