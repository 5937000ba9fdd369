// The mirrors of a process, and the bytes that ports have written in them.
#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "host/process.h"

namespace avx2cuda::detail {

// Ranges that neither overlap nor touch.
class RangeSet {
 public:
  void add(Range range);
  void remove(Range range);
  // Its lowest run within the window; empty if there is none.
  Range first_in(Range window) const;

  template <class Visit>
  void for_each_in(Range window, const Visit& visit) const {
    for (Range run = first_in(window); !run.empty(); run = first_in({run.end, window.end}))
      visit(run);
  }

 private:
  std::map<Address, Address> begins_;  // by end
};

class MirrorTable final : public Mirrors {
 public:
  bool add(const Mirror& mirror) override;
  void remove(const Mirror& mirror) override;
  Mirror first_ending_after(Address address) override;
  void note_write(Range bytes, bool may_repeat) override;
  void note_agreement(Range bytes) override;
  Range first_written_in(Range window) override;

 private:
  std::mutex mutex_;
  std::atomic<bool> is_empty_ = true;  // spares the lock
  std::map<Address, Mirror> mirrors_;  // by end
  RangeSet written_;
  RangeSet written_by_graphs_;
};

}  // namespace avx2cuda::detail
