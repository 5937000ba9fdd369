// Chooses the back end: nvcc compiles for the GPU, a host compiler for the emulator.
#pragma once

// AVX2CUDA_BACKEND names an inline namespace for whatever host code sees differently under the two
// back ends, so that both can be linked into one program.
#ifdef __CUDACC__
#define AVX2CUDA_GPU 1
#define AVX2CUDA_BACKEND on_gpu
#define AVX2CUDA_DEVICE __device__ __forceinline__
#define AVX2CUDA_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define AVX2CUDA_GPU 0
#define AVX2CUDA_BACKEND on_emulator
#define AVX2CUDA_DEVICE inline
#define AVX2CUDA_HOST_DEVICE inline
#endif

// Goes before a loop over a thread's words, which stay in registers only if it is unrolled.
#ifdef __CUDA_ARCH__
#define AVX2CUDA_UNROLL _Pragma("unroll")
#else
#define AVX2CUDA_UNROLL
#endif

namespace avx2cuda {

enum class Math {
  Precise,  // x86's bits, except in a NaN that arithmetic returns and in rcp and rsqrt estimates.
  Strict,   // Those too.
  Fast,     // Allows contraction, flushed denormals and approximate division and square root.
};

}  // namespace avx2cuda
