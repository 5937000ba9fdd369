#include "host/ports.inc"
#include "host/usage.h"

host_test::Count host_test::used_gpu_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  if (cudaMemGetInfo(&free, &total) != cudaSuccess) std::abort();
  return static_cast<Count>(total - free);
}
