// The functions of <avx2cuda/host.h>.
#include <avx2cuda/host.h>

#include <cstdio>
#include <cstdlib>

#include "host/device_memory.h"
#include "host/failure.h"

namespace avx2cuda::detail {

// Calls use `report`, which brings this file into every generated library, and the mirrors' with
// it.
[[gnu::used]] const auto kMirrorApi = &avx2cuda_mirror;

namespace {

thread_local std::uint64_t error_count = 0;

}  // namespace

std::uint64_t errors_reported() { return error_count; }

avx2cuda_status report(const char* function, const Failure& failure) {
  ++error_count;
  const avx2cuda_error error{failure.status, function, failure.argument.c_str(),
                             failure.cause.c_str()};
  const ErrorHandler handler = process().handler();
  if (handler.function != nullptr) {
    handler.function(&error, handler.user_data);
    return failure.status;
  }
  if (failure.argument.empty()) {
    std::fprintf(stderr, "avx2cuda: error: %s: %s\n", function, error.cause);
  } else {
    std::fprintf(stderr, "avx2cuda: error: %s: argument '%s': %s\n", function, error.argument,
                 error.cause);
  }
  std::abort();
}

namespace {

void report_bad_free(const char* function, const char* allocator) {
  report(function, {AVX2CUDA_ERROR_INVALID_ARGUMENT, "memory",
                    std::string("it did not come from ") + allocator + ", or was already freed"});
}

}  // namespace
}  // namespace avx2cuda::detail

using namespace avx2cuda::detail;

void avx2cuda_set_error_handler(avx2cuda_error_handler handler, void* user_data) {
  process().set_handler({handler, user_data});
}

const char* avx2cuda_status_string(avx2cuda_status status) {
  switch (status) {
    case AVX2CUDA_SUCCESS:
      return "success";
    case AVX2CUDA_ERROR_NO_GPU:
      return "no GPU";
    case AVX2CUDA_ERROR_OLD_DRIVER:
      return "driver too old";
    case AVX2CUDA_ERROR_WRONG_ARCHITECTURE:
      return "wrong GPU architecture";
    case AVX2CUDA_ERROR_OUT_OF_MEMORY:
      return "out of memory";
    case AVX2CUDA_ERROR_KERNEL_FAULT:
      return "kernel fault";
    case AVX2CUDA_ERROR_UNKNOWN_EXTENT:
      return "unknown extent";
    case AVX2CUDA_ERROR_HOST_MEMORY:
      return "plain host memory";
    case AVX2CUDA_ERROR_INVALID_ARGUMENT:
      return "invalid argument";
    case AVX2CUDA_ERROR_RUNTIME:
      return "runtime error";
    case AVX2CUDA_ERROR_NOT_PARALLEL:
      return "not parallel";
    case AVX2CUDA_ERROR_DIFFERENT:
      return "different from the original";
    case AVX2CUDA_ERROR_STALE_MIRROR:
      return "stale mirror";
  }
  return "unknown status";
}

void* avx2cuda_alloc(size_t bytes) {
  return allocate_block("avx2cuda_alloc", BlockKind::Shared, bytes);
}

void avx2cuda_free(void* memory) {
  if (memory != nullptr && !process().release(BlockKind::Shared, memory)) {
    report_bad_free("avx2cuda_free", "avx2cuda_alloc");
  }
}

int avx2cuda_backend_available(avx2cuda_backend backend) {
  link_backend();
  const bool available =
      backend == AVX2CUDA_BACKEND_CUDA ? working_gpu() != nullptr : process().has_emulator();
  return available ? 1 : 0;
}

void* avx2cuda_device_alloc(size_t bytes) {
  return allocate_on_device("avx2cuda_device_alloc", bytes);
}

void* avx2cuda_device_alloc_on(avx2cuda_backend backend, size_t bytes) {
  return allocate_on("avx2cuda_device_alloc", backend, bytes);
}

void avx2cuda_device_free(void* memory) {
  if (memory == nullptr || process().release(BlockKind::EmulatedDevice, memory)) return;
  if (GpuServices* gpu = working_gpu()) {
    gpu->device_free(memory);
  } else {
    report_bad_free("avx2cuda_device_free", "avx2cuda_device_alloc");
  }
}

avx2cuda_status avx2cuda_copy(void* to, const void* from, size_t bytes) {
  if (bytes == 0) return AVX2CUDA_SUCCESS;
  for (const auto& [name, memory] :
       {std::pair<const char*, const void*>{"to", to}, {"from", from}}) {
    const Block block = process().find(address_of(memory));
    const auto room = static_cast<std::size_t>(block.bytes.end - address_of(memory));
    if (memory == nullptr || (block.kind != BlockKind::None && bytes > room)) {
      return report("avx2cuda_copy",
                    {AVX2CUDA_ERROR_INVALID_ARGUMENT, name,
                     memory == nullptr ? "it is null" : "the copy runs past its allocation's end"});
    }
  }
  return copy_and_wait("avx2cuda_copy", to, from, bytes);
}

avx2cuda_status avx2cuda_synchronize(avx2cuda_stream stream) {
  GpuServices* gpu = default_gpu();
  return gpu != nullptr ? gpu->synchronize(stream) : AVX2CUDA_SUCCESS;
}

void avx2cuda_set_memory_limit(size_t bytes) { process().set_memory_limit(bytes); }

void avx2cuda_trim() { process().trim(); }
