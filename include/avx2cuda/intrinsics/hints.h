// Fences and hints, which do nothing: a group already sees its own stores in order, and a finished
// kernel's stores are visible to all.
#pragma once

#include <avx2cuda/primitives.h>

namespace avx2cuda {

// clang-format off
template <class G> AVX2CUDA_DEVICE void mm_sfence() {}
template <class G> AVX2CUDA_DEVICE void mm_lfence() {}
template <class G> AVX2CUDA_DEVICE void mm_mfence() {}
template <class G> AVX2CUDA_DEVICE void mm_pause() {}
template <class G> AVX2CUDA_DEVICE void mm256_zeroall() {}
template <class G> AVX2CUDA_DEVICE void mm256_zeroupper() {}
template <class G> AVX2CUDA_DEVICE void mm_clflush(const void* /*address*/) {}
// clang-format on

template <class G, int Hint>
AVX2CUDA_DEVICE void mm_prefetch(const void* /*address*/) {
  AVX2CUDA_CHECK_IMMEDIATE(Hint, 0, 7);
}

}  // namespace avx2cuda
