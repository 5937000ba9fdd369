// Index arithmetic on plain integers, for kernels. It defines what <avx2cuda/port/index.h>
// computes: every operation is total and wraps at 64 bits.
#pragma once

#include <avx2cuda/config.h>

#include <cstdint>
#include <initializer_list>

namespace avx2cuda::plain_indexing {

AVX2CUDA_HOST_DEVICE std::int64_t quotient(std::int64_t a, std::int64_t b) {
  if (b == -1) return static_cast<std::int64_t>(0 - static_cast<std::uint64_t>(a));
  return b == 0 ? 0 : a / b;
}

// Call this by its qualified name: with mixed argument types, libm's is the better match.
AVX2CUDA_HOST_DEVICE std::int64_t remainder(std::int64_t a, std::int64_t b) {
  return b == 0 || b == -1 ? 0 : a % b;
}

AVX2CUDA_HOST_DEVICE std::int64_t unsigned_quotient(std::int64_t a, std::int64_t b) {
  if (b == 0) return 0;
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) / static_cast<std::uint64_t>(b));
}

AVX2CUDA_HOST_DEVICE std::int64_t unsigned_remainder(std::int64_t a, std::int64_t b) {
  if (b == 0) return 0;
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) % static_cast<std::uint64_t>(b));
}

// Shift counts are taken modulo 64.
AVX2CUDA_HOST_DEVICE std::int64_t shift_left(std::int64_t a, std::int64_t count) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) << (count & 63));
}

AVX2CUDA_HOST_DEVICE std::int64_t shift_right(std::int64_t a, std::int64_t count) {
  return a >> (count & 63);
}

AVX2CUDA_HOST_DEVICE std::int64_t unsigned_shift_right(std::int64_t a, std::int64_t count) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) >> (count & 63));
}

AVX2CUDA_HOST_DEVICE std::int64_t bit_and(std::int64_t a, std::int64_t b) { return a & b; }
AVX2CUDA_HOST_DEVICE std::int64_t bit_or(std::int64_t a, std::int64_t b) { return a | b; }
AVX2CUDA_HOST_DEVICE std::int64_t bit_xor(std::int64_t a, std::int64_t b) { return a ^ b; }

AVX2CUDA_HOST_DEVICE std::int64_t less(std::int64_t a, std::int64_t b) { return a < b ? 1 : 0; }
AVX2CUDA_HOST_DEVICE std::int64_t equal(std::int64_t a, std::int64_t b) { return a == b ? 1 : 0; }

AVX2CUDA_HOST_DEVICE std::int64_t unsigned_less(std::int64_t a, std::int64_t b) {
  return static_cast<std::uint64_t>(a) < static_cast<std::uint64_t>(b) ? 1 : 0;
}

AVX2CUDA_HOST_DEVICE std::int64_t select(std::int64_t condition, std::int64_t a, std::int64_t b) {
  return condition != 0 ? a : b;
}

AVX2CUDA_HOST_DEVICE std::int64_t minimum(std::int64_t a, std::int64_t b) { return a < b ? a : b; }
AVX2CUDA_HOST_DEVICE std::int64_t maximum(std::int64_t a, std::int64_t b) { return a < b ? b : a; }

template <class T>
AVX2CUDA_HOST_DEVICE std::int64_t wrap(std::int64_t x) {
  return static_cast<std::int64_t>(static_cast<T>(x));
}

// How many strides it takes to cover a distance; 0 unless both are positive.
AVX2CUDA_HOST_DEVICE std::int64_t steps(std::int64_t distance, std::int64_t stride) {
  return distance > 0 && stride > 0 ? (distance - 1) / stride + 1 : 0;
}

// Element x, or 0 if there is none.
AVX2CUDA_HOST_DEVICE std::int64_t lookup(std::initializer_list<std::int64_t> table,
                                         std::int64_t x) {
  return static_cast<std::uint64_t>(x) < table.size() ? table.begin()[x] : 0;
}

AVX2CUDA_HOST_DEVICE std::int64_t value(std::int64_t x) { return x; }

}  // namespace avx2cuda::plain_indexing
