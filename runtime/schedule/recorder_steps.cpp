// Makes a step of each launch, from its footprint and from what an inspector finds.
#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "schedule/order.h"
#include "schedule/queue_recorder.h"
#include "schedule/read_ahead.h"
#include "schedule/unforeseen.h"

namespace avx2cuda::detail {
namespace {

constexpr const char* kCannotReadAhead = "nothing shows how far it can read ahead";

std::size_t append_closure(std::vector<std::uint64_t>& words, const Launches& launches) {
  const std::size_t first = words.size();
  words.resize(first + (launches.bytes / sizeof(std::uint64_t)) + 1);
  std::memcpy(&words[first], launches.closure, launches.bytes);
  return first;
}

}  // namespace

void QueueRecorder::whole(const Launches& launches, Fallback fallback) {
  queue_.whole = {launches.run, fallback};
  queue_.whole_closure.clear();
  append_closure(queue_.whole_closure, launches);
}

void QueueRecorder::serial(FunctionRef<void()> footprint, const Launches& launches, bool always,
                           const Inspect* inspect) {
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
  } else if (step.needs_host && !launch_early(true) && footprint_.verdict() == Verdict::Parallel) {
    footprint_.spoil(Verdict::Untrusted, kCannotFetch);
  }
}

void QueueRecorder::parallel(const char* where, const Index& count,
                             FunctionRef<void(const Index&)> footprint, const Launches& launches,
                             Promise promise, const Inspect* inspect) {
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

void QueueRecorder::search(const char* where, const Index& most,
                           FunctionRef<void(const Index&)> footprint, const Launches& launches) {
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

void QueueRecorder::check(const char* where, FunctionRef<void()> footprint) {
  if (queue_.runs_on_device) return;
  footprint_.record_step({where, 1, [&](const Index&) { footprint(); }, Promise::None});
}

Step& QueueRecorder::add_step(const Footprint::Code& code, const Launches& launches,
                              const Inspect* inspect) {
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

bool QueueRecorder::needs_inspection(const Footprint::Findings& before) {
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

bool QueueRecorder::would_copy_much(const Step& step) {
  constexpr std::int64_t kFewBytes = 256 * 1024;
  return std::ranges::any_of(queue_.pieces_of(step), [&](const Piece& piece) {
    const Root& root = queue_.roots[piece.root];
    const Range bytes = shifted(hull(piece), static_cast<std::int64_t>(root.address));
    return piece.maybe && bytes.size() > kFewBytes && is_moved(machine_, root) &&
           !machine_.mirror(root.address).holds(bytes);
  });
}

bool QueueRecorder::can_page(decltype(Launches::run) run, const void* closure) const {
  LaunchSite site{.arguments = arguments_, .arguments_in_bodies = arguments_};
  run(closure, site);
  return site.can_page;
}

std::optional<Setback> QueueRecorder::need_for_pages(const Step& step) {
  if (!machine_.can_wait() || machine_.is_survey()) return std::nullopt;
  queue_.keeps_pinned_in_place |= footprint_.stores_address();
  const std::optional<Setback> cause = why_copies_fail(queue_, step, footprint_, machine_);
  needs_pages_ |= cause.has_value();
  return cause;
}

bool QueueRecorder::run_inspection(const Footprint::Code& code, const Inspect& inspect,
                                   const Footprint::Findings& before,
                                   std::optional<Inspection>& inspection) {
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

}  // namespace avx2cuda::detail
