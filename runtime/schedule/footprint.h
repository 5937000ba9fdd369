// Runs a step's footprint over whole ranges of iterations at once, and records its accesses.
#pragma once

#include <avx2cuda/port/recorder.h>

#include <span>
#include <vector>

#include "schedule/dependence.h"
#include "schedule/queue.h"

namespace avx2cuda::detail {

class Footprint {
 public:
  using Index = indexing::Index;
  using Pointer = indexing::Pointer;
  using LoopBody = FunctionRef<void(const Index&)>;

  // A step, as a loop that is to be spread. A serial one has no `where`.
  struct Code {
    const char* where;
    std::int64_t count;
    LoopBody body;
    Promise promise;
    bool guards_reads = false;  // A stray read of plain memory will itself find what it meets.
  };

  struct Findings {
    Verdict verdict = Verdict::Parallel;
    Setback setback{};
    bool rests_on_promise = false;
    Conflict outer_conflict{};
  };

  // Forgets everything, and gets ready for conditions that stand outside any step.
  void reset(const std::vector<Root>& roots, Machine& machine);

  void record_step(const Code& code);
  bool is_in_step() const { return in_step_; }

  void access(const Pointer& at, const Index& bytes, bool write, Certainty certainty);
  void access_anywhere(const Pointer& root, bool write);
  void access_loaded(bool write) { add_stray(kLoadedPointer, write); }
  void store_address() { stores_address_ = true; }
  void loop(const Index& count, LoopBody body, bool independent);
  void apart(int sides, LoopBody body);
  void when(const Index& condition, FunctionRef<void()> body);
  void require(const Index& condition, bool only_for_parallel, const Setback& setback);

  // Of the last step.
  std::span<const Access> accesses() const { return accesses_; }
  std::span<const StrayAccess> stray_accesses() const { return strays_; }
  bool stores_address() const { return stores_address_; }
  bool rests_on_promise() const { return findings_.rests_on_promise; }
  // Between the iterations of its outermost loop, if no others meet. This spoils no verdict.
  Conflict outer_conflict() const { return findings_.outer_conflict; }
  // The root of a stray access that could reach these addresses.
  std::optional<int> stray_into(Range addresses, bool only_writes) const;

  // Of everything since the reset.
  Verdict verdict() const { return findings_.verdict; }
  const Setback& setback() const { return findings_.setback; }
  void spoil(Verdict verdict, Setback setback);
  Findings findings() const { return {findings_.verdict, findings_.setback}; }
  void restore(const Findings& findings) { findings_ = findings; }

 private:
  // A point to roll back to.
  struct Mark {
    std::size_t accesses;
    std::size_t strays;
    Findings findings;
  };

  Mark mark() const { return {accesses_.size(), strays_.size(), findings_}; }
  void roll_back(const Mark& mark);
  void run_ranges(std::int64_t count, LoopBody body);
  void check_independence(const Mark& start, int level);
  void add_stray(int root, bool write);
  Conflict find_stray_conflict(const Mark& start, int level) const;
  bool may_share_memory(const StrayAccess& a, const StrayAccess& b) const;
  bool is_guarded(const StrayAccess& stray) const;
  void append(const Access& access);

  const std::vector<Root>* roots_ = nullptr;
  Machine* machine_ = nullptr;
  std::vector<Access> accesses_;
  std::vector<StrayAccess> strays_;
  std::vector<std::int64_t> postponed_ends_;
  DependenceTest dependence_;
  std::array<std::int64_t, kMaxRank> first_{};  // where each counter's current range begins
  std::size_t mergeable_from_ = 0;              // accesses from here on share their ranges
  std::int64_t second_count_ = 0;
  Findings findings_;
  Promise promise_ = Promise::None;
  int doubts_ = 0;  // enclosing conditions and counts that are not known exactly
  const char* where_ = nullptr;
  bool in_step_ = false;
  bool guards_reads_ = false;
  bool stores_address_ = false;
};

}  // namespace avx2cuda::detail
