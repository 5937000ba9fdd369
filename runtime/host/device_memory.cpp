#include "host/device_memory.h"

#include <cstring>

#include "host/failure.h"

namespace avx2cuda::detail {
namespace {

GpuServices* loaded_gpu() {
  link_backend();
  return process().gpu();
}

}  // namespace

GpuServices* working_gpu() {
  GpuServices* gpu = loaded_gpu();
  return gpu != nullptr && gpu->available() ? gpu : nullptr;
}

GpuServices* default_gpu() {
  GpuServices* gpu = loaded_gpu();
  return process().has_emulator() ? working_gpu() : gpu;
}

void* allocate_block(const char* function, BlockKind kind, std::size_t bytes) {
  link_backend();
  void* memory = process().allocate(kind, bytes);
  if (memory == nullptr) {
    report(function, out_of_memory(kind == BlockKind::Shared ? "pinned" : "device", bytes));
  }
  return memory;
}

void* allocate_on(const char* function, avx2cuda_backend backend, std::size_t bytes) {
  if (backend == AVX2CUDA_BACKEND_EMULATOR)
    return allocate_block(function, BlockKind::EmulatedDevice, bytes);
  if (GpuServices* gpu = loaded_gpu()) return gpu->device_alloc(function, bytes);
  report(function,
         {AVX2CUDA_ERROR_NO_GPU, "backend", "nothing in this process was built for the GPU"});
  return nullptr;
}

void* allocate_on_device(const char* function, std::size_t bytes) {
  return allocate_on(function,
                     default_gpu() != nullptr ? AVX2CUDA_BACKEND_CUDA : AVX2CUDA_BACKEND_EMULATOR,
                     bytes);
}

avx2cuda_status copy_and_wait(const char* function, void* to, const void* from, std::size_t bytes) {
  if (GpuServices* gpu = working_gpu()) return gpu->copy_and_wait(function, to, from, bytes);
  std::memmove(to, from, bytes);
  return AVX2CUDA_SUCCESS;
}

}  // namespace avx2cuda::detail
