#include <algorithm>
#include <memory>
#include <stdexcept>

#include "permute_shuffle.h"
#include "rearrange.h"

namespace {

constexpr unsigned kBlockThreads = 256;

__global__ void rearrange_kernel(const float* a, const float* b, float* reversed, float* merged,
                                 std::size_t size) {
  const std::size_t group = (std::size_t{blockIdx.x} * blockDim.x + threadIdx.x) / Octet::lanes;
  const std::size_t i = 8 * group;
  // The test is the same in all lanes, so a group leaves as a whole.
  if (i < size) rearrange(a + i, b + i, reversed + i, merged + i);
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

}  // namespace

Rearranged permute_shuffle(const std::vector<float>& a, const std::vector<float>& b) {
  const std::size_t size = a.size();
  if (size == 0) return {};
  float* data = nullptr;
  check(cudaMallocHost(&data, 4 * size * sizeof(float)));  // Kernels can address it too.
  const std::unique_ptr<float, decltype(&cudaFreeHost)> owner(data, cudaFreeHost);
  std::copy(a.begin(), a.end(), data);
  std::copy(b.begin(), b.end(), data + size);
  float* reversed = data + 2 * size;
  float* merged = data + 3 * size;

  const std::size_t threads = size / 8 * Octet::lanes;
  const auto blocks = static_cast<unsigned>((threads + kBlockThreads - 1) / kBlockThreads);
  rearrange_kernel<<<blocks, kBlockThreads>>>(data, data + size, reversed, merged, size);
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
  return {{reversed, reversed + size}, {merged, merged + size}};
}
