// What the passes of a scatter need of a warp whose groups are single threads.
#pragma once

#include <avx2cuda/carry/pass.h>

namespace avx2cuda::detail {
inline namespace AVX2CUDA_BACKEND {

template <class Single>
struct Warp {
  using G = Single;
  using B = Block<G, 1>;

  static AVX2CUDA_DEVICE int lane() { return B::group_in_warp(); }

  // A bit for each thread that has the same key.
  template <class Key>
  static AVX2CUDA_DEVICE unsigned peers_of(Key key) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
    return __match_any_sync(~0U, key);
#else
    unsigned peers = 0;
    for (int other = 0; other < 32; ++other)
      peers |= (B::shuffle(key, other) == key ? 1U : 0U) << other;
    return peers;
#endif
  }

  static AVX2CUDA_DEVICE bool any(bool vote) {
#if AVX2CUDA_GPU
    return __any_sync(~0U, vote ? 1 : 0) != 0;
#else
    return machine::barrier_any(vote, B::threads, G::lanes, Site::here());
#endif
  }

  // Orders the threads' accesses to memory.
  static AVX2CUDA_DEVICE void sync() {
#if AVX2CUDA_GPU
    __syncwarp();
#else
    B::barrier();
#endif
  }

  static AVX2CUDA_DEVICE int count_of(unsigned threads) {
#ifdef __CUDA_ARCH__
    return __popc(threads);
#else
    return __builtin_popcount(threads);
#endif
  }
  static AVX2CUDA_DEVICE int rank_among(unsigned peers) {
    return count_of(peers & ((1U << lane()) - 1));
  }
  static AVX2CUDA_DEVICE int first_of(unsigned peers) { return count_of(~peers & (peers - 1)); }

  // Gives the old value.
  static AVX2CUDA_DEVICE unsigned add_atomically(unsigned* place, unsigned term) {
#if AVX2CUDA_GPU
    return atomicAdd(place, term);
#else
    return __atomic_fetch_add(place, term, __ATOMIC_RELAXED);
#endif
  }
};

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda::detail
