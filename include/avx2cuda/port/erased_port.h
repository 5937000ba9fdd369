// A port with its types erased, and the two ways in which the host runtime runs one.
#pragma once

#include <avx2cuda/config.h>
#include <avx2cuda/host.h>
#include <avx2cuda/port/function_ref.h>

#include <cstddef>

namespace avx2cuda::detail {

class Backend;
class Recorder;
struct LaunchSite;
struct KnownAllocations;

struct ErasedPort {
  const char* name;
  std::size_t result_bytes;  // 0 for void
  bool result_is_pointer;
  void (*schedule)(Recorder& recorder, const void* arguments);
  std::size_t argument_bytes = 0;
  void (*with_copy)(const void* arguments, FunctionRef<void(void*)> use) = nullptr;
  // Enqueues the schedule itself, for a call that cannot wait; null if the port has no such form.
  void (*enqueue_schedule)(LaunchSite& site, const KnownAllocations& allocations) = nullptr;
};

using PortUse = FunctionRef<void(const ErasedPort& port, const void* arguments)>;

Backend& cuda_backend();
Backend& emulator_backend();

inline namespace AVX2CUDA_BACKEND {

inline Backend& compiled_backend() {
#if AVX2CUDA_GPU
  return cuda_backend();
#else
  return emulator_backend();
#endif
}

}  // namespace AVX2CUDA_BACKEND

// Returns when the results are in place. After an error, `result` holds zero. It throws what the
// function has thrown.
void call_port(Backend& backend, const ErasedPort& port, const void* arguments, void* result);

// Only enqueues. `result` is device-accessible or null.
avx2cuda_status enqueue_port(Backend& backend, const ErasedPort& port, const void* arguments,
                             void* result, avx2cuda_stream stream);

}  // namespace avx2cuda::detail
