// The GPU's operations on blocks. emulated_block.h has the same ones for the emulator.
#pragma once

#include <avx2cuda/group.h>
#include <cuda_runtime.h>

namespace avx2cuda::detail::machine {
inline namespace AVX2CUDA_BACKEND {

// Only the emulator keeps track of where a call was made.
struct Site {
  static AVX2CUDA_DEVICE Site here() { return {}; }
};

AVX2CUDA_DEVICE void barrier(int /*threads*/, int /*width*/, Site /*site*/) { __syncthreads(); }

// A barrier that says whether any thread has voted.
AVX2CUDA_DEVICE bool barrier_any(bool vote, int /*threads*/, int /*width*/, Site /*site*/) {
  return __syncthreads_or(vote ? 1 : 0) != 0;
}

// Starts to copy a piece of global memory to shared memory. Both places are multiples of Bytes. The
// bytes before `first` are not wanted.
template <int Bytes>
AVX2CUDA_DEVICE void copy_async(bool is_wanted, std::uint8_t* to, const std::uint8_t* from,
                                int /*first*/, Site /*site*/) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  const auto place = static_cast<unsigned>(__cvta_generic_to_shared(to));
  // nvcc would branch round each copy, and work out its addresses again.
#define AVX2CUDA_COPY_IF(cache, bytes)                                   \
  asm volatile("{.reg .pred p; setp.ne.u32 p, %2, 0; @p cp.async." cache \
               ".shared.global [%0], [%1], " bytes ";}" ::"r"(place),    \
               "l"(from), "r"(unsigned{is_wanted}))
  if constexpr (Bytes == 16) {
    AVX2CUDA_COPY_IF("cg", "16");
  } else {
    AVX2CUDA_COPY_IF("ca", "4");
  }
#undef AVX2CUDA_COPY_IF
#else
  if (!is_wanted) return;
  Word words[Bytes / 4];
  load_wide<Bytes / 4>(words, from);
  store_wide<Bytes / 4>(to, words);
#endif
}

// Ends a batch of this thread's copies.
AVX2CUDA_DEVICE void commit_copies() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;");
#endif
}

// Waits for all but its last so many batches.
template <int Pending>
AVX2CUDA_DEVICE void wait_for_copies() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
}

// Every thread of the warp takes part. Each gets the words that the thread `from_lane` sends.
template <int Count>
AVX2CUDA_DEVICE void exchange(Word* received, const Word* sent, unsigned from_lane, int /*threads*/,
                              int /*width*/, Site /*site*/) {
  AVX2CUDA_UNROLL
  for (int s = 0; s < Count; ++s) received[s] = shuffle(~0U, sent[s], from_lane, 32);
}

AVX2CUDA_DEVICE void will_access_bytes(const void* /*address*/, std::size_t /*bytes*/,
                                       bool /*writes*/, Site /*site*/) {}

template <class T, int Size>
AVX2CUDA_DEVICE void will_access(const T (& /*array*/)[Size], int /*first*/, int /*count*/,
                                 bool /*writes*/, Site /*site*/) {}

template <int Threads, class Memory, class Body>
__global__ void __launch_bounds__(Threads) block_kernel(const Body body) {
  __shared__ Memory memory;
  body(blockIdx.x, memory);
}

template <int Threads, int Width, class Memory, class Body>
void launch_blocks(std::uint32_t blocks, const Body& body, void* stream) {
  block_kernel<Threads, Memory><<<blocks, Threads, 0, static_cast<cudaStream_t>(stream)>>>(body);
}

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda::detail::machine
