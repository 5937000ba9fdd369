// Checks each step as a port's host code reaches it, and queues it.
#include <algorithm>
#include <cstring>
#include <functional>
#include <stdexcept>
#include <utility>

#include "schedule/footprint.h"
#include "schedule/inspection.h"
#include "schedule/machine.h"
#include "schedule/order.h"
#include "schedule/read_ahead.h"
#include "schedule/unforeseen.h"

namespace avx2cuda::detail {

struct RecorderMemory {
  Footprint footprint;
  PeekedRoots peeked_roots;
  std::vector<Peek> watched;  // The host code may still use their values.
};

namespace {

constexpr Setback kStalePeek{"the call may overwrite a size or a pointer that it depends on"};
constexpr Setback kCannotWait{"an _async call cannot read sizes or pointers that lie in memory"};
constexpr Setback kCannotFetch{"it needs a kernel's result while a pointer to a copy is in use"};

constexpr Setback kNoMemory{"an allocation has failed"};

constexpr const char* kCannotReadAhead = "nothing shows how far it can read ahead";
constexpr const char* kFewLongRows = "its rows are few and long";

// The GPU starts on these while the host goes on.
constexpr std::size_t kFullQueue = 128;

std::size_t append_closure(std::vector<std::uint64_t>& words, const Launches& launches) {
  const std::size_t first = words.size();
  words.resize(first + (launches.bytes / sizeof(std::uint64_t)) + 1);
  std::memcpy(&words[first], launches.closure, launches.bytes);
  return first;
}

class QueueRecorder final : public Recorder {
 public:
  QueueRecorder(const ErasedPort& port, const void* arguments, Machine& machine, Queue& queue,
                std::size_t max_steps)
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

