#include "cpu_timing.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <vector>

namespace bench {

double time_on_host(const std::function<void()>& work) {
  constexpr std::size_t kMostRuns = 7;
  constexpr double kEnoughMicroseconds = 100'000;
  std::vector<double> times;
  double total = 0;
  // The count stays odd, so that the median is one run's time.
  while (times.size() % 2 == 0 || (times.size() < kMostRuns && total < kEnoughMicroseconds)) {
    const auto start = std::chrono::steady_clock::now();
    work();
    const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
    times.push_back(time.count());
    total += time.count();
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

int cpu_threads() {
  int threads = 0;
#pragma omp parallel reduction(+ : threads)
  ++threads;
  return threads;
}

void run_on_all_cores(const std::function<void(Slice)>& work) {
  // Several slices for each thread even out uneven work.
  const std::size_t count = std::min(std::bit_ceil(4u * cpu_threads()), 256u);
#pragma omp parallel for schedule(dynamic)
  for (std::size_t index = 0; index < count; ++index) work({index, count});
}

}  // namespace bench
