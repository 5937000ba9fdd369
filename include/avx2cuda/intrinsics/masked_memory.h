// Gathers, and masked loads and stores. They work at any address, and never touch an element whose
// mask has a clear sign bit.
#pragma once

#include <avx2cuda/detail/define_float.h>

namespace avx2cuda {
namespace detail {

// Replaces the selected elements of v, which are as wide as T, with those at base + offset_of(s),
// where s is the place in this lane of a word of the element. Offsets are multiples of Stride.
template <class T, int Stride, class V, class Mask, class F>
AVX2CUDA_DEVICE V load_selected(V v, const void* base, Mask signs, F offset_of) {
  constexpr int kStep = sizeof(T) == 8 && V::kLaneWords > 1 ? 2 : 1;
  const int within = 4 * V::first_word() % int{sizeof(T)};
  const auto for_each_selected = [&](auto read) {
    AVX2CUDA_UNROLL
    for (int s = 0; s < V::kLaneWords; s += kStep) {
      if (V::active() && signs.w[s] >> 31 != 0) {
        read(v.w + s, static_cast<const std::uint8_t*>(base) + offset_of(s) + within);
      }
    }
  };
  using G = typename V::GroupType;
  if constexpr (kIsIndirect<G>) {
    for_each_selected([](Word* words, const std::uint8_t* at) {
      if (!loads_indirectly<G, 4 * kStep>(words, at)) load_words<kStep>(words, at);
    });
  } else if (Stride % (4 * kStep) == 0 && misalignment(base, 4 * kStep) == 0) {
    for_each_selected(
        [](Word* words, const std::uint8_t* at) { machine::load_wide<kStep>(words, at); });
  } else {
    for_each_selected([](Word* words, const std::uint8_t* at) { load_words<kStep>(words, at); });
  }
  return v;
}

template <class T, class V, class Mask>
AVX2CUDA_DEVICE V load_masked(const void* address, Mask mask) {
  constexpr int kSize = sizeof(T);
  return load_selected<T, kSize>(V{}, address, spread_signs<T>(mask),
                                 [](int s) { return 4 * (V::first_word() + s) & -kSize; });
}

template <int Scale, class T, class Index, class V, class Indices>
AVX2CUDA_DEVICE V gather(V v, const void* base, Indices indices, V signs) {
  static_assert(Scale == 1 || Scale == 2 || Scale == 4 || Scale == 8,
                "avx2cuda: the scale of a gather must be 1, 2, 4 or 8");
  const auto with_indices = [&](auto index_of) {
    return load_selected<T, Scale>(v, base, signs, [&](int s) {
      return static_cast<std::int64_t>(static_cast<std::uint64_t>(index_of(s)) * Scale);
    });
  };
  if constexpr (sizeof(Index) == 4 && sizeof(T) == 4) {
    return with_indices([&](int s) { return static_cast<Index>(indices.w[s]); });
  } else if constexpr (sizeof(Index) == 4) {
    const auto spread = spread_words<V::kBits>(indices);
    return with_indices([&](int s) { return static_cast<Index>(spread.w[s]); });
  } else if constexpr (sizeof(T) == 8) {
    const auto low = permute_halves<0, 0, 2, 2>(indices);
    const auto high = permute_halves<1, 1, 3, 3>(indices);
    return with_indices([&](int s) { return join_words(low.w[s], high.w[s]); });
  } else {
    if constexpr (Indices::kBits == 128) {  // Two elements, and zeros above them.
      v = blend_words(V{}, v, 0b11);
      signs = blend_words(V{}, signs, 0b11);
    }
    const auto low = every_other_word<0>(indices);
    const auto high = every_other_word<1>(indices);
    return with_indices([&](int s) { return join_words(low.w[s], high.w[s]); });
  }
}

// Stores the bytes, or else the words, that have their sign set in `signs`.
template <class G, bool Bytes, int Count>
AVX2CUDA_DEVICE void store_selected(std::uint8_t* address, const Word* signs, const Word* words) {
  if (kMayPage<G> && is_indirect<G>(address)) {
    for (int at = 0; at < 4 * Count; at += Bytes ? 1 : 4) {
      const Word word = words[at / 4] >> 8 * (at % 4);
      if ((signs[at / 4] >> (Bytes ? 8 * (at % 4) + 7 : 31) & 1) != 0)
        stores_indirectly<G, Bytes ? 1 : 4>(address + at, &word);
    }
    return;
  }
  const bool whole_words = !Bytes && misalignment(address, 4) == 0;
  AVX2CUDA_UNROLL
  for (int s = 0; s < Count; ++s) {
    if (whole_words) {
      if (signs[s] >> 31 != 0) machine::store_wide<1>(address + 4 * s, words + s);
      continue;
    }
    AVX2CUDA_UNROLL
    for (int byte = 0; byte < 4; ++byte) {
      if ((signs[s] >> (Bytes ? 8 * byte + 7 : 31) & 1) != 0) {
        address[4 * s + byte] = static_cast<std::uint8_t>(words[s] >> 8 * byte);
      }
    }
  }
}

template <class T, class V, class Mask>
AVX2CUDA_DEVICE void store_masked(void* address, Mask mask, V v) {
  using G = typename V::GroupType;
  auto* bytes = static_cast<std::uint8_t*>(address);
  const Mask signs = spread_signs<T>(mask);
  if (G::lanes > 1 && G::is_local(address)) {
    Word all_signs[V::kWords];
    Word all[V::kWords];
    collect<0, V::kWords>(all_signs, signs);
    collect<0, V::kWords>(all, v);
    store_selected<G, sizeof(T) == 1, V::kWords>(bytes, all_signs, all);
    return;
  }
  G::sync(address);
  if (V::active()) {
    store_selected<G, sizeof(T) == 1, V::kLaneWords>(bytes + 4 * V::first_word(), signs.w, v.w);
  }
  G::sync();
}

}  // namespace detail

// clang-format off
#define AVX2CUDA_MASKED(prefix, suffix, V, Mask, T)                                           \
  template <class G>                                                                          \
  AVX2CUDA_DEVICE V<G> prefix##_maskload_##suffix(const void* address, Mask<G> mask) {        \
    return detail::load_masked<T, V<G>>(address, mask);                                       \
  }                                                                                           \
  template <class G>                                                                          \
  AVX2CUDA_DEVICE void prefix##_maskstore_##suffix(void* address, Mask<G> mask, V<G> a) {     \
    detail::store_masked<T>(address, mask, a);                                                \
  }

