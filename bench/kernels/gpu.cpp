#include "gpu.h"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>

namespace bench {

void check(cudaError_t status) {
  if (status != cudaSuccess)
    throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

DeviceMemory allocate_on_device(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes));
  return DeviceMemory(memory);
}

double time_on_gpu(const std::function<void()>& prepare, const std::function<void()>& work) {
  constexpr int kCallsInBatch = 10;
  constexpr int kBatches = 7;
  cudaEvent_t start, stop;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  std::array<float, kBatches> milliseconds;
  for (float& elapsed : milliseconds) {
    prepare();
    work();  // Warms up, and keeps the GPU busy while the first timed call is enqueued.
    check(cudaEventRecord(start));
    for (int call = 0; call < kCallsInBatch; ++call) work();
    check(cudaEventRecord(stop));
    check(cudaEventSynchronize(stop));
    check(cudaGetLastError());
    check(cudaEventElapsedTime(&elapsed, start, stop));
  }
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(stop));
  std::sort(milliseconds.begin(), milliseconds.end());
  return 1e3 * milliseconds[kBatches / 2] / kCallsInBatch;
}

}  // namespace bench
