// Chooses the back end: nvcc compiles for the GPU, a host compiler for the emulator.
#pragma once

// AVX2CUDA_BACKEND names an inline namespace for whatever host code sees differently under the two
// back ends, so that both can be linked into one program. AVX2CUDA_DEVICE_CALL marks a function
// that is too large to inline, and AVX2CUDA_INLINED a lambda that must be inlined.
// AVX2CUDA_EITHER_SIDE starts a template with some instances for the host and some for the device.
#ifdef __CUDACC__
#define AVX2CUDA_GPU 1
#define AVX2CUDA_BACKEND on_gpu
#define AVX2CUDA_DEVICE __device__ __forceinline__
#define AVX2CUDA_DEVICE_CALL __device__ __noinline__
#define AVX2CUDA_INLINED __attribute__((always_inline))
#define AVX2CUDA_HOST_DEVICE __host__ __device__ __forceinline__
#define AVX2CUDA_EITHER_SIDE(...)                               \
  _Pragma("nv_exec_check_disable") template <class __VA_ARGS__> \
  __host__ __device__
#else
#define AVX2CUDA_GPU 0
#define AVX2CUDA_BACKEND on_emulator
#define AVX2CUDA_DEVICE inline
#define AVX2CUDA_DEVICE_CALL __attribute__((noinline))
#define AVX2CUDA_INLINED
#define AVX2CUDA_HOST_DEVICE inline
#define AVX2CUDA_EITHER_SIDE(...) template <class __VA_ARGS__>
#endif

// The first goes before a loop over a thread's words, which stay in registers only if it is
// unrolled. The second goes before one whose body is too large to copy, and the third before a long
// one whose loads should overlap.
#ifdef __CUDA_ARCH__
#define AVX2CUDA_UNROLL _Pragma("unroll")
#define AVX2CUDA_ROLLED _Pragma("unroll 1")
#define AVX2CUDA_PARTLY_UNROLLED _Pragma("unroll 8")
#else
#define AVX2CUDA_UNROLL
#define AVX2CUDA_ROLLED
#define AVX2CUDA_PARTLY_UNROLLED
#endif

namespace avx2cuda {

enum class Math {
  Strict,   // x86's bits.
  Precise,  // Leaves a NaN that arithmetic returns, and the rcp and rsqrt estimates, to the GPU.
  Fast,     // Also allows contraction, flushed denormals and approximate division and square root.
  Modal,    // For generated code: Strict, under the modes that fp::use_mxcsr last gave this thread.
};

// For generated code: how a kernel reaches memory.
enum class Addressing {
  Direct,
  FixedPointers,  // No pointer that it loads changes while it runs, or leads to a local variable.
  OnDemand,       // It is one group, which may ask the host for pages: see detail/paging.h.
  Guarded,        // It reads some pointers through windows: see detail/read_windows.h.
};

}  // namespace avx2cuda
