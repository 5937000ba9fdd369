// A hand-written kernel that uses the warp runtime and calls a ported function.
#include <avx2cuda/warp.h>

#include <cstdio>

#include "gain_cuda.cuh"

__global__ void fill_and_gain(float* values) {
  using G = avx2cuda::Group<8>;
  avx2cuda::mm256_storeu_ps(values, avx2cuda::mm256_setr_ps<G>(1, 2, 3, 4, 5, 1, 2, 3));
  avx2cuda_device::gain<8>(values, 8);
}

int main() {
  float* values = nullptr;
  if (cudaMallocHost(&values, 8 * sizeof(float)) != cudaSuccess) return 1;
  fill_and_gain<<<1, 8>>>(values);
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  std::printf("%g %g\n", values[0], values[7]);
}
