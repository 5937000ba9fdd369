// What the benchmarks of whole calls share.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <stdexcept>
#include <vector>

namespace bench {

using Action = std::function<void()>;

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

struct Times {
  double baseline;
  double port;
};

// Medians in microseconds. The two take turns, so that drift affects both alike. `settle` follows
// each, and is not timed.
inline Times time_both(
    const Action& baseline, const Action& port, int rounds, const Action& settle = [] {}) {
  constexpr int kWarmUpRounds = 3;
  std::vector<double> times[2];
  for (int round = -kWarmUpRounds; round < rounds; ++round) {
    for (const int side : {0, 1}) {
      const auto start = std::chrono::steady_clock::now();
      (side == 0 ? baseline : port)();
      const std::chrono::duration<double, std::micro> time =
          std::chrono::steady_clock::now() - start;
      if (round >= 0) times[side].push_back(time.count());
      settle();
    }
  }
  for (std::vector<double>& side : times) std::sort(side.begin(), side.end());
  return {times[0][rounds / 2], times[1][rounds / 2]};
}

}  // namespace bench