#define AVX2CUDA_GATHER(prefix, bits, suffix, V, Indices, T)                                  \
  template <int Scale, class G>                                                               \
  AVX2CUDA_DEVICE V<G> prefix##_mask_i##bits##gather_##suffix(V<G> source, const void* base,  \
                                                              Indices<G> indices, V<G> mask) { \
    return detail::gather<Scale, T, std::int##bits##_t>(source, base, indices,                \
                                                        detail::spread_signs<T>(mask));       \
  }                                                                                           \
  template <int Scale, class G>                                                               \
  AVX2CUDA_DEVICE V<G> prefix##_i##bits##gather_##suffix(const void* base, Indices<G> indices) { \
    return detail::gather<Scale, T, std::int##bits##_t>(V<G>{}, base, indices,                \
                                                        splat<V<G>>(-1));                     \
  }
// clang-format on

// Every form for one element type of 32 bits, or of 64.
#define AVX2CUDA_SELECTED_32(suffix, Half, Whole)        \
  AVX2CUDA_MASKED(mm, suffix, Half, m128i, Word)         \
  AVX2CUDA_MASKED(mm256, suffix, Whole, m256i, Word)     \
  AVX2CUDA_GATHER(mm, 32, suffix, Half, m128i, Word)     \
  AVX2CUDA_GATHER(mm, 64, suffix, Half, m128i, Word)     \
  AVX2CUDA_GATHER(mm256, 32, suffix, Whole, m256i, Word) \
  AVX2CUDA_GATHER(mm256, 64, suffix, Half, m256i, Word)
#define AVX2CUDA_SELECTED_64(suffix, Half, Whole)                 \
  AVX2CUDA_MASKED(mm, suffix, Half, m128i, std::uint64_t)         \
  AVX2CUDA_MASKED(mm256, suffix, Whole, m256i, std::uint64_t)     \
  AVX2CUDA_GATHER(mm, 32, suffix, Half, m128i, std::uint64_t)     \
  AVX2CUDA_GATHER(mm, 64, suffix, Half, m128i, std::uint64_t)     \
  AVX2CUDA_GATHER(mm256, 32, suffix, Whole, m128i, std::uint64_t) \
  AVX2CUDA_GATHER(mm256, 64, suffix, Whole, m256i, std::uint64_t)

AVX2CUDA_SELECTED_32(ps, m128, m256)
AVX2CUDA_SELECTED_32(epi32, m128i, m256i)
AVX2CUDA_SELECTED_64(pd, m128d, m256d)
AVX2CUDA_SELECTED_64(epi64, m128i, m256i)

#undef AVX2CUDA_SELECTED_64
#undef AVX2CUDA_SELECTED_32
#undef AVX2CUDA_GATHER
#undef AVX2CUDA_MASKED

template <class G>
AVX2CUDA_DEVICE void mm_maskmoveu_si128(m128i<G> a, m128i<G> mask, void* address) {
  detail::store_masked<std::uint8_t>(address, mask, a);
}

}  // namespace avx2cuda
