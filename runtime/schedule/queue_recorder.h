// Checks each step as a port's host code reaches it, and queues it.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "schedule/footprint.h"
#include "schedule/inspection.h"
#include "schedule/machine.h"

namespace avx2cuda::detail {

struct RecorderMemory {
  Footprint footprint;
  PeekedRoots peeked_roots;
  std::vector<Peek> watched;  // The host code may still use their values.
};

class QueueRecorder final : public Recorder {
 public:
  QueueRecorder(const ErasedPort& port, const void* arguments, Machine& machine, Queue& queue,
                std::size_t max_steps);
  // Makes the queue ready to be launched.
  void conclude();
  Pointer root(const char* name, std::uintptr_t address, const void* slot) override;
  void uses_host() override;
  std::uintptr_t allocate(const HeapRequest& request, bool is_temporary) override;
  void release(const HeapRequest& request) override;
  void same_object(const Pointer& a, const Pointer& b) override;
  void extent(const Pointer& root, const Index& bytes) override;
  void needs_address(const Pointer& pointer) override;
  Pointer scratch(const char* name, std::size_t bytes) override;
  bool next_round(std::size_t rounds) override;
  void spans(const Pointer& a, const Pointer& b) override;
  void stores_address() override;

  std::uint64_t peek(const Pointer& at, int bytes) override;
  Pointer peek_pointer(const char* name, const Pointer& at, int site) override;
  std::uint64_t fetch(std::size_t offset, int bytes) override;
  void needs_to_wait() override;

  void whole(const Launches& launches, Fallback fallback) override;
  void serial(FunctionRef<void()> footprint, const Launches& launches, bool always,
              const Inspect* inspect) override;
  void parallel(const char* where, const Index& count, FunctionRef<void(const Index&)> footprint,
                const Launches& launches, Promise promise, const Inspect* inspect) override;
  void search(const char* where, const Index& most, FunctionRef<void(const Index&)> footprint,
              const Launches& launches) override;
  void check(const char* where, FunctionRef<void()> footprint) override;

  bool attempt(FunctionRef<void()> steps, Fallback fallback) override;

  Pointer root_at(const char* name, std::uintptr_t address, int site) override {
    return {queue_.memory->peeked_roots.find_or_add(
                queue_.roots, name, {static_cast<std::int64_t>(address), site}, address),
            address, 0};
  }
  void holds_pointers(const Pointer& root) override {
    if (root.root >= 0) queue_.roots[root.root].holds_pointers = true;
  }
  void peeks_past_loaded_writes() override { peeks_past_loaded_writes_ = true; }
  void ignores_addresses() override { queue_.ignores_addresses = true; }
  void frame(std::size_t bytes) override { queue_.frame_bytes = bytes; }
  void frame_holds_pointers() override { queue_.frame_holds_pointers = true; }
  void store_arguments(ArgumentStore store) override { queue_.argument_store = store; }
  std::size_t begin_rounds() override { return watched_.size(); }
  bool is_inspected() const override { return is_inspected_; }
  void access(const Pointer& at, const Index& bytes, bool write, Certainty certainty) override {
    footprint_.access(at, bytes, write, certainty);
  }
  void access_anywhere(const Pointer& root, bool write) override {
    footprint_.access_anywhere(root, write);
  }
  void access_loaded(bool write) override { footprint_.access_loaded(write); }
  void ends_soon() override { ends_soon_ = true; }
  void needs_host() override { needs_host_ = true; }
  void loop(const Index& count, FunctionRef<void(const Index&)> body, bool independent) override {
    footprint_.loop(count, body, independent);
  }
  void apart(int sides, FunctionRef<void(const Index&)> body) override {
    footprint_.apart(sides, body);
  }
  void when(const Index& condition, FunctionRef<void()> body) override {
    footprint_.when(condition, body);
  }
  void require(const Index& condition, bool only_for_parallel, const char* where,
               const char* cause) override {
    footprint_.require(condition, only_for_parallel, {cause, where});
  }

 private:
  static constexpr Setback kCannotFetch{
      "it needs a kernel's result while a pointer to a copy is in use"};
  static constexpr char kFewLongRows[] = "its rows are few and long";  // known by its address
  // The GPU starts on these while the host goes on.
  static constexpr std::size_t kFullQueue = 128;

  void empty_queue();
  // The whole function can stand in for its steps only while none of them has left a trace.
  void check_trust();
  bool launch_early(bool is_needed);

  Range addresses_of(const Peek& peek) const;
  // A write at an unknown place hardly ever hits a peek. On one group, it can be watched.
  void check_peeks(Step& step);
  void launch_watched(Step& step, const Launches& launches);

  Step& add_step(const Footprint::Code& code, const Launches& launches, const Inspect* inspect);
  // It is needed to show that iterations do not meet, or to say what must be copied.
  bool needs_inspection(const Footprint::Findings& before);
  bool would_copy_much(const Step& step);
  bool can_page(decltype(Launches::run) run, const void* closure) const;
  std::optional<Setback> need_for_pages(const Step& step);
  // Leaves the footprint with the step's other accesses, or else as it was.
  bool run_inspection(const Footprint::Code& code, const Inspect& inspect,
                      const Footprint::Findings& before, std::optional<Inspection>& inspection);

  // Takes the steps back if they cannot be spread, and says why.
  std::optional<Setback> try_steps(FunctionRef<void()> steps);
  // Only running it shows whether its iterations meet, so nothing of its attempt may run before it.
  void launch_guarded_step(std::size_t first);
  const FallenLoop& note_fallen_loop(const Setback& setback, bool spreads_inner_loops);

  // Whether to go on step by step is no riskier than to run the whole function at once.
  bool is_committed() { return has_launched_ || machine_.can_take_back(); }

  const ErasedPort& port_;
  const void* arguments_;
  Machine& machine_;
  Queue& queue_;
  Footprint& footprint_;
  std::vector<Peek>& watched_;
  std::vector<std::pair<int, Range>> spans_;  // of the step that is being recorded
  std::size_t max_steps_;
  std::size_t full_queue_ = kFullQueue;
  std::optional<std::size_t> last_found_at_;
  int untrusted_rounds_ = 0;
  unsigned made_up_blocks_ = 0;
  // Of the step that is being recorded.
  bool ends_soon_ = false;
  bool needs_host_ = false;

  bool peeks_past_loaded_writes_ = false;
  bool has_looked_at_memory_ = false;
  bool needs_pages_ = false;  // some step did, whatever has become of it
  bool has_launched_ = false;
  bool is_in_attempt_ = false;
  bool has_inner_loops_ = false;  // the attempt falls back to them
  bool came_early_ = false;       // an inspector of the attempt needs what is queued before it
  bool is_inspected_ = false;
};

}  // namespace avx2cuda::detail
