// What the generated calls of the runtime stand on, on the GPU and in the emulator. Operands and
// results do not pass through the runtime's own loads and stores.
#pragma once

#include <avx2cuda/warp.h>

#if !AVX2CUDA_GPU
#include <avx2cuda/emulator.h>
#endif

#include "intrinsics/backend.h"

namespace avx2cuda::differential {
inline namespace AVX2CUDA_BACKEND {

struct AnyPointer {
  template <class T>
  AVX2CUDA_DEVICE operator T*() const {
    return reinterpret_cast<T*>(address);
  }
  std::uint8_t* address;
};

// One lane's view of a call.
template <class G>
class Lane {
 public:
  AVX2CUDA_DEVICE Lane(const Call& call, std::uint8_t* memory, std::ptrdiff_t memory_start)
      : call_(call), memory_(memory), memory_start_(memory_start) {
    AVX2CUDA_UNROLL
    for (int i = 0; i < 3 * kOwn; ++i) {
      operands_[i] = scalar<Word>(4 * (i / kOwn * 8 + G::lane() * kOwn + i % kOwn));
    }
  }

  // The upper lanes of a 128-bit vector get the rest of the operand, which must have no effect.
  template <class V>
  AVX2CUDA_DEVICE V vector(int index) const {
    V v;
    AVX2CUDA_UNROLL
    for (int s = 0; s < V::kLaneWords; ++s) v.w[s] = operands_[index * kOwn + s];
    return v;
  }

  template <class T>
  AVX2CUDA_DEVICE T scalar(unsigned offset) const {
    return *reinterpret_cast<const T*>(call_.bytes + offset);
  }

  AVX2CUDA_DEVICE AnyPointer pointer(unsigned offset) const {
    return {memory_ + (scalar<std::ptrdiff_t>(offset) - memory_start_)};
  }

  // The generated code names the type, so a result of another type does not compile.
  template <class Expected, class T>
  AVX2CUDA_DEVICE void give(T result) {
    static_assert(std::is_same_v<Expected, T>, "the runtime and the table disagree on a result");
    if constexpr (std::is_arithmetic_v<T>) {
      scalar_result_ = detail::to_bits(result);
    } else {
      AVX2CUDA_UNROLL
      for (int s = 0; s < T::kLaneWords; ++s) result_[s] = result.w[s];
    }
  }

  AVX2CUDA_DEVICE void report(Outcome& outcome) const {
    Word* own = reinterpret_cast<Word*>(outcome.vector) + G::lane() * kOwn;
    AVX2CUDA_UNROLL
    for (int s = 0; s < kOwn; ++s) own[s] = result_[s];
    outcome.scalars[G::lane()] = scalar_result_;
  }

 private:
  static constexpr int kOwn = 8 / G::lanes;

  const Call& call_;
  std::uint8_t* memory_;
  std::ptrdiff_t memory_start_;
  Word operands_[3 * kOwn];
  Word result_[kOwn] = {};
  std::uint64_t scalar_result_ = 0;
};

template <class V, class... Words>
AVX2CUDA_DEVICE V literal(Words... words) {
  return from_elements<V, Word>(words...);
}

// A Chunk has a group type G, and a function that runs any of a few dozen variants. That compiles
// several times faster than a kernel for each.
template <class Chunk>
AVX2CUDA_DEVICE void run_call(int variant, const Batch& batch, std::size_t index) {
  using G = typename Chunk::G;
  const bool is_local = Chunk::kUsesMemory && batch.in_local_memory;
  const std::size_t window = is_local ? index * kWindowBytes : 0;
  alignas(kVectorBytes) std::uint8_t local[kWindowBytes];
  if (is_local) __builtin_memcpy(local, batch.memory + window, kWindowBytes);

  Lane<G> lane(batch.calls[index], is_local ? local : batch.memory, window);
  Chunk::run(variant, lane);
  lane.report(batch.outcomes[index]);

  // Every lane's copy must be complete, so the lanes take turns to hand theirs back.
  if (is_local) {
    G::sync();
    if (index % G::lanes == static_cast<std::size_t>(G::lane())) {
      __builtin_memcpy(batch.memory + window, local, kWindowBytes);
    }
  }
}

#if AVX2CUDA_GPU
template <class Chunk>
__global__ void run_calls(int variant, Batch batch) {
  const std::size_t index = (blockIdx.x * blockDim.x + threadIdx.x) / Chunk::G::lanes;
  if (index < batch.count) run_call<Chunk>(variant, batch, index);
}
#endif

template <class Chunk>
bool launch(int variant, const Batch& batch) {
  using G = typename Chunk::G;
  if (!prepare_math<G::math>()) return false;
#if AVX2CUDA_GPU
  constexpr unsigned kBlock = 128;
  run_calls<Chunk><<<(batch.count * G::lanes + kBlock - 1) / kBlock, kBlock>>>(variant, batch);
#else
  emulator::run_groups(G::lanes, batch.count,
                       [&](std::uint64_t index) { run_call<Chunk>(variant, batch, index); });
#endif
  return true;
}

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda::differential
