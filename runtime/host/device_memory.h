// Device memory for the functions of <avx2cuda/host.h>, which belong to no back end.
// Each reports its errors in the name of `function`.
#pragma once

#include "host/process.h"

namespace avx2cuda::detail {

// Null if nothing in the process was built for a GPU, or there is none.
GpuServices* working_gpu();
// Where device memory lives; null for the emulator. With no emulator to turn to, a missing GPU is
// the GPU's to report.
GpuServices* default_gpu();

void* allocate_block(const char* function, BlockKind kind, std::size_t bytes);
void* allocate_on(const char* function, avx2cuda_backend backend, std::size_t bytes);
void* allocate_on_device(const char* function, std::size_t bytes);
// Between any two kinds of memory, after earlier work on the default stream.
avx2cuda_status copy_and_wait(const char* function, void* to, const void* from, std::size_t bytes);

}  // namespace avx2cuda::detail
