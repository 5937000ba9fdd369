#include "host/byte_set.h"

#include <compare>
#include <utility>

namespace avx2cuda::detail {
namespace {

std::strong_ordering compare_dimensions(const Piece& a, const Piece& b) {
  if (a.rank != b.rank) return a.rank <=> b.rank;
  for (int d = 0; d < a.rank; ++d) {
    const auto order = std::pair(a.dimensions[d].stride, a.dimensions[d].count) <=>
                       std::pair(b.dimensions[d].stride, b.dimensions[d].count);
    if (std::is_neq(order)) return order;
  }
  return std::strong_ordering::equal;
}

}  // namespace

void ByteSet::clear() {
  runs_.clear();
  strided_.clear();
}

std::int64_t ByteSet::span(const Piece& piece, int rank) {
  std::int64_t bytes = piece.width;
  for (int d = 0; d < rank; ++d) {
    bytes += piece.dimensions[d].stride * (piece.dimensions[d].count - 1);
  }
  return bytes;
}

void ByteSet::add(const Piece& piece, Address root, std::int64_t bridge) {
  Piece normal = normalized(piece);
  normal.offset += root;
  add_normal(normal, bridge);
}

void ByteSet::add_normal(Piece piece, std::int64_t bridge) {
  while (piece.rank > 0 && piece.dimensions[0].stride - piece.width <= bridge) {
    piece.width = span(piece, 1);
    std::shift_left(piece.dimensions.begin(), piece.dimensions.end(), 1);
    --piece.rank;
  }
  if (piece.rank > 0) {
    strided_.push_back(piece);
  } else if (piece.width > 0) {
    runs_.push_back({piece.offset, piece.offset + piece.width});
  }
}

void ByteSet::merge() {
  // The accesses of an unrolled body lie side by side, and may close up a dimension each round.
  for (std::size_t before = SIZE_MAX; strided_.size() > 1 && strided_.size() < before;) {
    before = strided_.size();
    unmerged_.assign(strided_.begin(), strided_.end());
    strided_.clear();
    std::ranges::sort(unmerged_, [](const Piece& a, const Piece& b) {
      const auto order = compare_dimensions(a, b);
      return std::is_eq(order) ? a.offset < b.offset : std::is_lt(order);
    });
    for (auto next = unmerged_.begin(); next != unmerged_.end();) {
      Piece joined = *next++;
      for (; next != unmerged_.end() && std::is_eq(compare_dimensions(joined, *next)) &&
             next->offset <= joined.offset + joined.width;
           ++next) {
        joined.width = std::max(joined.width, next->offset + next->width - joined.offset);
      }
      add_normal(joined, 0);
    }
  }

  std::ranges::sort(runs_, {}, &Range::begin);
  std::size_t kept = 0;
  for (const Range run : runs_) {
    if (kept > 0 && run.begin <= runs_[kept - 1].end) {
      runs_[kept - 1].end = std::max(runs_[kept - 1].end, run.end);
    } else {
      runs_[kept++] = run;
    }
  }
  runs_.resize(kept);
}

std::vector<Range>::const_iterator ByteSet::first_run(Range window) const {
  return std::ranges::upper_bound(runs_, window.begin, {}, &Range::end);
}

Range ByteSet::bounds(Range window) const {
  Range found;
  const auto cover = [&](Range run) { found = covering(found, run); };
  for (auto run = first_run(window); run != runs_.end() && run->begin < window.end; ++run) {
    cover(common(*run, window));
  }
  for (const Piece& piece : strided_) {
    walk(piece, piece.rank, piece.offset, window, 16 * kPageBytes, cover);
  }
  return found;
}

bool ByteSet::has_rows(Range window) const {
  return std::ranges::any_of(strided_, [&](const Piece& piece) {
    return window.overlaps({piece.offset, piece.offset + span(piece, piece.rank)});
  });
}

}  // namespace avx2cuda::detail
