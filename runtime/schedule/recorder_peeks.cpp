// What the host code reads from memory or from a kernel, and the steps that could make it stale.
#include <stdexcept>

#include "schedule/queue_recorder.h"
#include "schedule/unforeseen.h"

namespace avx2cuda::detail {
namespace {

constexpr Setback kStalePeek{"the call may overwrite a size or a pointer that it depends on"};
constexpr Setback kCannotWait{"an _async call cannot read sizes or pointers that lie in memory"};

bool is_moderate(Range addresses) { return addresses.begin >= 0 && addresses.begin < kMaxOffset; }

}  // namespace

std::uint64_t QueueRecorder::peek(const Pointer& at, int bytes) {
  if (footprint_.is_in_step()) throw std::logic_error("the host code peeks inside a step");
  needs_to_wait();
  if (at.root < 0) return 0;
  Peek peek{.root = static_cast<int>(at.root), .offset = value(at.offset), .bytes = bytes};
  const auto is_written = [&](int but_root) {
    return is_moderate(addresses_of(peek)) &&
           may_write(queue_, machine_, addresses_of(peek),
                     {.but_root = but_root, .counts_loaded_pointers = peeks_past_loaded_writes_});
  };
  // After an alias, later checks are likely to fail too, so the whole function is to run.
  const bool is_stale =
      is_written(kNoRoot) && ((!is_committed() && is_written(peek.root)) || !launch_early(true));
  queue_.is_cut_short |= is_stale && machine_.is_survey() &&
                         footprint_.verdict() == Verdict::Parallel && !is_written(peek.root);
  peek.readable = machine_.can_wait() && machine_.peek(value(address(at)), &peek.value, bytes);
  if (!peek.readable) peek.value = 0;
  if (peek.readable && is_stale) footprint_.spoil(Verdict::Untrusted, kStalePeek);
  queue_.peeks.push_back(peek);
  watched_.push_back(peek);
  return peek.value;
}

Recorder::Pointer QueueRecorder::peek_pointer(const char* name, const Pointer& at, int site) {
  const std::uintptr_t pointer = peek(at, sizeof(void*));
  const int id = queue_.memory->peeked_roots.find_or_add(queue_.roots, name,
                                                         {value(address(at)), site}, pointer);
  if (at.root >= 0) queue_.peeks.back().new_root = watched_.back().new_root = id;
  return {id, pointer, 0};
}

std::uint64_t QueueRecorder::fetch(std::size_t offset, int bytes) {
  needs_to_wait();
  // A survey searches nothing, and leaves the whole loop to the step that resumes it.
  if (machine_.is_survey() && offset == last_found_at_) return 0;
  std::uint64_t number = 0;
  if (footprint_.verdict() == Verdict::Parallel && launch_early(true)) {
    machine_.read_frame(offset, &number, bytes);
  } else {
    queue_.is_cut_short |= machine_.is_survey() && footprint_.verdict() == Verdict::Parallel;
    const bool has_cause = footprint_.verdict() != Verdict::Parallel;
    footprint_.spoil(Verdict::Untrusted, has_cause ? footprint_.setback() : kCannotFetch);
  }
  return number;
}

void QueueRecorder::needs_to_wait() {
  has_looked_at_memory_ = true;
  if (machine_.can_wait()) return;
  footprint_.spoil(Verdict::Untrusted, kCannotWait);
  queue_.runs_on_device = port_.enqueue_schedule != nullptr;
}

Range QueueRecorder::addresses_of(const Peek& peek) const {
  const std::uintptr_t begin = queue_.roots[peek.root].address + peek.offset;
  return {static_cast<std::int64_t>(begin), static_cast<std::int64_t>(begin + peek.bytes)};
}

void QueueRecorder::check_peeks(Step& step) {
  queue_.watched.clear();
  for (const Peek& peek : watched_) {
    const Range bytes = addresses_of(peek);
    if (!peek.readable ||
        !may_write(queue_, machine_, bytes,
                   {step.first_piece, step.first_stray, peek.root, peeks_past_loaded_writes_}))
      continue;
    const bool is_foreseen =
        may_write(queue_, machine_, bytes, {step.first_piece, queue_.strays.size()});
    if (is_foreseen || !is_committed()) {
      footprint_.spoil(Verdict::Untrusted, {kStalePeek.cause, step.where});
    } else if (is_in_attempt_ || step.where != nullptr) {
      footprint_.spoil(is_in_attempt_ ? Verdict::Dependent : Verdict::Untrusted,
                       {kStalePeek.cause, step.where});
    } else {
      step.is_watched = true;
      queue_.watched.push_back(bytes);
    }
  }
}

void QueueRecorder::launch_watched(Step& step, const Launches& launches) {
  step.is_paged = true;
  if (!can_page(launches.run, launches.closure) || !launch_early(true) ||
      machine_.has_hit_watched())
    footprint_.spoil(Verdict::Untrusted, kStalePeek);
}

}  // namespace avx2cuda::detail
