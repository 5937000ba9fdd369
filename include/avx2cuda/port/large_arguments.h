// How a call's arguments reach its kernels when a struct among them is too large for a launch.
#pragma once

#include <avx2cuda/config.h>
#include <avx2cuda/port/recorder.h>
#include <avx2cuda/port/stream_memory.h>

#include <algorithm>
#include <cstring>
#include <type_traits>

namespace avx2cuda {
namespace detail {
inline namespace AVX2CUDA_BACKEND {

// A launch takes 4 KiB, and from CUDA 12.1 on 32 KiB, which each thread may copy to its stack.
#if AVX2CUDA_GPU && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1201
inline constexpr std::size_t kLargestLaunchArguments = 16384;
#else
inline constexpr std::size_t kLargestLaunchArguments = 3072;
#endif

#if AVX2CUDA_GPU

struct ArgumentPiece {
  std::byte bytes[kLargestLaunchArguments];
};

template <class Piece>
__global__ void store_piece_kernel(std::byte* to, const __grid_constant__ Piece piece,
                                   unsigned size) {
  for (unsigned i = threadIdx.x; i < size; i += blockDim.x) to[i] = piece.bytes[i];
}

#endif

// Kernels carry the bytes, since a graph would read the source of a copy only when it runs.
template <class Arguments>
void store_arguments(const void* arguments, void* stream, FunctionRef<void(const void*)> use) {
  const StreamMemory memory(compiled_backend(), static_cast<avx2cuda_stream>(stream),
                            sizeof(Arguments));
  std::byte* const to = memory.data();
#if AVX2CUDA_GPU
  using Piece = std::enable_if_t<sizeof(Arguments) != 0, ArgumentPiece>;
  for (std::size_t done = 0; done < sizeof(Arguments); done += sizeof(Piece)) {
    Piece piece{};
    const std::size_t size = std::min(sizeof piece, sizeof(Arguments) - done);
    std::memcpy(&piece, static_cast<const std::byte*>(arguments) + done, size);
    store_piece_kernel<<<1, 256, 0, static_cast<cudaStream_t>(stream)>>>(
        to + done, piece, static_cast<unsigned>(size));
  }
#else
  std::memcpy(to, arguments, sizeof(Arguments));
#endif
  use(to);
}

}  // namespace AVX2CUDA_BACKEND
}  // namespace detail

inline namespace AVX2CUDA_BACKEND {

// What a body holds: the arguments if they fit, else a reference to a copy on the device.
template <class Arguments>
using LargeArguments = std::conditional_t<sizeof(Arguments) <= detail::kLargestLaunchArguments,
                                          Arguments, const Arguments&>;

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda
