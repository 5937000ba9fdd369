// Loads and stores for a group. Every lane passes the same address.
//
// Local variables are replicated: each lane has a copy and must write all of it. Other memory is
// shared: each byte is written by one lane, between two syncs, so that a store neither overtakes
// another lane's earlier load nor is missed by its later one.
#pragma once

#include <avx2cuda/detail/indirect.h>
#include <avx2cuda/elements.h>

namespace avx2cuda {
namespace detail {

AVX2CUDA_DEVICE unsigned misalignment(const void* address, unsigned bytes) {
  return static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(address)) & (bytes - 1);
}

// The GPU's widest access is four words.
template <int Count>
inline constexpr int kAccessWords = Count < 4 ? Count : 4;

template <int Count, int Step = kAccessWords<Count>>
AVX2CUDA_DEVICE void load_aligned_words(Word* words, const std::uint8_t* address) {
  AVX2CUDA_UNROLL
  for (int s = 0; s < Count; s += Step)
    machine::load_wide<Step>(words + s, address + sizeof(Word) * s);
}

template <int Count, int Step = kAccessWords<Count>>
AVX2CUDA_DEVICE void store_aligned_words(std::uint8_t* address, const Word* words) {
  AVX2CUDA_UNROLL
  for (int s = 0; s < Count; s += Step)
    machine::store_wide<Step>(address + sizeof(Word) * s, words + s);
}

// At a multiple of four bytes, by pairs of words as far as it can.
template <int Count>
AVX2CUDA_DEVICE void store_word_aligned(std::uint8_t* address, const Word* words) {
  if constexpr (Count < 4) {
    store_aligned_words<Count, 1>(address, words);
  } else if (misalignment(address, 8) == 0) {
    store_aligned_words<Count, 2>(address, words);
  } else {
    machine::store_wide<1>(address, words);
    store_aligned_words<Count - 2, 2>(address + 4, words + 1);
    machine::store_wide<1>(address + 4 * (Count - 1), words + Count - 1);
  }
}

// Whether an address that is a multiple of Known is one of Bytes too.
template <int Bytes, int Known>
AVX2CUDA_DEVICE bool is_aligned(const void* address) {
  return Known >= Bytes || misalignment(address, Bytes) == 0;
}

// A range that starts `skew` bytes into a word covers Count - 1 whole words and four loose bytes at
// its two ends. This is the offset of the loose byte that is byte `byte` of its word.
template <int Count>
AVX2CUDA_DEVICE unsigned loose_byte(unsigned byte, unsigned skew) {
  return (byte - skew) % (4 * Count);
}

// Reads Count words at any address, and no byte outside them.
template <int Count, int Alignment = 1>
AVX2CUDA_DEVICE void load_words(Word* words, const std::uint8_t* address) {
  if (is_aligned<4 * kAccessWords<Count>, Alignment>(address)) {
    load_aligned_words<Count>(words, address);
  } else if (is_aligned<4, Alignment>(address)) {
    load_aligned_words<Count, 1>(words, address);
  } else {
    const unsigned skew = misalignment(address, 4);
    Word covering[Count + 1] = {};
    AVX2CUDA_UNROLL
    for (unsigned byte = 0; byte < 4; ++byte) {
      covering[0] |= Word{address[loose_byte<Count>(byte, skew)]} << 8 * byte;
    }
    covering[Count] = covering[0];
    load_aligned_words<Count - 1, 1>(covering + 1, address + (4 - skew));
    AVX2CUDA_UNROLL
    for (int s = 0; s < Count; ++s) {
      words[s] = static_cast<Word>(join_words(covering[s], covering[s + 1]) >> 8 * skew);
    }
  }
}

template <int Count, int Alignment = 1>
AVX2CUDA_DEVICE void store_words(std::uint8_t* address, const Word* words) {
  if (is_aligned<4 * kAccessWords<Count>, Alignment>(address)) {
    store_aligned_words<Count>(address, words);
  } else if (is_aligned<4, Alignment>(address)) {
    store_word_aligned<Count>(address, words);
  } else {
    const unsigned skew = misalignment(address, 4);
    Word covering[Count];
    AVX2CUDA_UNROLL
    for (int s = 0; s < Count; ++s) {
      covering[s] =
          static_cast<Word>(join_words(words[(s + Count - 1) % Count], words[s]) << 8 * skew >> 32);
    }
    AVX2CUDA_UNROLL
    for (unsigned byte = 0; byte < 4; ++byte) {
      address[loose_byte<Count>(byte, skew)] = static_cast<std::uint8_t>(covering[0] >> 8 * byte);
    }
    store_aligned_words<Count - 1, 1>(address + (4 - skew), covering + 1);
  }
}

// A local variable is copied whole, so that it can stay in registers. One that cannot is copied by
// words where its address allows. That test would cost an array of bytes its registers, so it is
// made only where the variable is likely to be aligned, and the test to fold away.
template <int Count, bool LikelyAligned>
AVX2CUDA_DEVICE void copy_local(void* to, const void* from, const void* variable) {
  if (LikelyAligned && misalignment(variable, 4) == 0) {
    AVX2CUDA_UNROLL
    for (int k = 0; k < Count; ++k) {
      Word word;
      machine::load_wide<1>(&word, static_cast<const Word*>(from) + k);
      machine::store_wide<1>(static_cast<Word*>(to) + k, &word);
    }
  } else {
    __builtin_memcpy(to, from, sizeof(Word) * Count);
  }
}

template <class V, bool Aligned>
inline constexpr bool kLikelyAligned = Aligned || std::is_floating_point_v<typename V::ElementType>;

template <class V, bool Aligned>
AVX2CUDA_DEVICE V load(const void* address) {
  if (V::GroupType::is_local(address)) {
    Word all[V::kWords];
    copy_local<V::kWords, kLikelyAligned<V, Aligned>>(all, address, address);
    return own_part<V>(all);
  }
  const std::uint8_t* own = static_cast<const std::uint8_t*>(address) + 4 * V::first_word();
  V v;
  if (loads_indirectly<typename V::GroupType, sizeof v.w>(v.w, own)) return v;
  if constexpr (V::kLaneWords == 1 && (Aligned || V::GroupType::alignment >= 4)) {
    // At a word a lane, a loop over long rows has too few bytes in flight to fill the memory bus.
    v.w[0] = machine::load_ahead(own);
  } else if constexpr (Aligned) {
    load_aligned_words<V::kLaneWords>(v.w, own);
  } else {
    load_words<V::kLaneWords, V::GroupType::alignment>(v.w, own);
  }
  return v;
}

// Stores Count words of v, from word First on, which is a multiple of Count.
template <bool Aligned, int First, int Count, class V>
AVX2CUDA_DEVICE void store(void* address, const V& v) {
  using G = typename V::GroupType;
  if (G::is_local(address)) {
    Word all[Count];
    collect<First, Count>(all, v);
    copy_local<Count, kLikelyAligned<V, Aligned>>(address, all, address);
    return;
  }
  constexpr int kOwnWords = Count < V::kLaneWords ? Count : V::kLaneWords;
  constexpr unsigned kWriters = Count / kOwnWords;
  const unsigned writer = G::lane() - First / V::kLaneWords;
  G::sync(address);
  if (writer < kWriters) {
    std::uint8_t* own = static_cast<std::uint8_t*>(address) + 4 * kOwnWords * writer;
    const Word* words = v.w + First % V::kLaneWords;
    if (!stores_indirectly<G, 4 * kOwnWords>(own, words))
      store_words<kOwnWords, Aligned ? 16 : G::alignment>(own, words);
  }
  G::sync();
}

}  // namespace detail

