#include "reuse/plan.h"

#include <numeric>

namespace avx2cuda::reuse {
namespace {

void add_pieces(const std::vector<Stretch>& stretches, std::vector<const Piece*>& pieces) {
  for (const Stretch& stretch : stretches) {
    pieces.push_back(&stretch.piece);
    add_pieces(stretch.body, pieces);
  }
}

}  // namespace

std::int64_t Panel::all_rows() const {
  return std::accumulate(rows.begin(), rows.end(), std::int64_t{1}, std::multiplies());
}

std::vector<const outline::KernelFunction*> Blocks::functions() const {
  std::vector<const Piece*> pieces;
  if (const auto* tiles = std::get_if<Tiles>(&form)) {
    add_pieces(tiles->stretches, pieces);
  } else {
    for (const Sweep& sweep : std::get<Rows>(form).sweeps) {
      pieces.insert(pieces.end(), {&sweep.before, &sweep.fold});
      add_pieces(sweep.terms, pieces);
    }
  }
  std::vector<const outline::KernelFunction*> all;
  for (const Piece* piece : pieces) {
    if (piece->code.function != nullptr) all.push_back(&piece->code);
  }
  return all;
}

}  // namespace avx2cuda::reuse
