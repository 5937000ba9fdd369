// run_groups and run_blocks, and the operations that device code calls during a run.
#include <avx2cuda/detail/emulated_machine.h>
#include <avx2cuda/emulator.h>

#include <cfenv>
#include <memory>
#include <sstream>

#include "blocks.h"
#include "lanes.h"
#include "scrambled.h"

namespace avx2cuda::emulator {
namespace {

// Static destructors and atexit handlers run after the thread's own objects are gone.
thread_local bool pool_is_gone = false;
thread_local struct LanesPool {
  ~LanesPool() { pool_is_gone = true; }
  std::unique_ptr<Lanes> idle;
} pool;

thread_local Lanes* running = nullptr;
thread_local Blocks* running_blocks = nullptr;  // which then owns `running`
thread_local std::uint64_t shuffles = 0;
thread_local std::uint16_t modes_outside_runs = 0;

// A GPU has no rounding mode and does not flush denormals, whatever the calling thread has set.
class ActiveRun {
 public:
  ActiveRun(Lanes* lanes, Blocks* blocks) {
    std::fegetenv(&callers_environment_);
    std::fesetenv(FE_DFL_ENV);
    running = lanes;
    running_blocks = blocks;
  }
  ActiveRun(const ActiveRun&) = delete;
  ActiveRun& operator=(const ActiveRun&) = delete;
  ~ActiveRun() {
    running = nullptr;
    running_blocks = nullptr;
    std::fesetenv(&callers_environment_);
  }

 private:
  std::fenv_t callers_environment_{};
};

Lanes& running_lanes() {
  if (running == nullptr) throw Fault("a group operation was called outside run_groups");
  return *running;
}

Blocks& blocks_of_run() {
  if (running_blocks == nullptr) throw Fault("a block operation was called outside launch_blocks");
  return *running_blocks;
}

}  // namespace

void detail::run_groups(int lanes, std::uint64_t groups, Body body, void* context) {
  if (lanes != 1 && lanes != 2 && lanes != 4 && lanes != 8) {
    throw std::invalid_argument("a group has 1, 2, 4 or 8 lanes, not " + std::to_string(lanes));
  }
  if (running != nullptr) running->fault("run_groups was called from device code");
  if (groups == 0) return;

  // Taken out of the pool, so that fibers which an exception leaves halfway are dropped.
  std::unique_ptr<Lanes> owned =
      !pool_is_gone && pool.idle ? std::move(pool.idle) : std::make_unique<Lanes>();
  const ActiveRun run(owned.get(), nullptr);
  for_each_scrambled(groups,
                     [&](std::uint64_t group) { owned->run_group(lanes, group, body, context); });
  if (!pool_is_gone) pool.idle = std::move(owned);
}

void detail::abandon_run() {
  // The jump went past their owner.
  if (running_blocks == nullptr) delete running;
  delete running_blocks;
  running = nullptr;
  running_blocks = nullptr;
}

std::uint64_t shuffle_count() { return shuffles; }

}  // namespace avx2cuda::emulator

namespace avx2cuda::detail::machine {
inline namespace AVX2CUDA_BACKEND {

using emulator::Lanes;
using emulator::Meeting;
using emulator::running;

unsigned warp_lane() { return running == nullptr ? 0 : running->first_lane() + running->lane(); }

Word shuffle(unsigned mask, Word word, unsigned from_lane, int width) {
  Lanes& lanes = emulator::running_lanes();
  const Lanes::Values& words = lanes.meet(Meeting::Shuffle, mask, word);
  if (width != lanes.count()) lanes.fault("the width of a shuffle is not that of the group");
  if (lanes.lane() == 0) ++emulator::shuffles;
  return static_cast<Word>(words[from_lane & (width - 1)]);
}

unsigned ballot(unsigned mask, bool vote, int /*width*/) {
  Lanes& lanes = emulator::running_lanes();
  const Lanes::Values& votes = lanes.meet(Meeting::Vote, mask, vote ? 1 : 0);
  unsigned bits = 0;
  for (int lane = 0; lane < lanes.count(); ++lane)
    bits |= static_cast<unsigned>(votes[lane]) << lane;
  // Nothing is promised about the other groups' bits, so they are set.
  return bits << lanes.first_lane() | ~mask;
}

void sync(unsigned mask, const void* same_in_all_lanes, int /*width*/) {
  Lanes& lanes = emulator::running_lanes();
  const auto address = reinterpret_cast<std::uintptr_t>(same_in_all_lanes);
  if (lanes.meet(Meeting::Sync, mask, address)[0] != address) {
    lanes.fault("lanes disagree on the address of a store");
  }
}

bool is_local(const void* address) { return running != nullptr && running->is_local(address); }

std::uint16_t& mxcsr() {
  return running != nullptr ? running->mxcsr() : emulator::modes_outside_runs;
}

void set_rounding(int rounding) {
  constexpr int kModes[] = {FE_TONEAREST, FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO};
  std::fesetround(kModes[rounding]);
}

void fail(const char* message) {
  if (running != nullptr) running->fault(message);
  throw emulator::Fault(message);
}

void fail_misaligned(const void* address, std::size_t bytes) {
  std::ostringstream text;
  text << "misaligned " << bytes << "-byte access at " << address;
  fail(text.str().c_str());
}

void run_blocks(const BlockLaunch& launch) {
  if (running != nullptr) running->fault("launch_blocks was called from device code");
  if (launch.blocks > INT32_MAX) throw emulator::Fault("a launch has at most 2^31 - 1 blocks");
  const auto blocks = std::make_unique<emulator::Blocks>(launch, running);
  const emulator::ActiveRun run(nullptr, blocks.get());
  emulator::for_each_scrambled(launch.blocks, [&](std::uint64_t block) {
    blocks->run_block(static_cast<std::uint32_t>(block));
  });
}

unsigned block_thread() { return emulator::blocks_of_run().thread(); }

bool barrier_any(bool vote, int threads, int width, Site site) {
  return emulator::blocks_of_run().barrier(vote, threads, width, site);
}

void start_copy(std::uint8_t* to, const std::uint8_t* from, int bytes, Site site) {
  emulator::blocks_of_run().start_copy({to, from, static_cast<std::size_t>(bytes), site});
}

void commit_copies() { emulator::blocks_of_run().commit_copies(); }

void finish_copies(int pending) { emulator::blocks_of_run().finish_copies(pending); }

void exchange_words(const Exchange& exchange, int threads, int width, Site site) {
  emulator::blocks_of_run().wait({Meeting::Exchange, site, exchange}, threads, width);
}

void will_access_bytes(const void* address, std::size_t bytes, bool writes, Site site) {
  emulator::blocks_of_run().access(address, bytes, writes, site);
}

void fail_out_of_bounds(int first, int count, int size, Site site) {
  std::ostringstream text;
  text << "index out of bounds at " << emulator::describe(site) << ": elements [" << first << ", "
       << std::int64_t{first} + count << ") of a Shared array of " << size;
  fail(text.str().c_str());
}

}  // namespace AVX2CUDA_BACKEND
}  // namespace avx2cuda::detail::machine
