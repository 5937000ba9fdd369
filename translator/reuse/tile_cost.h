// The cost model for tiles. Its figures are an H100's.
#pragma once

#include "reuse/panels.h"
#include "reuse/work.h"

namespace avx2cuda::reuse {

struct Estimate {
  // Of a multiprocessor, for each iteration: with the likely counts, and on a GPU that is full.
  double cycles = 0;
  double full_cycles = 0;
  std::int64_t resident_blocks = 1;
};

bool is_tail(const Node& loop);

class TileModel {
 public:
  // `counts` are those of the nest's levels.
  TileModel(Terms& terms, const Dataflow& flow, const std::vector<Window>& windows,
            const TermList& counts);

  // The inner loops, in the order of their spreads.
  [[nodiscard]] const Nodes& loops() const { return loops_; }
  [[nodiscard]] bool is_outermost(const Node* loop) const;
  // A guess at the count of the level, or of the loop, with this spread.
  [[nodiscard]] double likely_count(std::size_t spread) const { return counts_[spread]; }
  // Whether a tile must keep to one iteration of the outermost level.
  [[nodiscard]] bool is_pinned() const { return is_pinned_; }
  // Whether some window has a load that shared memory could save, or could widen.
  [[nodiscard]] bool has_reuse() const;

  // Sets the shape's panels, and where they lie.
  void lay_out(const TileShape& shape, Tiles& tiles) const;
  // Nothing if the shape does not fit the GPU.
  [[nodiscard]] std::optional<Estimate> estimate(const TileShape& shape) const;
  // Of the plain kernel.
  [[nodiscard]] Estimate plain_estimate(unsigned lanes) const;

 private:
  struct Totals;

  [[nodiscard]] std::size_t spread_of(const Node* loop) const;
  [[nodiscard]] std::vector<Spread> spreads_of(const Window& window, const TileShape& shape) const;
  [[nodiscard]] bool gains_from_panel(const Window& window) const;
  [[nodiscard]] double steps_in(const Nodes& loops) const;
  void guess_counts(const TermList& counts);
  void add_work(const TileShape& shape, Totals& totals) const;
  void add_window(const Window& window, const Panel* panel, const TileShape& shape,
                  const Warp& warp, Totals& totals) const;

  const Dataflow& flow_;
  const std::vector<Window>& windows_;
  bool is_pinned_ = false;
  Nodes loops_;
  std::vector<double> counts_;
  // By the loops around it, the levels that it depends on, and the window if it needs only one row
  // of that. For 1, 2, 4 and 8 lanes.
  std::map<std::tuple<Nodes, std::uint64_t, const Window*>, std::array<Work, 4>> work_;
};

}  // namespace avx2cuda::reuse
