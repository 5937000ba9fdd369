// Vectors from scalars.
#pragma once

#include <avx2cuda/primitives.h>

#include <utility>

namespace avx2cuda {
namespace detail {

template <class V, class T, bool HighestFirst, std::size_t... Index, class... Values>
AVX2CUDA_DEVICE V from_list(std::index_sequence<Index...> /*indices*/, Values... values) {
  constexpr std::size_t kCount = sizeof...(Values);
  static_assert(kCount * sizeof(T) * 8 == V::kBits,
                "avx2cuda: this intrinsic takes one value for each element");
  const T list[] = {static_cast<T>(values)...};
  return from_elements<V, T>(list[HighestFirst ? kCount - 1 - Index : Index]...);
}

}  // namespace detail

// clang-format off
#define AVX2CUDA_LIST(name, V, T, highest_first)                                             \
  template <class G, class... Values>                                                        \
  AVX2CUDA_DEVICE V<G> name(Values... values) {                                              \
    return detail::from_list<V<G>, T, highest_first>(std::index_sequence_for<Values...>{},   \
                                                     values...);                             \
  }

#define AVX2CUDA_FROM_SCALAR(name, V, T, primitive)                                          \
  template <class G>                                                                         \
  AVX2CUDA_DEVICE V<G> name(T value) { return primitive<V<G>>(value); }

// x86 leaves an undefined vector open. Zero makes it the same at every group width.
#define AVX2CUDA_ZERO(prefix, suffix, V)                                                     \
  template <class G>                                                                         \
  AVX2CUDA_DEVICE V<G> prefix##_setzero_##suffix() { return {}; }                            \
  template <class G>                                                                         \
  AVX2CUDA_DEVICE V<G> prefix##_undefined_##suffix() { return {}; }
// clang-format on

#define AVX2CUDA_SET_ONE_SIZE(prefix, suffix, V, T)  \
  AVX2CUDA_LIST(prefix##_set_##suffix, V, T, true)   \
  AVX2CUDA_LIST(prefix##_setr_##suffix, V, T, false) \
  AVX2CUDA_FROM_SCALAR(prefix##_set1_##suffix, V, T, splat)
#define AVX2CUDA_SET(suffix, Half, Whole, T) \
  AVX2CUDA_SET_ONE_SIZE(mm, suffix, Half, T) \
  AVX2CUDA_SET_ONE_SIZE(mm256, suffix, Whole, T)

AVX2CUDA_SET(ps, m128, m256, float)
AVX2CUDA_SET(pd, m128d, m256d, double)
AVX2CUDA_SET(epi8, m128i, m256i, std::int8_t)
AVX2CUDA_SET(epi16, m128i, m256i, std::int16_t)
AVX2CUDA_SET(epi32, m128i, m256i, std::int32_t)
AVX2CUDA_SET(epi64x, m128i, m256i, long long)

AVX2CUDA_FROM_SCALAR(mm_set_ps1, m128, float, splat)
AVX2CUDA_FROM_SCALAR(mm_set_pd1, m128d, double, splat)
AVX2CUDA_FROM_SCALAR(mm_set_ss, m128, float, from_elements)
AVX2CUDA_FROM_SCALAR(mm_set_sd, m128d, double, from_elements)

AVX2CUDA_ZERO(mm, ps, m128)
AVX2CUDA_ZERO(mm, pd, m128d)
AVX2CUDA_ZERO(mm, si128, m128i)
AVX2CUDA_ZERO(mm256, ps, m256)
AVX2CUDA_ZERO(mm256, pd, m256d)
AVX2CUDA_ZERO(mm256, si256, m256i)

#undef AVX2CUDA_SET
#undef AVX2CUDA_SET_ONE_SIZE
#undef AVX2CUDA_ZERO
#undef AVX2CUDA_FROM_SCALAR
#undef AVX2CUDA_LIST

}  // namespace avx2cuda
