#include "schedule/queue.h"

#include "schedule/dependence.h"
#include "schedule/machine.h"

namespace avx2cuda::detail {

std::optional<Range> span_between(std::int64_t a, std::int64_t b) {
  constexpr std::int64_t kFarthest = std::int64_t{1} << 34;
  const auto [low, high] = std::minmax(a, b);
  if (low == high || a == 0 || b == 0) return Range{};
  return low > 0 && high < kMaxOffset && high - low < kFarthest ? std::optional(Range{low, high})
                                                                : std::nullopt;
}

void add_piece(Queue& queue, const Piece& piece) {
  queue.pieces.push_back(piece);
  const auto base = static_cast<std::int64_t>(queue.roots[piece.root].address);
  if (piece.write) queue.written = covering(queue.written, shifted(hull(piece), base));
}

void add_hull(Queue& queue, int root, Range addresses, bool write, std::int64_t count) {
  if (addresses.empty()) return;
  add_piece(queue,
            {.root = root,
             .write = write,
             .maybe = true,
             .offset = addresses.begin - static_cast<std::int64_t>(queue.roots[root].address),
             .width = addresses.size(),
             .dimensions = {{{0, std::max<std::int64_t>(count, 1)}}}});
}

void note_strays(Queue& queue) {
  const bool is_untrusted = queue.verdict == Verdict::Untrusted;
  for (Root& root : queue.roots)
    root.reads_anywhere = root.writes_anywhere =
        (is_untrusted && root.address != 0) || root.needs_address;
  queue.unknown_pointers = is_untrusted && std::ranges::any_of(queue.roots, &Root::holds_pointers);
  for (const StrayAccess& stray : queue.strays) {
    if (stray.root == kLoadedPointer) {
      queue.unknown_pointers = true;
    } else {
      Root& root = queue.roots[stray.root];
      (stray.write ? root.writes_anywhere : root.reads_anywhere) = true;
    }
  }
  if (!queue.unknown_pointers) return;
  for (Step& step : queue.steps) step.chunkable = false;
}

void take_steps(const Queue& whole, std::size_t first, std::size_t end, Queue& part) {
  const auto slice = [&](const auto& all, auto& own, std::size_t Step::* start) {
    const std::size_t begin = whole.steps[first].*start;
    const std::size_t limit = end < whole.steps.size() ? whole.steps[end].*start : all.size();
    own.assign(std::next(all.begin(), static_cast<std::ptrdiff_t>(begin)),
               std::next(all.begin(), static_cast<std::ptrdiff_t>(limit)));
    for (Step& step : part.steps) step.*start -= begin;
  };
  const auto steps = std::span(whole.steps).subspan(first, end - first);
  part.steps.assign(steps.begin(), steps.end());
  slice(whole.pieces, part.pieces, &Step::first_piece);
  slice(whole.strays, part.strays, &Step::first_stray);
  note_strays(part);
}

// A pointer may lie at the very end of a device's buffer.
bool is_plain(Machine& machine, const Root& root) {
  return root.address != 0 && machine.is_plain(root.address) &&
         (machine.is_plain(root.address - 1) || !machine.mirror(root.address - 1).empty());
}

bool is_moved(Machine& machine, const Root& root) {
  return is_plain(machine, root) || !machine.mirror(root.address).empty();
}

bool may_stray_into(Machine& machine, const Root& root, Range addresses) {
  if (root.address == 0 || is_in_frame(root.address) != is_in_frame(addresses.begin)) return false;
  if (is_in_frame(root.address)) return true;
  const Range allocation = machine.allocation(root.address);
  if (!allocation.empty()) return allocation.overlaps(addresses);
  return machine.allocation(addresses.begin).empty() || !machine.mirror(addresses.begin).empty();
}

std::size_t room_for(const Queue& queue, const Step& step, Machine& machine) {
  constexpr std::int64_t kLeast = std::int64_t{4} << 20;
  constexpr std::int64_t kMost = std::int64_t{512} << 20;
  std::vector<std::int64_t> bytes(queue.roots.size());
  for (const Piece& piece : queue.pieces_of(step))
    bytes[piece.root] = std::max(bytes[piece.root], hull(piece).size());
  for (const StrayAccess& stray : std::span(queue.strays).subspan(step.first_stray)) {
    if (stray.root >= 0)
      bytes[stray.root] = machine.allocation(queue.roots[stray.root].address).size();
  }
  std::int64_t data = 0;
  for (const std::int64_t own : bytes) data += std::min(own, kMost);
  return static_cast<std::size_t>(std::clamp(data, kLeast, kMost));
}

bool may_write(const Queue& queue, Machine& machine, Range addresses, const Writers& writers) {
  if (addresses.empty()) return false;
  const auto strays_into = [&](const StrayAccess& stray) {
    if (!stray.write || stray.root == writers.but_root) return false;
    // The translator allows a peek past such a write only where it says so.
    return stray.root == kLoadedPointer
               ? writers.counts_loaded_pointers
               : may_stray_into(machine, queue.roots[stray.root], addresses);
  };
  const auto touches = [&](const Piece& piece) {
    const auto base = static_cast<std::int64_t>(queue.roots[piece.root].address);
    return piece.write && piece.root != writers.but_root &&
           addresses.overlaps(shifted(hull(piece), base)) &&
           may_touch({piece, {}, base}, addresses);
  };
  return std::ranges::any_of(std::span(queue.strays).subspan(writers.first_stray), strays_into) ||
         (addresses.overlaps(queue.written) &&
          std::ranges::any_of(std::span(queue.pieces).subspan(writers.first_piece), touches));
}

}  // namespace avx2cuda::detail
