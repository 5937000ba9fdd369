#include "host/guarded_step.h"

#include "host/mirrors.h"
#include "host/safe_read.h"

namespace avx2cuda::detail {
namespace {

constexpr std::int64_t kDescriptionBytes = kPageBytes;
static_assert(sizeof(ReadWindows) <= kDescriptionBytes);

Range range_of(const ReadWindows::Span& span) {
  return span.begin < span.end ? Range{span.begin, span.end} : Range{};
}

}  // namespace

std::optional<Setback> GuardedStep::run(const Call& call, std::size_t step, LaunchRequest request,
                                        Station& station) {
  queue_ = call.queue;
  take_steps(call.queue, step, step + 1, queue_);
  ReadWindows start;
  if (!set_strays_apart()) return Setback{};
  place_call(backend_, queue_, placement_);
  const Call own{backend_,   call.port,  call.arguments, queue_,
                 placement_, call.tally, call.undo_log};
  Stage& stage = station.stage;
  stage.layout().arrange(own, {});
  const std::size_t limit = process().memory_limit();
  const std::int64_t room =
      (limit == 0 || limit > INT64_MAX ? INT64_MAX : static_cast<std::int64_t>(limit)) -
      stage.layout().data_bytes();
  if (!find_writes(start) || room < 0 || !stage.try_reserve(stage.layout().buffer_bytes()))
    return Setback{};

  const Step& only = queue_.steps[0];
  LaunchSite needs{.arguments = call.arguments,
                   .arguments_in_bodies = call.arguments,
                   .windows = &start,
                   .count = only.count};
  only.run(queue_.closures.data() + only.closure, needs);
  partials_.reserve(static_cast<std::int64_t>(needs.partial_bytes));
  request.partials = partials_.data();
  backend_.wait_for_earlier_work();
  for (;;) {
    ReadWindows windows = start;
    if (!upload(call, windows, room)) return Setback{};
    stage.prepare(own);
    for (const Transfer& transfer : stage.layout().uploads())
      station.channel.upload(stage, transfer);
    request.addresses = stage.addresses();
    request.windows = reinterpret_cast<ReadWindows*>(device_.data());
    backend_.launch(call.port, call.arguments, queue_, request);
    backend_.copy(&windows, request.windows, sizeof windows);
    station.channel.finish();
    if (windows.meeting_window >= 0)
      return Setback{
          .roots = {written_roots_[windows.meeting_write], windows_[windows.meeting_window].root}};
    if (std::ranges::all_of(windows.missed, &Range::empty, range_of)) break;
    if (!widen(windows)) return Setback{};
  }
  for (const Transfer& transfer : stage.layout().downloads())
    station.channel.download(stage, transfer);
  station.channel.finish();
  return std::nullopt;
}

// Each root that strays into plain memory gets a window, which serves all its reads.
bool GuardedStep::set_strays_apart() {
  windows_.clear();
  std::vector<Root>& roots = queue_.roots;
  for (const StrayAccess& stray : queue_.strays) {
    if (stray.root < 0 || stray.write) return false;
    Root& root = roots[stray.root];
    if (root.tag != 0 || !is_plausible(address_of(root)) ||
        backend_.kind_of(address_of(root)) != MemoryKind::Plain)
      continue;
    if (std::ssize(windows_) == ReadWindows::kMost || root.holds_pointers ||
        std::ranges::count(roots, root.object, &Root::object) > 1)
      return false;
    root.tag = ReadWindows::tag_of(static_cast<int>(windows_.size()));
    windows_.push_back({stray.root, {}});
  }
  const auto is_tagged = [&](int root) { return root >= 0 && roots[root].tag != 0; };
  if (std::ranges::any_of(queue_.pieces,
                          [&](const Piece& piece) { return piece.write && is_tagged(piece.root); }))
    return false;
  std::erase_if(queue_.pieces, [&](const Piece& piece) { return is_tagged(piece.root); });
  std::erase_if(queue_.strays, [&](const StrayAccess& stray) { return is_tagged(stray.root); });
  queue_.steps[0].piece_count = queue_.pieces.size();
  note_strays(queue_);
  return true;
}

// The step may run several times, so what it writes in place it must not read.
bool GuardedStep::find_writes(ReadWindows& windows) {
  const auto bytes_of = [&](const Piece& piece) {
    return shifted(hull(piece), address_of(queue_.roots[piece.root]));
  };
  const auto is_unpatched = [&](const Peek& peek) {
    return peek.new_root >= 0 && queue_.roots[peek.new_root].tag != 0 &&
           !placement_.roots[peek.root].staged;
  };
  if (std::ranges::any_of(queue_.peeks, is_unpatched)) return false;
  written_roots_.clear();
  mirrored_writes_.clear();
  for (const Piece& piece : queue_.pieces) {
    if (!piece.write) continue;
    const Range bytes = bytes_of(piece);
    if (placement_.roots[piece.root].is_mirror()) mirrored_writes_.push_back(bytes);
    if (!placement_.roots[piece.root].staged) {
      const auto reads_it = [&](const Piece& other) {
        return !other.write && bytes_of(other).overlaps(bytes);
      };
      if (std::ranges::any_of(queue_.pieces, reads_it)) return false;
      continue;
    }
    const auto slot = std::ranges::find(written_roots_, piece.root) - written_roots_.begin();
    if (slot == ReadWindows::kMostWritten) return false;
    if (slot == std::ssize(written_roots_)) written_roots_.push_back(piece.root);
    const Range all = covering(range_of(windows.written[slot]), bytes);
    windows.written[slot] = {all.begin, all.end};
  }
  windows.written_count = static_cast<int>(written_roots_.size());
  const auto writes_in_place = [&](const Piece& piece) {
    return piece.write && !placement_.roots[piece.root].staged;
  };
  // A meeting would show only after some of those writes.
  return written_roots_.empty() || std::ranges::none_of(queue_.pieces, writes_in_place);
}

bool GuardedStep::upload(const Call& call, ReadWindows& windows, std::int64_t room) {
  std::int64_t bytes = 0;
  for (const Window& window : windows_) bytes += window.held.size();
  if (bytes > room || !device_.try_reserve(kDescriptionBytes + bytes)) return false;
  bounce_.reserve(4 * kMiB);
  std::byte* next = device_.data() + kDescriptionBytes;
  for (std::size_t number = 0; number < windows_.size(); ++number) {
    const Range held = windows_[number].held;
    windows.held[number] = {held.begin, held.end};
    windows.copies[number] = reinterpret_cast<const std::uint8_t*>(next);
    for (Address begin = held.begin; begin < held.end; begin += bounce_.capacity()) {
      const Range part = common({begin, begin + bounce_.capacity()}, held);
      safe_read(bounce_.data(), part);
      overlay_mirrors(backend_, bounce_.data(), part, call.tally);
      backend_.copy(next, bounce_.data(), part.size());
      backend_.wait();
      next += part.size();
    }
  }
  if (call.tally != nullptr) call.tally->bytes_to_device += bytes;
  backend_.copy(device_.data(), &windows, sizeof windows);
  return true;
}

// A thread stops at its first miss, so there is more to come. A window at least doubles.
bool GuardedStep::widen(const ReadWindows& windows) {
  constexpr std::int64_t kLeastMargin = 16 * kPageBytes;
  for (std::size_t number = 0; number < windows_.size(); ++number) {
    const Range missed = range_of(windows.missed[number]);
    if (missed.empty()) continue;
    if (!is_plausible(missed.begin) || !is_readable(missed.begin) || !is_readable(missed.end - 1))
      return false;
    Range& held = windows_[number].held;
    const Range needed = covering(held, missed);
    const std::int64_t margin = std::max({kLeastMargin, held.size(), needed.size() / 16});
    held = {missed.begin < held.begin || held.empty()
                ? round_down(needed.begin - margin, kPageBytes)
                : held.begin,
            missed.end > held.end ? round_up(needed.end + margin, kPageBytes) : held.end};
    // Beyond the readable pages a read must miss, and not find what the copy happens to hold.
    held = {readable_around(needed.begin, {held.begin, needed.begin + 1}).begin,
            readable_around(needed.end - 1, {needed.end - 1, held.end}).end};
    for (const Range written : mirrored_writes_) {
      if (written.overlaps(needed)) return false;
      if (written.end <= needed.begin) held.begin = std::max(held.begin, written.end);
      if (written.begin >= needed.end) held.end = std::min(held.end, written.begin);
    }
  }
  return true;
}

}  // namespace avx2cuda::detail