// At any address. The access is wide when the address allows it.
template <class Element, int Bits, class G>
AVX2CUDA_DEVICE Vec<Element, Bits, G> load_vector(const void* address) {
  return detail::load<Vec<Element, Bits, G>, false>(address);
}

template <class Element, int Bits, class G>
AVX2CUDA_DEVICE void store_vector(void* address, Vec<Element, Bits, G> v) {
  detail::store<false, 0, Bits / 32>(address, v);
}

// At a multiple of 16 bytes, such as the address of a Stored. Less code than the above.
template <class Element, int Bits, class G>
AVX2CUDA_DEVICE Vec<Element, Bits, G> load_aligned_vector(const void* address) {
  return detail::load<Vec<Element, Bits, G>, true>(address);
}

template <class Element, int Bits, class G>
AVX2CUDA_DEVICE void store_aligned_vector(void* address, Vec<Element, Bits, G> v) {
  detail::store<true, 0, Bits / 32>(address, v);
}

// Runs write(), which stores to the object at `address`, once for each copy of that object.
// write() must not shuffle, vote or sync.
template <class G, class F>
AVX2CUDA_DEVICE void write_once([[maybe_unused]] const void* address, F write) {
  if (G::lanes == 1 || G::is_local(address)) {
    write();
    return;
  }
  G::sync(address);
  if (G::lane() == 0) write();
  G::sync();
}

// `*address = value` for a group.
template <class G, class T>
AVX2CUDA_DEVICE void store_scalar(T* address, detail::Exactly<T> value) {
  write_once<G>(address, [&] {
    if (!detail::stores_indirectly<G, sizeof(T)>(address, &value)) *address = value;
  });
}

// A trivially copyable value at any address.
template <class T, class G>
AVX2CUDA_DEVICE T load_unaligned(const void* address) {
  T value;
  // Even as dead code, this call makes nvcc load the value byte by byte.
  if constexpr (detail::kIsIndirect<G>) {
    if (detail::loads_indirectly<G, sizeof(T)>(&value, address)) return value;
  }
  if constexpr (sizeof(T) == 4 || sizeof(T) == 8) {
    if (!G::is_local(address)) {
      Word words[sizeof(T) / 4];
      detail::load_words<sizeof(T) / 4, G::alignment>(words,
                                                      static_cast<const std::uint8_t*>(address));
      __builtin_memcpy(&value, words, sizeof value);
      return value;
    }
  }
  __builtin_memcpy(&value, address, sizeof value);
  return value;
}

template <class G, class T>
AVX2CUDA_DEVICE void store_unaligned(void* address, T value) {
  write_once<G>(address, [&] {
    if (detail::stores_indirectly<G, sizeof(T)>(address, &value)) return;
    if constexpr (sizeof(T) == 4 || sizeof(T) == 8) {
      if (!G::is_local(address)) {
        Word words[sizeof(T) / 4];
        __builtin_memcpy(words, &value, sizeof value);
        detail::store_words<sizeof(T) / 4, G::alignment>(static_cast<std::uint8_t*>(address),
                                                         words);
        return;
      }
    }
    __builtin_memcpy(address, &value, sizeof value);
  });
}

}  // namespace avx2cuda
