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

enum class Element { Float, Integer };

struct Difference {
  bool identical;
  double relative;  // |actual - expected| / |expected| in the Euclidean norm; NaN if one is a NaN.
};
Difference compare_on_gpu(const void* actual, const void* expected, std::size_t words,
                          Element type);

// The true function that a kernel approximates.
enum class Formula { None, Series, Root };
// The largest error of `out`, in units in the last place, against `formula` in double precision.
double worst_ulps(Formula formula, const void* in, const void* out, std::size_t count);

}  // namespace bench
