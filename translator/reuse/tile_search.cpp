#include "reuse/tile_search.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

#include <bit>
#include <limits>

namespace avx2cuda::reuse {
namespace {

constexpr double kImpossible = std::numeric_limits<double>::infinity();
constexpr std::int64_t kMostCopies = 32;
constexpr std::int64_t kLongestChunk = 256;
// For a loop within another, whose steps must all be in shared memory at once.
constexpr std::int64_t kInnerSteps = 16;

// A count that its spread must cover in one chunk, or may; 0 if there is none.
std::int64_t whole_count(const TileModel& model, const Node* loop) {
  if (loop->term->is_constant()) return loop->term->value;
  return model.is_outermost(loop) ? 0 : kInnerSteps;
}

class Search {
 public:
  Search(const TileModel& model, unsigned rank) : model_(model), rank_(rank) {}

  // Takes each step that helps, until none does.
  void climb(TileShape shape) {
    for (bool has_moved = true; has_moved;) {
      has_moved = false;
      for (const TileShape& next : neighbours(shape)) {
        if (cost(next) >= cost(shape) * 0.999) continue;
        shape = next;
        has_moved = true;
      }
    }
  }

  [[nodiscard]] TileShape seed(unsigned lanes) const {
    TileShape shape{
        .lanes = lanes, .rank = rank_, .spreads = std::vector<Spread>(rank_, {1, 1, false})};
    const std::int64_t groups = 128 / lanes;
    const std::int64_t inner = rank_ == 1 ? groups : std::min<std::int64_t>(groups / 4, 16);
    shape.spreads[rank_ - 1].bases = inner;
    if (rank_ > 1) shape.spreads[rank_ - 2].bases = groups / inner;
    shape.run = std::min<std::int64_t>(inner, 32 / lanes);
    for (const Node* loop : model_.loops()) {
      const std::int64_t whole = whole_count(model_, loop);
      shape.spreads.push_back({model_.is_outermost(loop) ? 4 : whole, 1});
    }
    return shape;
  }

  [[nodiscard]] std::vector<TileShape> best() const {
    std::vector<std::pair<double, TileShape>> ranked;
    for (const auto& [shape, cycles] : costs_) {
      if (cycles != kImpossible) ranked.emplace_back(cycles, shape);
    }
    std::ranges::sort(ranked);
    std::vector<TileShape> shapes;
    for (const TileShape& shape : llvm::make_second_range(ranked)) {
      const auto is_alike = [&](const TileShape& other) {
        return other.lanes == shape.lanes && llvm::all_of(llvm::seq(rank_), [&](unsigned level) {
                 return other.spreads[level].offsets == shape.spreads[level].offsets;
               });
      };
      if (llvm::none_of(shapes, is_alike)) shapes.push_back(shape);
    }
    return shapes;
  }

 private:
  double cost(const TileShape& shape) {
    const auto [found, is_new] = costs_.try_emplace(shape, kImpossible);
    if (is_new && is_valid(shape, model_, rank_)) {
      if (const auto estimate = model_.estimate(shape)) found->second = estimate->cycles;
    }
    return found->second;
  }

  // One factor doubles, or one halves, or both.
  [[nodiscard]] std::vector<TileShape> neighbours(const TileShape& shape) const {
    std::vector<TileShape> all;
    const auto add = [&](const std::function<void(TileShape&)>& change) {
      TileShape next = shape;
      change(next);
      next.run = std::min({next.run, next.spreads[rank_ - 1].bases, std::int64_t{32} / next.lanes});
      all.push_back(next);
    };
    std::vector<std::pair<std::size_t, std::int64_t Spread::*>> factors;
    for (std::size_t k = 0; k < shape.spreads.size(); ++k) {
      const Node* loop = k >= rank_ ? model_.loops()[k - rank_] : nullptr;
      if (loop != nullptr && is_tail(*loop)) continue;
      factors.insert(factors.end(), {{k, &Spread::bases}, {k, &Spread::offsets}});
      if (const std::int64_t whole = loop != nullptr ? whole_count(model_, loop) : 0) {
        for (const std::int64_t unrolled : {std::int64_t{1}, std::int64_t{4}, whole})
          add([&](TileShape& next) {
            next.spreads[k] = {(whole + unrolled - 1) / unrolled, unrolled};
          });
      }
      // Some gains come only at once.
      for (const std::int64_t factor : {1, 2, 4}) {
        add([&](TileShape& next) {
          next.spreads[k].offsets *= factor;
          if (k < rank_) next.spreads[k].has_adjacent_offsets ^= true;
          if (k >= rank_) next.spreads[k].bases = (next.spreads[k].bases + factor - 1) / factor;
        });
      }
    }
    for (const auto& [k, grown] : factors) {
      add([&](TileShape& next) { next.spreads[k].*grown *= 2; });
      add([&](TileShape& next) { next.spreads[k].*grown /= 2; });
      for (const auto& [other, shrunk] : factors) {
        add([&](TileShape& next) {
          next.spreads[k].*grown *= 2;
          next.spreads[other].*shrunk /= 2;
        });
      }
    }
    for (std::int64_t run = 1; run <= 32; run *= 2) add([&](TileShape& next) { next.run = run; });
    for (const std::int64_t buffers : {1, 2, 3, 4})
      add([&](TileShape& next) { next.buffers = buffers; });
    add([&](TileShape& next) { next.stages_stores ^= true; });
    return all;
  }

  const TileModel& model_;
  unsigned rank_;
  std::map<TileShape, double> costs_;
};

}  // namespace

bool is_valid(const TileShape& shape, const TileModel& model, unsigned rank) {
  const auto is_power = [](std::int64_t number, std::int64_t most) {
    return number <= most && std::has_single_bit(static_cast<std::uint64_t>(number));
  };
  if (shape.rank != rank || shape.spreads.size() != rank + model.loops().size() ||
      !is_power(shape.lanes, 8))
    return false;
  if (model.is_pinned() && shape.spreads[0].extent() != 1) return false;
  std::int64_t threads = shape.lanes;
  std::int64_t copies = 1;
  for (const auto [k, spread] : llvm::enumerate(shape.spreads)) {
    if (spread.bases < 1 || spread.offsets < 1 || spread.bases > kLongestChunk ||
        spread.offsets > kMostCopies) {
      return false;
    }
    if (k < rank) {
      threads *= spread.bases;
      copies *= spread.offsets;
      continue;
    }
    const Node* loop = model.loops()[k - rank];
    if (!spread.has_adjacent_offsets || spread.extent() > kLongestChunk ||
        (!model.is_outermost(loop) && spread.extent() < whole_count(model, loop))) {
      return false;
    }
  }
  return threads >= 32 && is_power(threads, 512) && copies <= kMostCopies &&
         is_power(shape.run, shape.spreads[rank - 1].bases) && shape.buffers >= 1 &&
         shape.buffers <= 4;
}

std::vector<TileShape> find_shapes(const TileModel& model, unsigned rank, unsigned lanes) {
  Search search(model, rank);
  for (const unsigned width : {1, 2, 4, 8}) {
    if (lanes == 0 || lanes == width) search.climb(search.seed(width));
  }
  return search.best();
}

}  // namespace avx2cuda::reuse
