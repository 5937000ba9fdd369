// Says on standard error how far a long run has got.
#pragma once

#include <chrono>
#include <string>

namespace avx2cuda::driver {

// Silent for the first two seconds, and then at most one line a second.
class Progress {
 public:
  explicit Progress(std::size_t total) : total_(total) {}
  void begin_item(const std::string& name);

 private:
  using Clock = std::chrono::steady_clock;
  std::size_t total_;
  std::size_t begun_ = 0;
  Clock::time_point next_report_ = Clock::now() + std::chrono::seconds(2);
};

}  // namespace avx2cuda::driver
