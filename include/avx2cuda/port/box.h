// What the host knows of a launch when it decides whether a kernel's form for blocks will do.
#pragma once

#include <avx2cuda/config.h>

#include <cstdint>
#include <initializer_list>

namespace avx2cuda {

// The iterations of a launch. A level that the nest lacks has one.
struct Box {
  std::int64_t first[3];
  std::int64_t size[3];
};

// How far below, or above, its first value a counter's steps take a sum.
AVX2CUDA_HOST_DEVICE std::int64_t lowest_move(std::int64_t stride, std::int64_t count) {
  return stride < 0 ? stride * (count - 1) : 0;
}
AVX2CUDA_HOST_DEVICE std::int64_t highest_move(std::int64_t stride, std::int64_t count) {
  return stride > 0 ? stride * (count - 1) : 0;
}

// The bytes that an access may touch in one iteration of a launch.
struct Reach {
  // The same in each of so many steps of an inner loop.
  [[nodiscard]] Reach over(std::int64_t stride, std::int64_t count) const {
    Reach all = *this;
    all.first += lowest_move(stride, count);
    all.bytes += highest_move(stride, count) - lowest_move(stride, count);
    if (count <= 0 || bytes == 0) all.bytes = 0;
    return all;
  }

  const char* first;  // where all counters are 0
  std::int64_t bytes;
  std::int64_t strides[3];
};

// Whether no iteration touches a byte through two of these.
bool are_apart(const Box& box, std::initializer_list<Reach> all);
// Or else they begin at the same byte in each iteration.
bool are_apart_or_in_step(const Box& box, const Reach& a, const Reach& b);

namespace detail {

// Whether to run a launch in blocks, if that `pays`. AVX2CUDA_REUSE may say otherwise.
bool wants_blocks(bool pays);

}  // namespace detail
}  // namespace avx2cuda
