// Device code written directly on the warp runtime, with no translator involved.
#pragma once

#include <avx2cuda/warp.h>

// Eight threads hold a vector, one float each, so every move below is a warp shuffle.
using Octet = avx2cuda::Group<8>;

AVX2CUDA_DEVICE void rearrange(const float* a, const float* b, float* reversed, float* merged) {
  using namespace avx2cuda;
  const m256<Octet> x = mm256_loadu_ps<Octet>(a);
  const m256<Octet> y = mm256_loadu_ps<Octet>(b);
  mm256_storeu_ps(reversed, mm256_permute_ps<mm_shuffle(0, 1, 2, 3)>(x));
  mm256_storeu_ps(merged, mm256_shuffle_ps<mm_shuffle(1, 0, 1, 0)>(x, y));
}
