// One lane's share of a value, which is a vector or a scalar, and its way to and from memory.
#pragma once

#include <avx2cuda/block.h>

namespace avx2cuda {
namespace detail {

// Every lane has all of a scalar, and the first one writes it.
template <class T, class G>
struct Share {
  static constexpr int kBytes = sizeof(T);
  static constexpr int kWholeBytes = sizeof(T);
  static AVX2CUDA_DEVICE int offset() { return 0; }
  static AVX2CUDA_DEVICE bool writes() { return G::lane() == 0; }
};

template <class Element, int Bits, class G>
struct Share<Vec<Element, Bits, G>, G> {
  using V = Vec<Element, Bits, G>;
  static constexpr int kBytes = sizeof(V);
  static constexpr int kWholeBytes = Bits / 8;
  static AVX2CUDA_DEVICE int offset() { return 4 * V::first_word(); }
  static AVX2CUDA_DEVICE bool writes() { return V::active(); }
};

template <class T>
AVX2CUDA_DEVICE T from_words(const Word* words) {
  T value;
  __builtin_memcpy(&value, words, sizeof value);
  return value;
}

}  // namespace detail

// From global memory, at any address that G allows.
template <class T, class G>
AVX2CUDA_DEVICE T load_global(const char* address) {
  using Own = detail::Share<T, G>;
  const auto* own = reinterpret_cast<const std::uint8_t*>(address) + Own::offset();
  Word words[detail::Parcel<T>::kWords];
  if constexpr (Own::kBytes >= 4) {
    detail::load_words<Own::kBytes / 4, G::alignment>(words, own);
  } else {
    __builtin_memcpy(words, own, Own::kBytes);
  }
  return detail::from_words<T>(words);
}

// The reverse. It does not wait for the other lanes' loads.
template <class G, class T>
AVX2CUDA_DEVICE void store_global(char* address, const T& value) {
  using Own = detail::Share<T, G>;
  if (!Own::writes()) return;
  auto* own = reinterpret_cast<std::uint8_t*>(address) + Own::offset();
  if constexpr (Own::kBytes >= 4) {
    detail::store_words<Own::kBytes / 4, G::alignment>(own, detail::Parcel<T>::of(value).words);
  } else {
    __builtin_memcpy(own, &value, Own::kBytes);
  }
}

}  // namespace avx2cuda
