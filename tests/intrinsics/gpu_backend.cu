#include <stdexcept>
#include <string>

#include "intrinsics/backend.h"

namespace avx2cuda::differential {
namespace {

constexpr std::size_t kMostCalls = 65536;

void check_cuda(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

// The GPU uses the guarded memory in place, so that it too faults beyond the ends.
struct DeviceBuffers {
  DeviceBuffers() {
    check_cuda(cudaMalloc(&calls, kMostCalls * sizeof(Call)));
    check_cuda(cudaMalloc(&outcomes, kMostCalls * sizeof(Outcome)));
    check_cuda(cudaHostRegister(guarded_memory(), kMemoryBytes, cudaHostRegisterMapped));
    check_cuda(cudaHostGetDevicePointer(&memory, guarded_memory(), 0));
  }

  Call* calls = nullptr;
  Outcome* outcomes = nullptr;
  std::uint8_t* memory = nullptr;
};

}  // namespace

bool backend_is_present() {
  int devices = 0;
  return cudaGetDeviceCount(&devices) == cudaSuccess && devices > 0;
}

void run_on_backend(int variant, const Batch& batch) {
  static const DeviceBuffers device;
  if (batch.count > kMostCalls) throw std::length_error("the batch has too many calls");
  check_cuda(cudaMemcpy(device.calls, batch.calls, batch.count * sizeof(Call), cudaMemcpyDefault));
  check_cuda(cudaMemset(device.outcomes, 0xa5, batch.count * sizeof(Outcome)));
  const Batch on_device{device.calls, device.outcomes, batch.count, device.memory,
                        batch.in_local_memory};
  if (!find_launch(variant)(variant, on_device)) throw std::runtime_error("prepare_math failed");
  check_cuda(cudaGetLastError());
  check_cuda(cudaMemcpy(batch.outcomes, device.outcomes, batch.count * sizeof(Outcome),
                        cudaMemcpyDefault));
}

}  // namespace avx2cuda::differential
