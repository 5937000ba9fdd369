// Buffers of integers that iterations only add to, in any order. Each block gathers its updates to
// the start of such a table in shared memory, and then hands on those that are not zero. The body
// has:
//
//   static void each_table(State&, const Visit& visit);   calls visit(table, its address)
//
// Its `record` calls tables.update for each update.
#pragma once

#include <avx2cuda/block.h>
#include <avx2cuda/carry/pass.h>

namespace avx2cuda {

enum class Update { Add, Or, Xor };

// Its first elements lie from a word of shared memory on.
template <class T, Update How, int FirstWord, int Cached>
struct Table {};

namespace detail {
inline namespace AVX2CUDA_BACKEND {

template <class T>
using CachedAs = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;

template <Update How, class T>
AVX2CUDA_DEVICE void update_atomically(T* place, T value) {
#if AVX2CUDA_GPU
  if constexpr (sizeof(T) < 4) {
    const auto address = reinterpret_cast<std::uintptr_t>(place);
    auto* const word = reinterpret_cast<unsigned*>(address & ~std::uintptr_t{3});
    const unsigned shift = 8 * (address & 3);
    if constexpr (How == Update::Add) {
      const unsigned mask = unsigned{static_cast<T>(-1)} << shift;
      for (unsigned seen = 0, old = 1; seen != old;) {
        old = seen;
        seen = atomicCAS(word, old, (old & ~mask) | ((old + (unsigned{value} << shift)) & mask));
      }
    } else {
      update_atomically<How>(word, unsigned{value} << shift);
    }
  } else {
    auto* const wide = reinterpret_cast<CachedAs<T>*>(place);
    if constexpr (How == Update::Add) atomicAdd(wide, value);
    if constexpr (How == Update::Or) atomicOr(wide, value);
    if constexpr (How == Update::Xor) atomicXor(wide, value);
  }
#else
  if constexpr (How == Update::Add) __atomic_fetch_add(place, value, __ATOMIC_RELAXED);
  if constexpr (How == Update::Or) __atomic_fetch_or(place, value, __ATOMIC_RELAXED);
  if constexpr (How == Update::Xor) __atomic_fetch_xor(place, value, __ATOMIC_RELAXED);
#endif
}

// Calls visit(address, element) in one lane for each element.
template <class G, class T, class Visit>
AVX2CUDA_DEVICE void for_own_elements(std::uint64_t address, T value, const Visit& visit) {
  if (G::lane() == 0) visit(address, value);
}

template <class G, class T, class Element, int Bits, class Visit>
AVX2CUDA_DEVICE void for_own_elements(std::uint64_t address, const Vec<Element, Bits, G>& value,
                                      const Visit& visit) {
  using V = Vec<Element, Bits, G>;
  const bool is_own = V::active() && (sizeof(T) < 8 || V::first_word() % 2 == 0);
  map_indexed<T>(
      [&](int k, T element) {
        if (is_own) visit(address + k * sizeof(T), element);
        return element;
      },
      value);
}

template <class G>
struct GlobalTables {
  using B = Block<G, 1>;

  template <class T, Update How, int FirstWord, int Cached, class Value>
  AVX2CUDA_DEVICE void update(Table<T, How, FirstWord, Cached> /*table*/, std::uint64_t /*start*/,
                              std::uint64_t address, const Value& value) const {
    for_own_elements<G, T>(address, value, [](std::uint64_t at, T element) {
      update_atomically<How>(reinterpret_cast<T*>(at), element);
    });
  }
};

template <class G, int Words, int Threads>
struct CachedTables {
  using B = Block<G, Threads / 32>;

  template <class T, Update How, int FirstWord, int Cached, class Value>
  AVX2CUDA_DEVICE void update(Table<T, How, FirstWord, Cached> /*table*/, std::uint64_t start,
                              std::uint64_t address, const Value& value) const {
    for_own_elements<G, T>(address, value, [&](std::uint64_t at, T element) {
      if (at - start < Cached * sizeof(T)) {
        update_atomically<How>(cell<T>(FirstWord, static_cast<int>(at - start) / sizeof(T)),
                               CachedAs<T>{element});
      } else {
        update_atomically<How>(reinterpret_cast<T*>(at), element);
      }
    });
  }

  // Hands the cached updates on.
  template <class T, Update How, int FirstWord, int Cached>
  AVX2CUDA_DEVICE void operator()(Table<T, How, FirstWord, Cached> /*table*/,
                                  std::uint64_t start) const {
    for (int k = machine::block_thread(); k < Cached; k += Threads) {
      const auto total = static_cast<T>(*cell<T>(FirstWord, k));
      if (total != 0) update_atomically<How>(reinterpret_cast<T*>(start) + k, total);
    }
  }

  // Atomic updates do not race with each other, so they pass for reads.
  template <class T>
  AVX2CUDA_DEVICE CachedAs<T>* cell(int first_word, int index) const {
    constexpr int kWords = sizeof(CachedAs<T>) / sizeof(Word);
    return reinterpret_cast<CachedAs<T>*>(
        const_cast<Word*>(words.read(first_word + index * kWords, kWords)));
  }

  const Shared<Word, Words>& words;
};

template <class Body, class Iterations>
struct TablePass {
  using G = typename Body::G;
  using B = Block<G, 16>;
  using Memory = Shared<Word, Body::table_words>;

  // Gives the number of groups.
  std::int64_t launch(void* stream) const {
    launch_blocks<B, Memory>(static_cast<std::uint32_t>(blocks()), *this, stream);
    return blocks() * B::groups;
  }

  AVX2CUDA_DEVICE void operator()(std::uint32_t block, Memory& memory) const {
    for (int k = machine::block_thread(); k < Body::table_words; k += B::threads)
      *memory.write(k) = 0;
    B::barrier();
    const CachedTables<G, Body::table_words, B::threads> tables{memory};
    const std::int64_t groups = blocks() * B::groups;
    for (std::int64_t leaf = std::int64_t{block} * B::groups + B::group(); leaf < leaves;
         leaf += groups)
      iterations.run(leaf, tables);
    B::barrier();
    typename Body::State state = iterations.entered().start(0);
    Body::each_table(state, tables);
  }

  // Enough to fill a large GPU, if each group then has a few leaves to make up for the cache.
  AVX2CUDA_HOST_DEVICE std::int64_t blocks() const {
    constexpr std::int64_t kMostBlocks = 528;
    const std::int64_t wanted = parts_of(leaves, 4 * B::groups);
    return wanted < kMostBlocks ? wanted : kMostBlocks;
  }

  Iterations iterations;
  std::int64_t leaves;  // of whole warps
};

}  // namespace AVX2CUDA_BACKEND
}  // namespace detail
}  // namespace avx2cuda
