// Loads and stores of whole vectors and of their parts. A pointer may be of any type.
#pragma once

#include <avx2cuda/primitives.h>

namespace avx2cuda {
namespace detail {

// Two halves from two addresses, without a shuffle: each lane reads only the half that it holds.
template <class V>
AVX2CUDA_DEVICE V load_halves(const void* low, const void* high) {
  using Half = Vec<typename V::ElementType, 128, typename V::GroupType>;
  V result;
  AVX2CUDA_UNROLL
  for (int first = 0; first < V::kLaneWords; first += 4) {
    const Half half = load<Half, false>(V::first_word() + first < 4 ? low : high);
    AVX2CUDA_UNROLL
    for (int s = 0; s < Half::kLaneWords; ++s) result.w[first + s] = half.w[s];
  }
  return result;
}

}  // namespace detail

// clang-format off
#define AVX2CUDA_LOAD(name, V, ...)                                                           \
  template <class G>                                                                          \
  AVX2CUDA_DEVICE V<G> name(const void* address) { return __VA_ARGS__; }

#define AVX2CUDA_STORE(name, V, ...)                                                          \
  template <class G>                                                                          \
  AVX2CUDA_DEVICE void name(void* address, V<G> a) { __VA_ARGS__; }

#define AVX2CUDA_TWO_ADDRESSES(Half, Whole)                                                   \
  template <class G>                                                                          \
  AVX2CUDA_DEVICE Whole<G> mm256_loadu2_##Half(const void* high, const void* low) {           \
    return detail::load_halves<Whole<G>>(low, high);                                          \
  }                                                                                           \
  template <class G>                                                                          \
  AVX2CUDA_DEVICE void mm256_storeu2_##Half(void* high, void* low, Whole<G> a) {              \
    detail::store<false, 0, 4>(low, a);                                                       \
    detail::store<false, 4, 4>(high, a);                                                      \
  }

