// Lets the threads that copy a step's chunks launch them in the order of their iterations.
#pragma once

#include <atomic>
#include <cstdint>

namespace avx2cuda::detail {

class Turns {
 public:
  // False if the turn will never come.
  [[nodiscard]] bool wait_for(std::int64_t iteration) const {
    for (std::int64_t seen = next_; seen != iteration; seen = next_) {
      if (seen == kNever) return false;
      next_.wait(seen);
    }
    return true;
  }

  void pass_to(std::int64_t iteration) {
    if (std::int64_t own = next_; own != kNever) next_.compare_exchange_strong(own, iteration);
    next_.notify_all();
  }

  void give_up() {
    next_ = kNever;
    next_.notify_all();
  }

 private:
  static constexpr std::int64_t kNever = -1;

  std::atomic<std::int64_t> next_ = 0;
};

}  // namespace avx2cuda::detail
