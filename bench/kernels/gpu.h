#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <functional>
#include <memory>

namespace bench {

// Throws std::runtime_error unless CUDA succeeded.
void check(cudaError_t status);

struct DeviceFree {
  void operator()(void* memory) const { cudaFree(memory); }
};
using DeviceMemory = std::unique_ptr<void, DeviceFree>;
DeviceMemory allocate_on_device(std::size_t bytes);

// The median microseconds for one `work`, between CUDA events around several back-to-back calls on
// the default stream. `prepare` runs before each batch, untimed.
double time_on_gpu(const std::function<void()>& prepare, const std::function<void()>& work);

}  // namespace bench
