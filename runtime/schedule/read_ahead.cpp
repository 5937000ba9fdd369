#include "schedule/read_ahead.h"

#include "schedule/machine.h"

namespace avx2cuda::detail {
namespace {

// One group gets through so many in the time of a launch.
constexpr std::int64_t kFewBytes = 512;
// Windows stop at an unreadable page long before. This only keeps the footprint simple.
constexpr std::int64_t kMostPlainBytes = std::int64_t{1} << 36;

Range first_bytes_of(const Access& access) {
  Piece first = access.piece;
  first.dimensions[0].count = 1;
  return shifted(hull(first), access.base);
}

// The iteration in which the access would leave the memory that it begins in.
std::int64_t end_of(const Access& access, std::int64_t most, const Queue& queue, Machine& machine,
                    ReadAhead& found) {
  const Range first = first_bytes_of(access);
  const std::int64_t stride = access.piece.dimensions[0].stride;
  Range safe;
  if (is_in_frame(access.base)) {
    safe = shifted({0, static_cast<std::int64_t>(queue.frame_bytes)}, kFrameAddress);
  } else if (!machine.is_plain(first.begin)) {
    const std::int64_t travel = std::min(most, kMaxOffset / (std::abs(stride) + 1)) * stride;
    safe = machine.mapped(first.begin, covering(first, shifted(first, travel)));
    found.is_barred |= safe.empty();
  } else if (machine.can_read(first.begin) || machine.can_read(first.end - 1)) {
    found.reads_plain = true;
    safe = {first.begin - kMostPlainBytes, first.end + kMostPlainBytes};
  }
  const std::int64_t count =
      iterations_within(safe.begin, safe.end, first.begin, first.end, stride);
  return access.piece.first_iteration + std::min(count, most);
}

}  // namespace

// A bound may be far too large to record, so two iterations first show where the accesses lead.
ReadAhead read_ahead(Footprint& footprint, Footprint::Code code, const Queue& queue,
                     Machine& machine) {
  ReadAhead found{.iterations = code.count};
  const Footprint::Findings before = footprint.findings();
  double bytes = 0;
  for (const bool is_probe : {true, false}) {
    code.count = is_probe ? std::min<std::int64_t>(found.iterations, 2) : found.iterations;
    footprint.record_step(code);
    if (!footprint.stray_accesses().empty() || footprint.verdict() != before.verdict)
      found = {.is_barred = true};
    footprint.restore(before);
    for (const Access& access : footprint.accesses()) {
      const Piece& piece = access.piece;
      const std::int64_t end = end_of(access, found.iterations, queue, machine, found);
      if (is_probe || end < piece.first_iteration + piece.dimensions[0].count)
        found.iterations = std::min(found.iterations, end);
      if (!is_probe) bytes += static_cast<double>(hull(piece).size());
    }
    if (found.iterations == 0) return {.is_barred = found.is_barred && code.count > 1};
  }
  return bytes > kFewBytes || footprint.accesses().empty() ? found : ReadAhead{};
}

}  // namespace avx2cuda::detail