  // Makes the queue ready to be launched.
  void conclude() {
    // A pointer in the frame would lead to a copy that has gone by the next step.
    if (queue_.frame_holds_pointers && std::ranges::any_of(queue_.steps, &Step::is_paged)) {
      queue_.keeps_pinned_in_place = true;
      if (has_moved_root(queue_, machine_))
        footprint_.spoil(Verdict::Dependent, kUnforeseenPointers);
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

  Pointer root(const char* name, std::uintptr_t address, const void* slot) override {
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

  std::uint64_t peek(const Pointer& at, int bytes) override {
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

  Pointer peek_pointer(const char* name, const Pointer& at, int site) override {
    const std::uintptr_t pointer = peek(at, sizeof(void*));
    const int id = queue_.memory->peeked_roots.find_or_add(queue_.roots, name,
                                                           {value(address(at)), site}, pointer);
    if (at.root >= 0) queue_.peeks.back().new_root = watched_.back().new_root = id;
    return {id, pointer, 0};
  }

  std::uint64_t fetch(std::size_t offset, int bytes) override {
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

  void needs_to_wait() override {
    has_looked_at_memory_ = true;
    if (machine_.can_wait()) return;
    footprint_.spoil(Verdict::Untrusted, kCannotWait);
    queue_.runs_on_device = port_.enqueue_schedule != nullptr;
  }

  void uses_host() override {
    queue_.uses_host = has_looked_at_memory_ = true;
    needs_pages_ = !machine_.is_survey();
  }

  // Steps that will never run get an address in the frame, at which nothing is read or copied.
  std::uintptr_t allocate(const HeapRequest& request, bool is_temporary) override {
    if (!machine_.is_survey() && footprint_.verdict() == Verdict::Parallel) {
      if (const std::uintptr_t block = machine_.allocate(request, is_temporary)) return block;
      footprint_.spoil(Verdict::Untrusted, kNoMemory);
    }
    constexpr std::uintptr_t kSpacing = std::uintptr_t{1} << 32;
    constexpr std::uintptr_t kPlaces = 128;
    return kFrameAddress + (kSpacing * (1 + (made_up_blocks_++ % kPlaces)));
  }

  void release(const HeapRequest& request) override {
    if (footprint_.verdict() == Verdict::Parallel && machine_.release(request) &&
        launch_early(true)) {
      has_launched_ = true;
      machine_.settle_heap();
    }
  }

  Pointer root_at(const char* name, std::uintptr_t address, int site) override {
    return {queue_.memory->peeked_roots.find_or_add(
                queue_.roots, name, {static_cast<std::int64_t>(address), site}, address),
            address, 0};
  }

  void same_object(const Pointer& a, const Pointer& b) override {
    if (a.root < 0 || b.root < 0) return;
    const auto [kept, joined] =
        std::minmax({queue_.roots[a.root].object, queue_.roots[b.root].object});
    for (Root& root : queue_.roots) {
      if (root.object == joined) root.object = kept;
    }
  }

  void extent(const Pointer& root, const Index& bytes) override {
    if (root.root < 0) return;
    queue_.roots[root.root].user_extent = std::max<std::int64_t>(value(bytes), 0);
  }

  void needs_address(const Pointer& pointer) override {
    if (pointer.root < 0) return;
    Root& root = queue_.roots[pointer.root];
    root.needs_address = has_looked_at_memory_ = true;
    if (is_moved(machine_, root)) {
      footprint_.spoil(Verdict::Untrusted,
                       {.cause = "is plain host memory, and its address reaches a result",
                        .roots = {static_cast<int>(pointer.root), kNoRoot}});
    }
  }

  void holds_pointers(const Pointer& root) override {
    if (root.root >= 0) queue_.roots[root.root].holds_pointers = true;
  }

  void peeks_past_loaded_writes() override { peeks_past_loaded_writes_ = true; }
  void ignores_addresses() override { queue_.ignores_addresses = true; }

  void frame(std::size_t bytes) override { queue_.frame_bytes = bytes; }

  Pointer scratch(const char* name, std::size_t bytes) override {
    const std::size_t offset = scratch_offset(queue_.frame_bytes);
    queue_.frame_bytes = offset + bytes;
    return root(name, kFrameAddress + offset, nullptr);
  }

  void frame_holds_pointers() override { queue_.frame_holds_pointers = true; }
  void store_arguments(ArgumentStore store) override { queue_.argument_store = store; }

  void whole(const Launches& launches, Fallback fallback) override {
    queue_.whole = {launches.run, fallback};
    queue_.whole_closure.clear();
    append_closure(queue_.whole_closure, launches);
  }

  void serial(FunctionRef<void()> footprint, const Launches& launches, bool always,
              const Inspect* inspect) override {
    if (queue_.runs_on_device) return;
    const auto body = [&](const Index&) { footprint(); };
    Step& step = add_step({nullptr, 1, body, Promise::None}, launches, inspect);
    step.launches = always || std::ranges::any_of(queue_.pieces_of(step), &Piece::write) ||
                    std::ranges::any_of(footprint_.stray_accesses(), &StrayAccess::write);
    if (const std::optional<Setback> cause = need_for_pages(step)) {
      step.is_paged = true;
      if (step.launches && !can_page(launches.run, launches.closure))
        footprint_.spoil(Verdict::Dependent, *cause);
    }
    if (std::exchange(ends_soon_, false) && would_copy_much(step) &&
        can_page(launches.run, launches.closure))
      step.is_paged = needs_pages_ = true;
    step.needs_host = std::exchange(needs_host_, false) && !machine_.is_survey();
    if (step.needs_host) step.is_paged = step.launches = true;
    if (step.is_watched) {
      launch_watched(step, launches);
    } else if (step.needs_host && !launch_early(true) &&
               footprint_.verdict() == Verdict::Parallel) {
      footprint_.spoil(Verdict::Untrusted, kCannotFetch);
    }
  }

  void parallel(const char* where, const Index& count, FunctionRef<void(const Index&)> footprint,
                const Launches& launches, Promise promise, const Inspect* inspect) override {
    if (queue_.runs_on_device) return;
    const Footprint::Findings before = footprint_.findings();
    LaunchSite site{.arguments = arguments_,
                    .arguments_in_bodies = arguments_,
                    .count = std::max<std::int64_t>(value(count), 0)};
    launches.run(launches.closure, site);
    queue_.partial_bytes = std::max(queue_.partial_bytes, site.partial_bytes);

    const bool can_guard = site.can_guard && is_in_attempt_ && !queue_.frame_holds_pointers;
    Step& step = add_step({where, site.count, footprint, promise, can_guard}, launches, inspect);
    const std::optional<Setback> cause = site.launches > 0 ? need_for_pages(step) : std::nullopt;
    step.is_guarded = cause && can_guard && cause->roots[0] >= 0;
    if (cause && !step.is_guarded && footprint_.verdict() != Verdict::Untrusted) {
      footprint_.restore(before);
      footprint_.spoil(Verdict::Dependent, *cause);
    }
    // A round of launches takes about as long as one group does for so many bytes.
    constexpr double kBytesPerRound = 2048;
    const auto rows = static_cast<double>(site.count);
    if (is_in_attempt_ && has_inner_loops_ && site.rank == 1 &&
        step.inspected_bytes > kBytesPerRound * rows * rows) {
      footprint_.spoil(Verdict::Dependent, {kFewLongRows, where});
    }
    const bool has_strays = !footprint_.stray_accesses().empty();
    if (const Conflict conflict = footprint_.outer_conflict()) {
      const Setback setback{.where = where, .roots = *conflict};
      const std::optional<Order> order = promise == Promise::Rearranged
                                             ? std::nullopt
                                             : order_for(footprint_.accesses(), site, has_strays);
      step.order = order.value_or(Order{});
      if (!order) footprint_.spoil(Verdict::Dependent, setback);
      if (step.order.kind == Order::Kind::RowByRow) note_fallen_loop(setback, true);
    }
    step.launches = site.launches > 0;
    step.reduces = site.reduces;
    step.carries = site.carries;
    step.rests_on_promise |= footprint_.rests_on_promise();
    step.chunkable = site.launches == 1 && !has_strays && step.inspected_bytes == 0 &&
                     !step.rests_on_promise && step.order.kind == Order::Kind::AtOnce &&
                     !site.is_indivisible;
    step.granule = site.granule;
    step.room = site.most_room > 0 ? std::min(site.most_room, room_for(queue_, step, machine_)) : 0;
    queue_.partial_bytes = std::max(queue_.partial_bytes, step.room);
  }

  void search(const char* where, const Index& most, FunctionRef<void(const Index&)> footprint,
              const Launches& launches) override {
    if (queue_.runs_on_device) return;
    LaunchSite site{.arguments = arguments_, .arguments_in_bodies = arguments_};
    launches.run(launches.closure, site);
    queue_.partial_bytes = std::max(queue_.partial_bytes, site.partial_bytes);
    has_looked_at_memory_ = queue_.keeps_pinned_in_place = true;
    last_found_at_ = site.found_at;

    Footprint::Code code{where, std::max<std::int64_t>(value(most), 0), footprint, Promise::None};
    const ReadAhead ahead =
        machine_.is_survey() ? ReadAhead{} : read_ahead(footprint_, code, queue_, machine_);
    if (ahead.is_barred) note_fallen_loop({kCannotReadAhead, where}, false);
    code.count = ahead.iterations;
    Step& step = add_step(code, launches, nullptr);
    step.launches = true;
    if (ahead.reads_plain || (site.is_eager && machine_.can_wait() && code.count > 0))
      step.found_at = site.found_at;
  }

  void check(const char* where, FunctionRef<void()> footprint) override {
    if (queue_.runs_on_device) return;
    footprint_.record_step({where, 1, [&](const Index&) { footprint(); }, Promise::None});
  }

  bool attempt(FunctionRef<void()> steps, Fallback fallback) override {
    if (footprint_.verdict() != Verdict::Parallel) {
      steps();
      return true;
    }
    has_inner_loops_ = fallback == Fallback::ToInnerLoops;
    std::optional<Setback> setback = try_steps(steps);
    if (fallback == Fallback::ToOwnLoops) return !setback;
    if (setback && came_early_ && launch_early(true)) setback = try_steps(steps);
    if (!setback) return true;
    if (setback->cause == kFewLongRows) return false;
    const FallenLoop& loop = note_fallen_loop(*setback, has_inner_loops_);
    if (fallback == Fallback::Forbidden) machine_.refuse(loop);
    return false;
  }

  std::size_t begin_rounds() override { return watched_.size(); }

  bool next_round(std::size_t rounds) override {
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

  bool is_inspected() const override { return is_inspected_; }

  void access(const Pointer& at, const Index& bytes, bool write, Certainty certainty) override {
    footprint_.access(at, bytes, write, certainty);
  }

  void access_anywhere(const Pointer& root, bool write) override {
    footprint_.access_anywhere(root, write);
  }

  void access_loaded(bool write) override { footprint_.access_loaded(write); }
  void spans(const Pointer& a, const Pointer& b) override {
    const std::optional<Range> between =
        span_between(fixed_address(a).value, fixed_address(b).value);
    if (!between) footprint_.spoil(Verdict::Untrusted, kUnforeseenPointers);
    for (const Pointer* end : {&a, &b}) {
      if (between && end->root >= 0) spans_.emplace_back(end->root, *between);
    }
  }
  void stores_address() override {
    queue_.stores_addresses = true;
    footprint_.store_address();
  }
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
  static bool is_moderate(Range addresses) {
    return addresses.begin >= 0 && addresses.begin < kMaxOffset;
  }

  Range addresses_of(const Peek& peek) const {
    const std::uintptr_t begin = queue_.roots[peek.root].address + peek.offset;
    return {static_cast<std::int64_t>(begin), static_cast<std::int64_t>(begin + peek.bytes)};
  }

  void empty_queue() {
    queue_.peeks = watched_;
    queue_.steps.clear();
    queue_.pieces.clear();
    queue_.strays.clear();
    queue_.closures.clear();
    queue_.written = {};
    queue_.partial_bytes = 0;
  }

  // Whether to go on step by step is no riskier than to run the whole function at once.
  bool is_committed() { return has_launched_ || machine_.can_take_back(); }

  // The whole function can stand in for its steps only while none of them has left a trace.
  void check_trust() {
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

  bool launch_early(bool is_needed) {
    if (is_in_attempt_ || footprint_.verdict() != Verdict::Parallel) return false;
    if (queue_.steps.empty()) return !machine_.is_survey();
    conclude();
    if (!machine_.launch_early(queue_, is_needed)) return false;
    has_launched_ = true;
    empty_queue();
    return true;
  }

  // Takes the steps back if they cannot be spread, and says why.
  std::optional<Setback> try_steps(FunctionRef<void()> steps) {
    const std::size_t sizes[] = {queue_.steps.size(),    queue_.pieces.size(),
                                 queue_.strays.size(),   queue_.peeks.size(),
                                 queue_.closures.size(), queue_.fallen_loops.size()};
    came_early_ = false;
    is_in_attempt_ = true;
    steps();
    is_in_attempt_ = false;
    if (footprint_.verdict() == Verdict::Parallel) launch_guarded_step(sizes[0]);
    if (footprint_.verdict() != Verdict::Dependent) return std::nullopt;
    Setback setback = footprint_.setback();
    // What lies between its loops has no place of its own.
    for (std::size_t k = sizes[0]; k < queue_.steps.size() && setback.where == nullptr; ++k)
      setback.where = queue_.steps[k].where;
    footprint_.restore({});
    queue_.steps.resize(sizes[0]);
    queue_.pieces.resize(sizes[1]);
    queue_.strays.resize(sizes[2]);
    queue_.peeks.resize(sizes[3]);
    queue_.closures.resize(sizes[4]);
    queue_.fallen_loops.resize(sizes[5]);
    return setback;
  }

  // Only running it shows whether its iterations meet, so nothing of its attempt may run before it.
  void launch_guarded_step(std::size_t first) {
    std::vector<Step>& steps = queue_.steps;
    const auto own = std::span(steps).subspan(first);
    const auto guarded = std::ranges::find_if(own, &Step::is_guarded);
    if (guarded == own.end()) return;
    came_early_ = first != 0;
    const auto index = static_cast<std::size_t>(guarded - own.begin());
    std::optional<Setback> setback = Setback{
        .cause = kUnforeseenReads, .roots = {queue_.strays[guarded->first_stray].root, kNoRoot}};
    if (first == 0 && std::none_of(own.begin(), guarded, std::mem_fn(&Step::launches)) &&
        std::ranges::count_if(own, &Step::is_guarded) == 1) {
      conclude();
      const std::optional<Setback> found = machine_.launch_guarded(index);
      if (!found || found->roots[0] != kNoRoot) setback = found;
    }
    if (setback)
      return footprint_.spoil(Verdict::Dependent, {setback->cause, guarded->where, setback->roots});
    has_launched_ = true;
    if (index + 1 == steps.size()) return empty_queue();
    take_steps(Queue(queue_), index + 1, steps.size(), queue_);
  }

  const FallenLoop& note_fallen_loop(const Setback& setback, bool spreads_inner_loops) {
    const auto known = std::ranges::find(queue_.fallen_loops, setback.where, &FallenLoop::where);
    if (known != queue_.fallen_loops.end()) return *known;
    return queue_.fallen_loops.emplace_back(setback.where, cause_of(setback, queue_),
                                            spreads_inner_loops);
  }

  Step& add_step(const Footprint::Code& code, const Launches& launches, const Inspect* inspect) {
    if (queue_.steps.size() == max_steps_) throw std::length_error("too many steps");
    const Footprint::Findings before = footprint_.findings();
    footprint_.record_step(code);
    has_looked_at_memory_ |= !footprint_.stray_accesses().empty() || footprint_.stores_address();
    std::optional<Inspection> inspection;
    if (inspect != nullptr && needs_inspection(before)) {
      has_looked_at_memory_ = true;
      if (machine_.is_survey()) {
        footprint_.restore(before);
      } else if (!run_inspection(code, *inspect, before, inspection)) {
        inspection.reset();
      }
    }

    Step step{.where = code.where,
              .run = launches.run,
              .closure = append_closure(queue_.closures, launches),
              .count = code.count,
              .first_piece = queue_.pieces.size(),
              .first_stray = queue_.strays.size()};
    for (const Access& access : footprint_.accesses()) add_piece(queue_, access.piece);
    const auto strays = footprint_.stray_accesses();
    queue_.strays.insert(queue_.strays.end(), strays.begin(), strays.end());
    for (const auto& [root, bytes] : spans_) add_hull(queue_, root, bytes, false, code.count);
    spans_.clear();
    if (inspection) add_findings(*inspection, code.promise, footprint_, queue_, step);
    step.piece_count = queue_.pieces.size() - step.first_piece;
    check_peeks(step);
    return queue_.steps.emplace_back(step);
  }

  // A write at an unknown place hardly ever hits a peek. On one group, it can be watched.
  void check_peeks(Step& step) {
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

  void launch_watched(Step& step, const Launches& launches) {
    step.is_paged = true;
    if (!can_page(launches.run, launches.closure) || !launch_early(true) ||
        machine_.has_hit_watched())
      footprint_.spoil(Verdict::Untrusted, kStalePeek);
  }

  // It is needed to show that iterations do not meet, or to say what must be copied.
  bool needs_inspection(const Footprint::Findings& before) {
    if (footprint_.verdict() == Verdict::Untrusted || !machine_.can_wait()) return false;
    if (footprint_.verdict() != before.verdict || footprint_.outer_conflict()) return true;
    const auto is_host_table = [&](const Root& root) {
      return root.holds_pointers && !machine_.is_on_device(root.address);
    };
    return std::ranges::any_of(footprint_.stray_accesses(), [&](const StrayAccess& stray) {
      if (stray.root != kLoadedPointer) return machine_.is_plain(queue_.roots[stray.root].address);
      return (stray.write && peeks_past_loaded_writes_) ||
             std::ranges::any_of(queue_.roots, is_host_table);
    });
  }

  bool would_copy_much(const Step& step) {
    constexpr std::int64_t kFewBytes = 256 * 1024;
    return std::ranges::any_of(queue_.pieces_of(step), [&](const Piece& piece) {
      const Root& root = queue_.roots[piece.root];
      const Range bytes = shifted(hull(piece), static_cast<std::int64_t>(root.address));
      return piece.maybe && bytes.size() > kFewBytes && is_moved(machine_, root) &&
             !machine_.mirror(root.address).holds(bytes);
    });
  }

  bool can_page(decltype(Launches::run) run, const void* closure) const {
    LaunchSite site{.arguments = arguments_, .arguments_in_bodies = arguments_};
    run(closure, site);
    return site.can_page;
  }

  std::optional<Setback> need_for_pages(const Step& step) {
    if (!machine_.can_wait() || machine_.is_survey()) return std::nullopt;
    queue_.keeps_pinned_in_place |= footprint_.stores_address();
    const std::optional<Setback> cause = why_copies_fail(queue_, step, footprint_, machine_);
    needs_pages_ |= cause.has_value();
    return cause;
  }

  // Leaves the footprint with the step's other accesses, or else as it was.
  bool run_inspection(const Footprint::Code& code, const Inspect& inspect,
                      const Footprint::Findings& before, std::optional<Inspection>& inspection) {
    const auto run = [&] {
      const bool is_parallel = code.where != nullptr;
      return inspection.emplace(queue_, queue_.memory->peeked_roots, machine_, inspect, is_parallel)
          .run(code.count);
    };
    const auto record = [&](bool is_inspected) {
      footprint_.restore(before);
      is_inspected_ = is_inspected;
      footprint_.record_step(code);
      is_inspected_ = false;
    };
    footprint_.restore(before);
    Inspection::Outcome outcome = run();
    if (outcome == Inspection::Outcome::Early) {
      came_early_ = true;
      if (launch_early(true)) outcome = run();
    }
    if (outcome == Inspection::Outcome::Done) {
      record(true);
      const auto steers = [&](const Inspection::Use& use) {
        return footprint_.stray_into(use.loaded, true).has_value();
      };
      if (!inspection->steers_itself(footprint_.accesses()) &&
          std::ranges::none_of(inspection->uses(), steers)) {
        return true;
      }
    }
    record(false);
    return false;
  }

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

}  // namespace

void record_call(const ErasedPort& port, const void* arguments, Machine& machine, Queue& queue,
                 std::size_t max_steps) {
  if (queue.memory == nullptr) queue.memory = std::make_shared<RecorderMemory>();
  QueueRecorder recorder(port, arguments, machine, queue, max_steps);
  port.schedule(recorder, arguments);
  recorder.conclude();
}

}  // namespace avx2cuda::detail
