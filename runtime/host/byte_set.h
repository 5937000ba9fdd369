// A set of host bytes, built from the pieces of a queue.
#pragma once

#include <algorithm>
#include <vector>

#include "host/pages.h"

namespace avx2cuda::detail {

class ByteSet {
 public:
  void clear();
  void add(Range run) { runs_.push_back(run); }
  // Gaps of up to `bridge` bytes between the piece's rows join the set.
  void add(const Piece& piece, Address root, std::int64_t bridge);
  // Joins what was added into as few runs as it can. Needed before any query.
  void merge();

  bool empty() const { return runs_.empty() && strided_.empty(); }
  // A range within the window that holds all of the set's bytes there; empty if there are none.
  Range bounds(Range window) const;
  bool has_rows(Range window) const;

  // Calls visit(Range) for runs that together are the set's bytes in the window. They may overlap.
  template <class Visit>
  void for_each_run(Range window, const Visit& visit) const {
    for (auto run = first_run(window); run != runs_.end() && run->begin < window.end; ++run) {
      visit(common(*run, window));
    }
    for (const Piece& piece : strided_) walk(piece, piece.rank, piece.offset, window, 0, visit);
  }

 private:
  void add_normal(Piece piece, std::int64_t bridge);
  std::vector<Range>::const_iterator first_run(Range window) const;
  static std::int64_t span(const Piece& piece, int rank);

  // Visits the block of the piece's first `rank` dimensions that starts at `begin`. Dimensions of
  // a stride below `grain` are visited as one run.
  template <class Visit>
  static void walk(const Piece& piece, int rank, Address begin, Range window, std::int64_t grain,
                   const Visit& visit) {
    const Range block = common({begin, begin + span(piece, rank)}, window);
    if (block.empty()) return;
    if (rank == 0 || piece.dimensions[rank - 1].stride < grain) {
      visit(block);
      return;
    }
    const auto [stride, count] = piece.dimensions[rank - 1];
    const std::int64_t inner = span(piece, rank - 1);
    const std::int64_t before = block.begin - begin - inner;
    const std::int64_t first = before < 0 ? 0 : (before / stride) + 1;
    const std::int64_t last = std::min(count - 1, (block.end - 1 - begin) / stride);
    for (Address row = begin + (first * stride); row <= begin + (last * stride); row += stride) {
      if (rank == 1) {
        visit(common({row, row + inner}, block));
      } else {
        walk(piece, rank - 1, row, window, grain, visit);
      }
    }
  }

  std::vector<Range> runs_;     // ascending and apart
  std::vector<Piece> strided_;  // normalized, with an address for an offset
  std::vector<Piece> unmerged_;
};

}  // namespace avx2cuda::detail
