// Launches a kernel's form for blocks, whose shared memory is sized for each launch.
#pragma once

#include <avx2cuda/block.h>
#include <avx2cuda/port/box.h>
#include <avx2cuda/port/grid.h>

namespace avx2cuda::detail {

struct BlockSizes {
  std::int64_t blocks[3];
  int threads;
  int shared_bytes;
  std::int64_t groups;  // of one block. One that runs several iterations counts for each.
};

inline namespace AVX2CUDA_BACKEND {

template <class Run>
AVX2CUDA_DEVICE void run_block(const Run& run, const Grid& grid, std::uint32_t block,
                               std::uint8_t* shared) {
  run_iteration<3>([&](std::int64_t i, std::int64_t j, std::int64_t k)
                       AVX2CUDA_INLINED { run(i, j, k, shared); },
                   grid, block);
}

#if AVX2CUDA_GPU

template <class Run>
__global__ void __launch_bounds__(Run::kMostThreads, Run::kResidentBlocks)
    reuse_kernel(const Run run, const Grid grid) {
  extern __shared__ uint4 shared[];
  run_block(run, grid, blockIdx.x, reinterpret_cast<std::uint8_t*>(shared));
}

// 0 if there is no answer, which the launch will then report.
inline int device_attribute(cudaDeviceAttr attribute) {
  int device = 0;
  int value = 0;
  if (cudaGetDevice(&device) == cudaSuccess) cudaDeviceGetAttribute(&value, attribute, device);
  return value;
}

inline int multiprocessors() { return device_attribute(cudaDevAttrMultiProcessorCount); }
inline int most_shared_bytes() { return device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin); }

template <class Run>
void launch_reuse(const Run& run, const BlockSizes& sizes, const Grid& grid, void* stream) {
  constexpr int kWithoutAsking = 48 * 1024;
  // The limit is the kernel's, so all threads of the host must ask for the same.
  if (sizes.shared_bytes > kWithoutAsking) {
    cudaFuncSetAttribute(reuse_kernel<Run>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                         most_shared_bytes());
  }
  reuse_kernel<<<grid.groups, sizes.threads, sizes.shared_bytes,
                 static_cast<cudaStream_t>(stream)>>>(run, grid);
}

#else

inline int multiprocessors() { return 1; }
inline int most_shared_bytes() { return 96 * 1024; }

template <class Run>
void launch_reuse(const Run& run, const BlockSizes& sizes, const Grid& grid, void* /*stream*/) {
  const auto body = [&](std::uint32_t block, void* shared) {
    run_block(run, grid, block, static_cast<std::uint8_t*>(shared));
  };
  const auto erased = [](const void* own, std::uint32_t block, void* shared) {
    (*static_cast<decltype(&body)>(own))(block, shared);
  };
  machine::run_blocks({grid.groups, sizes.threads, Run::kLanes,
                       static_cast<std::size_t>(sizes.shared_bytes), 16, erased, &body});
}

#endif

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda::detail
