// Lets a parallel loop read plain host memory at places that nothing can foresee.
//
// Such a pointer reaches the kernel as the host's own address, with a window's number in its top
// bits. The window is a copy of some bytes around it. A thread that reads outside it, or where the
// loop writes, says so and stops. The host then drops the results, and may try a wider window.
#pragma once

#include <avx2cuda/config.h>

#include <cstdint>

namespace avx2cuda::detail {

// In device memory.
struct ReadWindows {
  static constexpr int kMost = 7;
  static constexpr int kMostWritten = 16;
  static constexpr int kTagShift = 60;

  static constexpr std::uint64_t tag_of(int window) {
    return std::uint64_t{1} * (window + 1) << kTagShift;
  }

  struct Span {
    long long begin = INT64_MAX;
    long long end = INT64_MIN;
  };

  Span held[kMost];
  const std::uint8_t* copies[kMost] = {};
  Span written[kMostWritten];
  int written_count = 0;

  Span missed[kMost];
  int meeting_window = -1;
  int meeting_write = 0;
};

// What ends a launch on the emulator.
struct LeftWindow {};

}  // namespace avx2cuda::detail
