#include "host/search_windows.h"

#include "host/mirror_placement.h"
#include "host/process.h"
#include "host/safe_read.h"
#include "host/staged_call.h"

namespace avx2cuda::detail {
namespace {

struct Growth {
  std::int64_t first_bytes;
  std::int64_t factor;
  std::int64_t most_bytes;
};

constexpr Growth kWithCopies{32 * 1024, 4, 32 * kMiB};
constexpr Growth kInPlace{4 * kMiB, 64, 1024 * kMiB};

void take_window(const Queue& whole, Range iterations, Queue& window) {
  window.pieces.clear();
  for (const Piece& piece : whole.pieces) {
    if (const std::optional<Piece> part = restrict_to(piece, iterations))
      window.pieces.push_back(*part);
  }
  window.steps[0].piece_count = window.pieces.size();
}

// The loop cannot go on through memory that is not there.
bool begins_in_memory(Backend& backend, const Queue& window) {
  return std::ranges::all_of(window.pieces, [&](Piece piece) {
    const Root& root = window.roots[piece.root];
    piece.dimensions[0].count = 1;
    const Range first = shifted(hull(piece), address_of(root));
    return is_in_frame(root.address) || backend.kind_of(first.begin) != MemoryKind::Plain ||
           is_readable(first.begin) || is_readable(first.end - 1);
  });
}

}  // namespace

void search_in_windows(const Call& call, const LaunchRequest& request, Station& station, Crew& crew,
                       const std::function<std::int64_t()>& found) {
  std::int64_t stride = 0;
  std::int64_t repeated = 0;  // what each chunk needs again
  Growth growth = kInPlace;
  for (const Piece& piece : call.queue.pieces) {
    stride += std::abs(piece.dimensions[0].stride);
    if (piece.dimensions[0].stride == 0) repeated += hull(piece).size();
    const Root& root = call.queue.roots[piece.root];
    if (!is_in_frame(root.address) && call.backend.kind_of(address_of(root)) == MemoryKind::Plain)
      growth = kWithCopies;
  }
  if (const std::size_t limit = process().memory_limit() / 2; limit != 0)
    growth.most_bytes = static_cast<std::int64_t>(std::min<std::size_t>(growth.most_bytes, limit));

  Queue window = call.queue;
  Placement placement;
  const Call part{call.backend, call.port, call.arguments, window, placement, call.tally};
  const std::int64_t count = window.steps[0].count;
  std::int64_t bytes = growth.first_bytes;
  for (Range iterations; iterations.end < count; bytes *= growth.factor) {
    bytes = std::max(std::min(bytes, growth.most_bytes), repeated);
    const std::int64_t size = 1 + (bytes / std::max<std::int64_t>(stride, 1));
    iterations = {iterations.end, std::min(iterations.end + size, count)};
    take_window(call.queue, iterations, window);
    if (iterations.begin > 0 && !begins_in_memory(call.backend, window)) return;
    place_call(call.backend, window, placement);
    LaunchRequest chunk = part_of_call(request, Part::Chunk, 0, iterations);
    if (placement.stages) {
      run_staged(part, chunk, station, crew);
    } else {
      chunk.addresses = addresses_in_mirrors(window, placement);
      call.backend.launch(call.port, call.arguments, window, chunk);
    }
    if (found() < iterations.end) return;
  }
}

}  // namespace avx2cuda::detail
