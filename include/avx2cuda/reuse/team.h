// The threads of one block, as tiles and rows both see them.
#pragma once

#include <avx2cuda/block.h>

namespace avx2cuda {

// The steps of an inner loop that are in shared memory.
struct Chunk {
  std::int64_t first;
  int count;
  int buffer;
};

inline namespace AVX2CUDA_BACKEND {

template <class G>
struct Team {
  AVX2CUDA_DEVICE void barrier(detail::Site site = detail::Site::here()) const {
    detail::machine::barrier(threads, G::lanes, site);
  }

  // These two are barriers too.
  AVX2CUDA_DEVICE bool any(bool vote, detail::Site site = detail::Site::here()) const {
    return detail::machine::barrier_any(vote, threads, G::lanes, site);
  }
  AVX2CUDA_DEVICE void wait_for_copies(detail::Site site = detail::Site::here()) const {
    detail::machine::commit_copies();
    detail::machine::wait_for_copies<0>();
    barrier(site);
  }

  std::uint8_t* shared;
  int threads;
};

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda
