// A recorded call as a whole: its roots and memory, and when its queue is launched.
#include <algorithm>
#include <stdexcept>

#include "schedule/queue_recorder.h"
#include "schedule/unforeseen.h"

namespace avx2cuda::detail {
namespace {

constexpr Setback kNoMemory{"an allocation has failed"};

}  // namespace

QueueRecorder::QueueRecorder(const ErasedPort& port, const void* arguments, Machine& machine,
                             Queue& queue, std::size_t max_steps)
    : port_(port),
      arguments_(arguments),
      machine_(machine),
      queue_(queue),
      footprint_(queue.memory->footprint),
      watched_(queue.memory->watched),
      max_steps_(max_steps) {
  queue.roots.clear();
  queue.fallen_loops.clear();
  queue.whole = {};
  queue.argument_store = nullptr;
  queue.frame_bytes = 0;
  queue.frame_holds_pointers = queue.is_cut_short = queue.runs_on_device = false;
  queue.keeps_pinned_in_place = queue.follows_from_arguments = queue.ignores_addresses = false;
  queue.stores_addresses = queue.uses_host = false;
  queue.moved_roots.clear();
  queue.memory->peeked_roots.clear();
  watched_.clear();
  empty_queue();
  footprint_.reset(queue.roots, machine);
}

void QueueRecorder::conclude() {
  // A pointer in the frame would lead to a copy that has gone by the next step.
  if (queue_.frame_holds_pointers && std::ranges::any_of(queue_.steps, &Step::is_paged)) {
    queue_.keeps_pinned_in_place = true;
    if (has_moved_root(queue_, machine_)) footprint_.spoil(Verdict::Dependent, kUnforeseenPointers);
  }
  check_trust();
  queue_.verdict = footprint_.verdict();
  queue_.setback = footprint_.setback();
  note_strays(queue_);
  needs_pages_ |= queue_.verdict == Verdict::Untrusted && machine_.can_wait() &&
                  !machine_.is_survey() &&
                  (queue_.unknown_pointers || has_moved_root(queue_, machine_));
  queue_.whole.is_paged = queue_.verdict != Verdict::Parallel && needs_pages_ &&
                          queue_.whole.run != nullptr &&
                          can_page(queue_.whole.run, queue_.whole_closure.data());
  queue_.follows_from_arguments =
      !has_looked_at_memory_ && !has_launched_ && queue_.verdict == Verdict::Parallel;
}

Recorder::Pointer QueueRecorder::root(const char* name, std::uintptr_t address, const void* slot) {
  const int id = static_cast<int>(queue_.roots.size());
  const std::uintptr_t offset =
      reinterpret_cast<std::uintptr_t>(slot) - reinterpret_cast<std::uintptr_t>(arguments_);
  queue_.roots.push_back(
      {.name = name,
       .address = address,
       .slot = offset < port_.argument_bytes ? static_cast<std::int64_t>(offset) : -1,
       .object = id});
  return {id, address, 0};
}

void QueueRecorder::uses_host() {
  queue_.uses_host = has_looked_at_memory_ = true;
  needs_pages_ = !machine_.is_survey();
}

// Steps that will never run get an address in the frame, at which nothing is read or copied.
std::uintptr_t QueueRecorder::allocate(const HeapRequest& request, bool is_temporary) {
  if (!machine_.is_survey() && footprint_.verdict() == Verdict::Parallel) {
    if (const std::uintptr_t block = machine_.allocate(request, is_temporary)) return block;
    footprint_.spoil(Verdict::Untrusted, kNoMemory);
  }
  constexpr std::uintptr_t kSpacing = std::uintptr_t{1} << 32;
  constexpr std::uintptr_t kPlaces = 128;
  return kFrameAddress + (kSpacing * (1 + (made_up_blocks_++ % kPlaces)));
}

void QueueRecorder::release(const HeapRequest& request) {
  if (footprint_.verdict() == Verdict::Parallel && machine_.release(request) &&
      launch_early(true)) {
    has_launched_ = true;
    machine_.settle_heap();
  }
}

void QueueRecorder::same_object(const Pointer& a, const Pointer& b) {
  if (a.root < 0 || b.root < 0) return;
  const auto [kept, joined] =
      std::minmax({queue_.roots[a.root].object, queue_.roots[b.root].object});
  for (Root& root : queue_.roots) {
    if (root.object == joined) root.object = kept;
  }
}

void QueueRecorder::extent(const Pointer& root, const Index& bytes) {
  if (root.root < 0) return;
  queue_.roots[root.root].user_extent = std::max<std::int64_t>(value(bytes), 0);
}

void QueueRecorder::needs_address(const Pointer& pointer) {
  if (pointer.root < 0) return;
  Root& root = queue_.roots[pointer.root];
  root.needs_address = has_looked_at_memory_ = true;
  if (is_moved(machine_, root)) {
    footprint_.spoil(Verdict::Untrusted,
                     {.cause = "is plain host memory, and its address reaches a result",
                      .roots = {static_cast<int>(pointer.root), kNoRoot}});
  }
}

Recorder::Pointer QueueRecorder::scratch(const char* name, std::size_t bytes) {
  const std::size_t offset = scratch_offset(queue_.frame_bytes);
  queue_.frame_bytes = offset + bytes;
  return root(name, kFrameAddress + offset, nullptr);
}

bool QueueRecorder::next_round(std::size_t rounds) {
  // It does not give up at once, since later rounds may show more pointers and loops.
  constexpr int kMostUntrustedRounds = 1 << 14;
  check_trust();
  watched_.resize(rounds);
  if (footprint_.verdict() == Verdict::Untrusted)
    return !queue_.runs_on_device && ++untrusted_rounds_ <= kMostUntrustedRounds;
  // A launch takes time for each root.
  const bool is_full = queue_.steps.size() >= std::max(full_queue_, queue_.roots.size());
  if (is_full && !launch_early(false)) full_queue_ *= 2;
  return true;
}

void QueueRecorder::spans(const Pointer& a, const Pointer& b) {
  const std::optional<Range> between = span_between(fixed_address(a).value, fixed_address(b).value);
  if (!between) footprint_.spoil(Verdict::Untrusted, kUnforeseenPointers);
  for (const Pointer* end : {&a, &b}) {
    if (between && end->root >= 0) spans_.emplace_back(end->root, *between);
  }
}

void QueueRecorder::stores_address() {
  queue_.stores_addresses = true;
  footprint_.store_address();
}

void QueueRecorder::empty_queue() {
  queue_.peeks = watched_;
  queue_.steps.clear();
  queue_.pieces.clear();
  queue_.strays.clear();
  queue_.closures.clear();
  queue_.written = {};
  queue_.partial_bytes = 0;
}

void QueueRecorder::check_trust() {
  if (!has_launched_ || footprint_.verdict() == Verdict::Parallel) return;
  const Setback setback = footprint_.setback();
  if (queue_.whole.run != nullptr && can_page(queue_.whole.run, queue_.whole_closure.data()) &&
      machine_.can_take_back()) {
    machine_.take_back();
    has_launched_ = false;
    needs_pages_ = true;
    return footprint_.spoil(Verdict::Untrusted, setback);
  }
  throw std::runtime_error(
      "the call cannot go on, and may have changed device or pinned memory: " +
      (setback.where != nullptr ? std::string("at ") + setback.where + ", " : "") +
      cause_of(setback, queue_));
}

bool QueueRecorder::launch_early(bool is_needed) {
  if (is_in_attempt_ || footprint_.verdict() != Verdict::Parallel) return false;
  if (queue_.steps.empty()) return !machine_.is_survey();
  conclude();
  if (!machine_.launch_early(queue_, is_needed)) return false;
  has_launched_ = true;
  empty_queue();
  return true;
}

void record_call(const ErasedPort& port, const void* arguments, Machine& machine, Queue& queue,
                 std::size_t max_steps) {
  if (queue.memory == nullptr) queue.memory = std::make_shared<RecorderMemory>();
  QueueRecorder recorder(port, arguments, machine, queue, max_steps);
  port.schedule(recorder, arguments);
  recorder.conclude();
}

}  // namespace avx2cuda::detail
