// What the passes over a slab of iterations have in common.
#pragma once

#include <avx2cuda/port/modes.h>

namespace avx2cuda::detail {

AVX2CUDA_HOST_DEVICE constexpr std::int64_t parts_of(std::int64_t whole, std::int64_t part) {
  return (whole + part - 1) / part;
}

// The size of an array in scratch memory.
AVX2CUDA_HOST_DEVICE constexpr std::int64_t in_lines(std::int64_t bytes) {
  return parts_of(bytes, 128) * 128;
}

inline namespace AVX2CUDA_BACKEND {

struct Slab {
  AVX2CUDA_HOST_DEVICE std::int64_t leaves(int size) const { return parts_of(count, size); }

  template <int Size, class Visit>
  AVX2CUDA_DEVICE void for_each_in(std::int64_t leaf, const Visit& visit) const {
    const std::int64_t left = count - leaf * Size;
    const int own = Size == 1 || left > Size ? Size : static_cast<int>(left);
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
