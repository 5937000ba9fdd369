// What host memory held before a call's early steps changed it, for a call that is refused later.
#pragma once

#include <array>
#include <bitset>
#include <mutex>
#include <unordered_map>

#include "host/pages.h"

namespace avx2cuda::detail {

// Several threads may save at once.
class UndoLog {
 public:
  // A byte keeps the value that was saved first.
  void save(Range bytes);
  // Saves only the bytes at which the two copies differ: the others may be another thread's.
  void save_changes(Range bytes, const std::byte* now, const std::byte* before);
  // Nothing is saved from here on.
  void close() { is_open_ = false; }
  // Nor will anything be undone, since the memory may be gone.
  void forget() {
    close();
    pages_.clear();
  }
  void undo();

 private:
  struct Page {
    std::array<std::byte, kPageBytes> bytes;
    std::bitset<kPageBytes> is_saved;
  };

  std::mutex mutex_;
  std::unordered_map<Address, Page> pages_;
  bool is_open_ = true;
};

}  // namespace avx2cuda::detail
