// How an error travels from where it is found to the user's handler.
#pragma once

#include <avx2cuda/host.h>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <new>
#include <string>
#include <utility>

namespace avx2cuda::detail {

struct Failure {
  avx2cuda_status status = AVX2CUDA_SUCCESS;
  std::string argument;
  std::string cause;
  bool is_bad_address = false;  // in a kernel
};

inline Failure out_of_memory(const char* kind, std::size_t bytes) {
  return {
      AVX2CUDA_ERROR_OUT_OF_MEMORY, "",
      "out of memory: cannot allocate " + std::to_string(bytes) + " bytes of " + kind + " memory"};
}

// Calls the process's handler, and returns the failure's status if the handler returns.
avx2cuda_status report(const char* function, const Failure& failure);
std::uint64_t errors_reported();  // By this thread.

// Runs the action and returns what it threw; the status is AVX2CUDA_SUCCESS if nothing.
template <class Action>
Failure attempt(const Action& action) {
  try {
    action();
    return {};
  } catch (Failure& failure) {
    return std::move(failure);
  } catch (const std::bad_alloc&) {
    return {AVX2CUDA_ERROR_OUT_OF_MEMORY, "", "out of memory"};
  } catch (const std::exception& error) {
    return {AVX2CUDA_ERROR_RUNTIME, "", error.what()};
  }
}

// The handler runs after the action has let go of everything, so it may throw or call again.
template <class Action>
avx2cuda_status attempt_and_report(const char* function, const Action& action) {
  const Failure failure = attempt(action);
  return failure.status == AVX2CUDA_SUCCESS ? AVX2CUDA_SUCCESS : report(function, failure);
}

}  // namespace avx2cuda::detail
