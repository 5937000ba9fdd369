// Keeps each port's last queue, so that a call like the one before need not check its steps again.
#pragma once

#include <deque>
#include <vector>

#include "schedule/queue.h"

namespace avx2cuda::detail {

class Decision {
 public:
  Queue queue;

  // True if the queue is right for these arguments, as it then has their roots. If not, it is to be
  // recorded for them.
  bool recall(const ErasedPort& port, const void* arguments);

 private:
  friend class Decisions;

  bool move_roots(const std::byte* arguments);

  decltype(ErasedPort::schedule) schedule_ = nullptr;
  std::vector<std::byte> arguments_;
  std::uint64_t modes_ = 0;
  std::vector<Range> touched_;  // for each root, counted from it
};

class Decisions {
 public:
  Decision& of(const ErasedPort& port);

 private:
  std::deque<Decision> all_;
  std::size_t next_replaced_ = 0;
};

}  // namespace avx2cuda::detail