// The 64 bits at `index`, with the rest of the vector kept by a load.
#define AVX2CUDA_PAIR(place, suffix, V, index)                                                \
  template <class G>                                                                          \
  AVX2CUDA_DEVICE V<G> mm_load##place##_##suffix(V<G> a, const void* address) {               \
    return insert<std::uint64_t>(a, index, load_unaligned<std::uint64_t, G>(address));        \
  }                                                                                           \
  AVX2CUDA_STORE(mm_store##place##_##suffix, V, detail::store<false, 2 * (index), 2>(address, a))
// clang-format on

#define AVX2CUDA_WHOLE(prefix, suffix, V)                                       \
  AVX2CUDA_LOAD(prefix##_load_##suffix, V, detail::load<V<G>, true>(address))   \
  AVX2CUDA_LOAD(prefix##_loadu_##suffix, V, detail::load<V<G>, false>(address)) \
  AVX2CUDA_STORE(prefix##_store_##suffix, V, store_aligned_vector(address, a))  \
  AVX2CUDA_STORE(prefix##_storeu_##suffix, V, store_vector(address, a))         \
  AVX2CUDA_STORE(prefix##_stream_##suffix, V, store_aligned_vector(address, a))

// One value as wide as T: in the lowest element with zeros above it, or in every element.
#define AVX2CUDA_LOAD_LOWEST(name, V, T) \
  AVX2CUDA_LOAD(name, V, from_elements<V<G>, T>(load_unaligned<T, G>(address)))
#define AVX2CUDA_LOAD_SPLAT(name, V, T) \
  AVX2CUDA_LOAD(name, V, splat<V<G>>(load_unaligned<T, G>(address)))

AVX2CUDA_WHOLE(mm, ps, m128)
AVX2CUDA_WHOLE(mm, pd, m128d)
AVX2CUDA_WHOLE(mm, si128, m128i)
AVX2CUDA_WHOLE(mm256, ps, m256)
AVX2CUDA_WHOLE(mm256, pd, m256d)
AVX2CUDA_WHOLE(mm256, si256, m256i)
AVX2CUDA_LOAD(mm_lddqu_si128, m128i, mm_loadu_si128<G>(address))
AVX2CUDA_LOAD(mm256_lddqu_si256, m256i, mm256_loadu_si256<G>(address))
AVX2CUDA_LOAD(mm_stream_load_si128, m128i, mm_load_si128<G>(address))
AVX2CUDA_LOAD(mm256_stream_load_si256, m256i, mm256_load_si256<G>(address))

AVX2CUDA_LOAD(mm_loadr_ps, m128, permute<3, 2, 1, 0>(mm_load_ps<G>(address)))
AVX2CUDA_LOAD(mm_loadr_pd, m128d, permute_pairs<1, 0>(mm_load_pd<G>(address)))
AVX2CUDA_STORE(mm_storer_ps, m128, mm_store_ps(address, permute<3, 2, 1, 0>(a)))
AVX2CUDA_STORE(mm_storer_pd, m128d, mm_store_pd(address, permute_pairs<1, 0>(a)))
AVX2CUDA_STORE(mm_store1_ps, m128, mm_store_ps(address, permute<0, 0, 0, 0>(a)))
AVX2CUDA_STORE(mm_store1_pd, m128d, mm_store_pd(address, permute_pairs<0, 0>(a)))
AVX2CUDA_STORE(mm_store_ps1, m128, mm_store1_ps(address, a))
AVX2CUDA_STORE(mm_store_pd1, m128d, mm_store1_pd(address, a))

AVX2CUDA_LOAD_LOWEST(mm_load_ss, m128, Word)
AVX2CUDA_LOAD_LOWEST(mm_load_sd, m128d, std::uint64_t)
AVX2CUDA_LOAD_LOWEST(mm_loadu_si16, m128i, std::uint16_t)
AVX2CUDA_LOAD_LOWEST(mm_loadu_si32, m128i, Word)
AVX2CUDA_LOAD_LOWEST(mm_loadu_si64, m128i, std::uint64_t)
AVX2CUDA_LOAD_LOWEST(mm_loadl_epi64, m128i, std::uint64_t)
AVX2CUDA_STORE(mm_store_ss, m128, detail::store<false, 0, 1>(address, a))
AVX2CUDA_STORE(mm_store_sd, m128d, detail::store<false, 0, 2>(address, a))
AVX2CUDA_STORE(mm_storeu_si16, m128i, store_unaligned<G>(address, extract<std::uint16_t>(a, 0)))
AVX2CUDA_STORE(mm_storeu_si32, m128i, detail::store<false, 0, 1>(address, a))
AVX2CUDA_STORE(mm_storeu_si64, m128i, detail::store<false, 0, 2>(address, a))
AVX2CUDA_STORE(mm_storel_epi64, m128i, detail::store<false, 0, 2>(address, a))
AVX2CUDA_PAIR(l, pi, m128, 0)
AVX2CUDA_PAIR(h, pi, m128, 1)
AVX2CUDA_PAIR(l, pd, m128d, 0)
AVX2CUDA_PAIR(h, pd, m128d, 1)

AVX2CUDA_LOAD_SPLAT(mm_load1_ps, m128, Word)
AVX2CUDA_LOAD_SPLAT(mm_load_ps1, m128, Word)
AVX2CUDA_LOAD_SPLAT(mm_broadcast_ss, m128, Word)
AVX2CUDA_LOAD_SPLAT(mm256_broadcast_ss, m256, Word)
AVX2CUDA_LOAD_SPLAT(mm_load1_pd, m128d, std::uint64_t)
AVX2CUDA_LOAD_SPLAT(mm_load_pd1, m128d, std::uint64_t)
AVX2CUDA_LOAD_SPLAT(mm_loaddup_pd, m128d, std::uint64_t)
AVX2CUDA_LOAD_SPLAT(mm256_broadcast_sd, m256d, std::uint64_t)
AVX2CUDA_LOAD(mm256_broadcast_ps, m256, detail::load_halves<m256<G>>(address, address))
AVX2CUDA_LOAD(mm256_broadcast_pd, m256d, detail::load_halves<m256d<G>>(address, address))

AVX2CUDA_TWO_ADDRESSES(m128, m256)
AVX2CUDA_TWO_ADDRESSES(m128d, m256d)
AVX2CUDA_TWO_ADDRESSES(m128i, m256i)

#undef AVX2CUDA_LOAD_SPLAT
#undef AVX2CUDA_LOAD_LOWEST
#undef AVX2CUDA_WHOLE
#undef AVX2CUDA_PAIR
#undef AVX2CUDA_TWO_ADDRESSES
#undef AVX2CUDA_STORE
#undef AVX2CUDA_LOAD

template <class G>
AVX2CUDA_DEVICE void mm_stream_si32(void* address, int value) {
  store_unaligned<G>(address, value);
}

template <class G>
AVX2CUDA_DEVICE void mm_stream_si64(void* address, long long value) {
  store_unaligned<G>(address, value);
}

}  // namespace avx2cuda
