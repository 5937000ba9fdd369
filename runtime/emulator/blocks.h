#pragma once

#include <avx2cuda/detail/emulated_block.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lanes.h"
#include "shared_memory.h"

namespace avx2cuda::emulator {

using avx2cuda::detail::machine::BlockLaunch;
using avx2cuda::detail::machine::Exchange;

// Runs the blocks of a launch, one at a time.
//
// A warp runs alone until a barrier, and in it a group runs alone until a barrier or an exchange.
// Both orders are scrambled, reverse each time round, and differ between odd and even blocks.
class Blocks {
 public:
  // Where a thread waits for other groups.
  struct Stop {
    Meeting meeting = Meeting::Exit;
    Site site{"", 0};
    Exchange exchange{};
  };

  // To shared memory. It happens as late as it may: when its thread waits for it.
  struct Copy {
    std::uint8_t* to = nullptr;
    const std::uint8_t* from = nullptr;
    std::size_t bytes = 0;
    Site site{"", 0};
    int batch = 0;
  };

  // Keeps `running` pointed at the group whose turn it is.
  Blocks(const BlockLaunch& launch, Lanes*& running);

  // Passes on a lane's exception, after which this object cannot run another block.
  void run_block(std::uint32_t block);

  // These are for device code. `threads` and `width` are the shape that it was compiled for.
  [[nodiscard]] int thread() const { return group_ * launch_.width + groups_[group_].lane(); }
  void wait(const Stop& stop, int threads, int width);
  bool barrier(bool vote, int threads, int width, Site site);
  void start_copy(Copy copy);
  void commit_copies() { ++copies_[thread()].batches; }
  void finish_copies(int pending);
  void access(const void* address, std::size_t bytes, bool writes, Site site);

 private:
  struct Copies {
    std::vector<Copy> started;
    int batches = 0;
  };

  static void thread_main(void* self, std::uint64_t group);
  void run_warp(int warp, bool starts);
  void deliver_exchange(int warp);
  [[nodiscard]] std::optional<int> find_stop(Meeting meeting, int first, int threads) const;
  void require_same_stop(int leader, int first, int threads) const;
  [[noreturn]] void fault(const std::string& cause) const;

  BlockLaunch launch_;
  Lanes*& running_;
  SharedMemory shared_;
  std::vector<Lanes> groups_;
  std::vector<Stop> stops_;     // for each thread
  std::vector<Copies> copies_;  // likewise
  std::vector<int> warp_order_;
  std::vector<std::vector<int>> group_orders_;  // for each warp
  std::uint32_t block_ = 0;
  int group_ = 0;
  std::optional<std::string> unwritten_read_;
  bool votes_ = false;       // at the next barrier
  bool last_votes_ = false;  // at the last
  bool warp_is_stuck_ = false;
};

}  // namespace avx2cuda::emulator
