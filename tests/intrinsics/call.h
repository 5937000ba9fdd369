// One call of an intrinsic as plain bytes, the same for x86, the emulator and the GPU.
#pragma once

#include <cstddef>
#include <cstdint>

namespace avx2cuda::differential {

inline constexpr unsigned kVectorBytes = 32;
inline constexpr unsigned kScalarsAt = 3 * kVectorBytes;
inline constexpr unsigned kPointersAt = kScalarsAt + 32;

// The memory that pointers point into. Each call of a batch has a window of its own.
inline constexpr std::size_t kWindowBytes = 128;
inline constexpr std::size_t kMemoryBytes = 256 * kWindowBytes;

// Three vectors, then the scalars, then two pointers as 64-bit offsets into the batch's memory.
struct alignas(kVectorBytes) Call {
  std::uint8_t bytes[kPointersAt + 32] = {};
};

struct alignas(kVectorBytes) Outcome {
  std::uint8_t vector[kVectorBytes] = {};
  std::uint64_t scalars[8] = {};  // One for each lane, since they must all agree.
};

struct Batch {
  const Call* calls = nullptr;
  Outcome* outcomes = nullptr;
  std::size_t count = 0;
  std::uint8_t* memory = nullptr;
  bool in_local_memory = false;  // Each call works on a copy of its window in a local variable.
};

}  // namespace avx2cuda::differential
