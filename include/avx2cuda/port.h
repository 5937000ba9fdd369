// What generated code needs to run a port. A port is a class with these members:
//   static constexpr const char* name;
//   struct Arguments;
//   using Result = ...;
//   static void schedule(avx2cuda::Schedule&, const Arguments&);
//   struct OnDevice;  // if the schedule can run there too: see port/device_schedule.h
#pragma once

#include <avx2cuda/port/erased_port.h>
#include <avx2cuda/port/plain_index.h>
#include <avx2cuda/port/schedule.h>

#include <type_traits>

namespace avx2cuda {
namespace detail {
inline namespace AVX2CUDA_BACKEND {

template <class Port>
void run_schedule(Recorder& recorder, const void* arguments) {
  Schedule schedule(recorder);
  Port::schedule(schedule, *static_cast<const typename Port::Arguments*>(arguments));
}

template <class Arguments>
void with_copy(const void* arguments, FunctionRef<void(void*)> use) {
  Arguments copy = *static_cast<const Arguments*>(arguments);
  use(&copy);
}

template <class Port, class = void>
inline constexpr bool kRunsOnDevice = false;
template <class Port>
inline constexpr bool kRunsOnDevice<Port, std::void_t<typename Port::OnDevice>> = true;

template <class Port>
ErasedPort erase_port() {
  using Arguments = typename Port::Arguments;
  using Result = typename Port::Result;
  ErasedPort port{
      Port::name,          0, std::is_pointer_v<Result>, run_schedule<Port>, sizeof(Arguments),
      with_copy<Arguments>};
  if constexpr (!std::is_void_v<Result>) port.result_bytes = sizeof(Result);
  if constexpr (kRunsOnDevice<Port>) port.enqueue_schedule = Port::OnDevice::enqueue;
  return port;
}

}  // namespace AVX2CUDA_BACKEND
}  // namespace detail

inline namespace AVX2CUDA_BACKEND {

// Runs the port on any kind of memory, and returns when the results are in place.
template <class Port>
typename Port::Result call(const typename Port::Arguments& arguments) {
  using Result = typename Port::Result;
  const detail::ErasedPort port = detail::erase_port<Port>();
  if constexpr (std::is_void_v<Result>) {
    detail::call_port(detail::compiled_backend(), port, &arguments, nullptr);
  } else {
    std::remove_cv_t<Result> result{};
    detail::call_port(detail::compiled_backend(), port, &arguments, &result);
    return result;
  }
}

// Only enqueues the port. Its pointers, and `result` unless null, must be device-accessible.
template <class Port>
avx2cuda_status enqueue(const typename Port::Arguments& arguments, void* result,
                        avx2cuda_stream stream) {
  return detail::enqueue_port(detail::compiled_backend(), detail::erase_port<Port>(), &arguments,
                              result, stream);
}

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda
