// The seeded arguments and memory that a kernel is called with.
#pragma once

#include <xmmintrin.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "random_kernels/dice.h"
#include "random_kernels/kernel.h"

namespace avx2cuda::random_kernels {

using Bytes = std::vector<std::uint8_t>;

// The memory is four buffers, side by side. Pointers start in the middle of one.
constexpr int kBuffers = 4;
constexpr std::ptrdiff_t kBufferBytes = 128 << 10;
constexpr std::ptrdiff_t kMemoryBytes = kBuffers * kBufferBytes;

// Where the memory would start, as seen from each buffer.
using Origins = std::array<std::uint8_t*, kBuffers>;

struct Inputs {
  Inputs(Element element, int call, Dice& dice);

  [[nodiscard]] Geometry geometry_at(const Origins& origins) const;

  template <class Port, class... More>
  auto call(Port function, const Origins& origins, Geometry* placed, More... more) const {
    const unsigned usual_mode = _mm_getcsr();
    _mm_setcsr(usual_mode | mode);
    const auto result =
        function(pointer(origins, 0), pointer(origins, 1), pointer(origins, 2), pointer(origins, 3),
                 n, m, pitch, s, placed, placed->widths, more...);
    _mm_setcsr(usual_mode);
    return result;
  }

  [[nodiscard]] std::uint8_t* pointer(const Origins& origins, int i) const {
    return origins.at(pointers[i] / kBufferBytes) + pointers[i];
  }
  [[nodiscard]] std::string describe() const;

  const Bytes* memory = nullptr;
  std::array<std::ptrdiff_t, kBuffers> pointers{};  // Bytes into the memory.
  int n = 0;
  int m = 0;
  int pitch = 0;
  int s = 0;
  unsigned mode = 0;           // Bits to set in MXCSR.
  Geometry geometry{};         // Without its pointers,
  std::ptrdiff_t spacing = 0;  // which lie so many bytes apart, from a and from c.
};

}  // namespace avx2cuda::random_kernels
