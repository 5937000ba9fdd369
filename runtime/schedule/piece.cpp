#include <algorithm>
#include <cstdlib>

#include "schedule/queue.h"

namespace avx2cuda::detail {

Range hull(const Piece& piece) {
  Range range{piece.offset, piece.offset + piece.width};
  for (int d = 0; d < piece.rank; ++d) {
    const std::int64_t travel = piece.dimensions[d].stride * (piece.dimensions[d].count - 1);
    (travel < 0 ? range.begin : range.end) += travel;
  }
  return range;
}

std::optional<Piece> restrict_to(const Piece& piece, Range iterations) {
  const Dimension& outer = piece.dimensions[0];
  const Range shared = common(iterations, shifted({0, outer.count}, piece.first_iteration));
  if (shared.empty()) return std::nullopt;
  Piece part = piece;
  part.offset += outer.stride * (shared.begin - piece.first_iteration);
  part.first_iteration = shared.begin;
  part.dimensions[0].count = shared.size();
  return part;
}

Piece normalized(const Piece& piece) {
  std::array<Dimension, kMaxRank> ascending = piece.dimensions;
  for (int d = 0; d < kMaxRank; ++d) {
    const bool moves = d < piece.rank && ascending[d].count > 1;
    ascending[d].stride = moves ? std::abs(ascending[d].stride) : 0;
  }
  std::ranges::sort(ascending, {}, &Dimension::stride);

  Piece simple = piece;
  simple.offset = hull(piece).begin;
  simple.rank = 0;
  simple.dimensions = {};
  for (const Dimension& next : ascending) {
    if (next.stride == 0) continue;
    if (next.stride <= simple.width) {
      simple.width += next.stride * (next.count - 1);
      continue;
    }
    if (simple.rank > 0) {
      Dimension& last = simple.dimensions[simple.rank - 1];
      if (next.stride % last.stride == 0 && next.stride / last.stride <= last.count) {
        last.count += next.stride / last.stride * (next.count - 1);
        continue;
      }
    }
    simple.dimensions[simple.rank++] = next;
  }
  return simple;
}

}  // namespace avx2cuda::detail
