// What the passes over a slab of iterations have in common.
#pragma once

#include <avx2cuda/block.h>
#include <avx2cuda/port/modes.h>

namespace avx2cuda::detail {

// A loop may take so much, however little data it has.
inline constexpr std::int64_t kFewScratchBytes = std::int64_t{4} << 20;

AVX2CUDA_HOST_DEVICE constexpr std::int64_t parts_of(std::int64_t whole, std::int64_t part) {
  return (whole + part - 1) / part;
}

AVX2CUDA_HOST_DEVICE constexpr int log2_of(int power) {
  return power > 1 ? 1 + log2_of(power / 2) : 0;
}

// The size of an array in scratch memory.
AVX2CUDA_HOST_DEVICE constexpr std::int64_t in_lines(std::int64_t bytes) {
  return parts_of(bytes, 128) * 128;
}

inline namespace AVX2CUDA_BACKEND {

template <int Count, bool IsUnrolled, class Step>
AVX2CUDA_DEVICE void repeat(const Step& step) {
  if constexpr (IsUnrolled) {
    AVX2CUDA_UNROLL
    for (int k = 0; k < Count; ++k) step(k);
  } else {
    AVX2CUDA_ROLLED
    for (int k = 0; k < Count; ++k) step(k);
  }
}

// Runs a pass whose groups hear from the others of their warp.
template <class Passes>
struct InWarps {
#if AVX2CUDA_GPU
  AVX2CUDA_EITHER_SIDE(Pass) void operator()(const Pass& pass, std::int64_t warps) const {
    passes(pass, warps * Block<typename Pass::G, 1>::groups);
  }
#else
  template <class Pass>
  struct Warps {
    std::int64_t launch(void* stream) const {
      using B = Block<typename Pass::G, 1>;
      const auto run = [&](std::int64_t warp, char& /*shared*/) {
        pass(warp * B::groups + B::group());
      };
      launch_blocks<B, char>(static_cast<std::uint32_t>(count), run, stream);
      return count * B::groups;
    }

    const Pass& pass;
    std::int64_t count;
  };

  template <class Pass>
  void operator()(const Pass& pass, std::int64_t warps) const {
    passes.in_blocks(Warps<Pass>{pass, warps});
  }
#endif

  const Passes& passes;
};

struct Slab {
  AVX2CUDA_HOST_DEVICE std::int64_t leaves(int size) const { return parts_of(count, size); }

  // Unrolled, a short leaf's loads overlap.
  template <int Size, bool IsUnrolled = false, class Visit>
  AVX2CUDA_DEVICE void for_each_in(std::int64_t leaf, const Visit& visit) const {
    const std::int64_t left = count - leaf * Size;
    if constexpr (IsUnrolled && Size <= 8) {
      if (left >= Size)
        return repeat<Size, true>([&](int k) AVX2CUDA_INLINED { visit(first + leaf * Size + k); });
    }
    const int own = left > Size ? Size : static_cast<int>(left);
    AVX2CUDA_ROLLED
    for (int k = 0; k < own; ++k) visit(first + leaf * Size + k);
  }

  std::int64_t first;
  std::int64_t count;
};

template <class Body>
AVX2CUDA_HOST_DEVICE unsigned modes_of(const Body& /*body*/) {
  return 0;
}
template <class Body>
AVX2CUDA_HOST_DEVICE unsigned modes_of(const InMode<Body>& body) {
  return body.callers_modes;
}

template <class Body>
struct BodyPass {
  using G = typename Body::G;

  // The body, with this thread in the caller's modes.
  AVX2CUDA_DEVICE const Body& entered() const {
    if constexpr (kIsModal<G>) fp::use_mxcsr(modes_of(body));
    return body;
  }

  Body body;
};

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda::detail
