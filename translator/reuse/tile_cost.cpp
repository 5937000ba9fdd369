#include "reuse/tile_cost.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

#include <bit>
#include <cmath>
#include <set>

#include "analysis/loops/sampling.h"
#include "dataflow/affine.h"
#include "reuse/windows.h"

namespace avx2cuda::reuse {
namespace {

// Of one multiprocessor. Rates are for a cycle.
constexpr double kMultiprocessors = 132;
constexpr double kIssueRate = 4;
constexpr double kIntegerRate = 2;
constexpr double kL2Bytes = 30;
constexpr double kMemoryBytes = 13;
constexpr double kBytesInFlight = 32 << 10;
constexpr std::int64_t kSharedBytes = 227 << 10;
constexpr std::int64_t kRegisters = 64 << 10;

// Of one block. Older GPUs have no more shared memory.
constexpr std::int64_t kMostSharedBytes = 64 << 10;
constexpr double kMostUnrolled = 3000;

// Instructions of one thread.
constexpr double kSetUp = 60;
constexpr double kPerChunk = 20;
constexpr double kPerPanel = 12;
constexpr double kPerPiece = 10;
constexpr double kPerSkewedPiece = 25;
constexpr double kPerTurn = 4;
constexpr double kPerAddress = 5;
constexpr double kSpareRegisters = 28;
// A spill costs far more than a block less.
constexpr std::int64_t kLeastAllowed = 96;

double real(std::int64_t number) { return static_cast<double>(number); }

// Whether the loop slides along the same bytes or rows as a level of the nest does.
bool slides(const Window& window, unsigned rank, unsigned depth) {
  const auto shares = [&](const Numbers& steps) {
    return depth < steps.size() && steps[depth] != 0 &&
           llvm::any_of(
               llvm::ArrayRef(steps).take_front(rank), [](auto step) { return step != 0; });
  };
  return shares(window.steps) ||
         llvm::any_of(window.axes, [&](const Window::Axis& axis) { return shares(axis.steps); });
}

bool moves_with(const Window& window, std::size_t depth) {
  return window.start->counts_at(depth) || window.steps[depth] != 0 ||
         llvm::any_of(window.axes,
                      [&](const Window::Axis& axis) { return axis.steps[depth] != 0; });
}

// What neighbours do with a row that they share is likely to be the same, and is then done once.
double distinct_copies(const Window* window, unsigned level, const Spread& spread) {
  if (window == nullptr || !spread.has_adjacent_offsets) return real(spread.offsets);
  const Window::Axis& axis = window->axes.back();
  const std::int64_t step = std::abs(axis.steps[level]);
  return step == 0 || step >= axis.rows ? real(spread.offsets)
                                        : 1 + (real((spread.offsets - 1) * step) / real(axis.rows));
}

// The words that a thread holds because its other iterations, or later steps, load them too.
double words_held(const Window& window, const std::vector<Spread>& spreads, unsigned rank,
                  unsigned lanes) {
  double bytes = real(window.bytes);
  bool is_shared = false;
  for (unsigned level = 0; level < rank; ++level) {
    const std::int64_t step = std::abs(window.steps[level]) * spreads[level].offset_step();
    is_shared |=
        spreads[level].offsets > 1 && step < window.bytes && window.axes.back().steps[level] == 0;
    if (step <= window.bytes) bytes += real(step * (spreads[level].offsets - 1));
  }
  if (window.loops.empty())
    return is_shared ? real(window.axes.back().rows) * bytes / 4 / lanes : 0;
  const std::int64_t slide = std::abs(window.steps.back()) * spreads.back().offsets;
  return slides(window, rank, window.loops.back()->depth) && slide >= 32 ? bytes / 4 : 0;
}

}  // namespace

bool is_tail(const Node& loop) { return loop.term->counters == 0 && analysis::is_short(loop.term); }

// Of one thread for a tile, but for the bytes, which are the block's.
struct TileModel::Totals {
  double threads = 0;
  double iterations = 0;
  Work work{};
  double wavefronts = 0;
  double l2_bytes = 0;
  double memory_bytes = 0;
  double bytes_in_flight = 0;
  double unrolled = 0;
  std::map<Nodes, double> loaded_words{};
  std::map<Nodes, double> held_words{};

  [[nodiscard]] double cycles(double warps_at_once, double blocks_at_once) const {
    const double warps = threads / 32;
    // With few warps, a stall of one is not hidden.
    const double slack = 1 + (2 / warps_at_once);
    const double starved =
        bytes_in_flight > 0 ? kBytesInFlight / (bytes_in_flight * blocks_at_once) : 0;
    double sum = 0;
    for (const double bound :
         {warps * slack * std::max(work.instructions / kIssueRate, work.integer / kIntegerRate),
          warps * slack * (wavefronts + work.shuffles), l2_bytes / kL2Bytes,
          memory_bytes / kMemoryBytes * std::max(starved, 1.0)}) {
      sum += std::pow(bound, 3);
    }
    return std::cbrt(sum) / iterations;
  }
};

TileModel::TileModel(Terms& terms, const Dataflow& flow, const std::vector<Window>& windows,
                     const TermList& counts)
    : flow_(flow), windows_(windows) {
  const std::uint64_t all_levels = (1U << flow.rank) - 1;
  std::map<const Node*, std::uint64_t> levels;
  const std::function<std::uint64_t(const Node*)> levels_of = [&](const Node* node) {
    if (node->is(Node::Kind::Carried)) return all_levels;
    if (levels.contains(node)) return levels[node];
    std::uint64_t own = node->term != nullptr ? node->term->counters & all_levels : 0;
    for (const Node* input : inputs_of(*node)) own |= levels_of(input);
    return levels[node] = own;
  };
  // If all that a value needs lies in one row of a window: those two.
  using Row = std::pair<const Window*, std::int64_t>;
  std::map<const Node*, Row> rows;
  for (const Window& window : windows) {
    for (const Window::Member& member : window.members) rows[member.node] = {&window, member.row};
  }
  const std::function<Row(const Node*)> row_of = [&](const Node* node) {
    if (!rows.contains(node) && node->is(Node::Kind::Compute)) {
      std::set<Row> needed;
      for (const Node* input : node->operands) {
        if (!input->is_free) needed.insert(row_of(input));
      }
      rows[node] = needed.size() == 1 ? *needed.begin() : Row{};
    }
    return rows[node];
  };
  dataflow::for_each_node(flow.body, [&](Node& node, const Nodes& loops) {
    if (node.runs_laps()) return;
    if (node.is(Node::Kind::Loop)) return loops_.push_back(&node);
    for (unsigned power = 0; power < 4; ++power) {
      const Work work = work_of(node, 1U << power);
      // Compilers merge no two shuffles.
      const std::uint64_t own_levels = work.shuffles > 0 ? all_levels : levels_of(&node);
      work_[{dataflow::without_laps(loops), own_levels,
             work.shuffles > 0 ? nullptr : row_of(&node).first}][power]
          .add(work);
    }
  });
  guess_counts(counts);
  for (const Window& window : windows) is_pinned_ |= window.start->counts_at(0);
  for (const Term* assumption : flow.assumptions)
    is_pinned_ |= !dataflow::affine_form(terms, assumption, flow.rank);
}

void TileModel::guess_counts(const TermList& counts) {
  constexpr double kTail = 0.5;
  constexpr double kRadius = 9;
  constexpr double kTaps = 64;
  constexpr double kShortRow = 512;
  constexpr double kLongRow = 16384;
  constexpr double kSide = 1024;
  constexpr double kFewRows = 4096;
  constexpr double kBodies = 32768;
  constexpr double kElements = 1 << 22;
  const unsigned rank = flow_.rank;
  counts_.resize(rank);
  bool has_long_loop = false;
  bool has_own_rows = false;
  for (const Node* loop : loops_) {
    double step = 4;
    bool is_window = false;
    bool is_own = false;
    for (const Window& window : windows_) {
      if (!llvm::is_contained(window.loops, loop)) continue;
      is_window |= slides(window, rank, loop->depth);
      is_own |= moves_with(window, 0);
      step = std::max(step, real(std::abs(window.steps[loop->depth])));
    }
    const double guess = is_tail(*loop)        ? kTail
                         : !is_outermost(loop) ? kRadius
                         : is_window           ? (rank == 1 ? kTaps : kRadius)
                                               : (rank == 1 ? kLongRow : kShortRow) / step;
    counts_.push_back(loop->term->is_constant() ? real(loop->term->value) : guess);
    has_long_loop |= !is_window && counts_.back() > kTaps;
    has_own_rows |= is_own && counts_.back() > kTaps;
  }
  for (unsigned level = 0; level < rank; ++level) {
    const double guess = rank == 1          ? (!has_long_loop ? kElements
                                               : has_own_rows ? kFewRows
                                                              : kBodies)
                         : level + 2 < rank ? kRadius
                                            : kSide;
    counts_[level] = counts[level]->is_constant() ? real(counts[level]->value) : guess;
  }
}

bool TileModel::is_outermost(const Node* loop) const { return loop->depth == flow_.rank; }

std::size_t TileModel::spread_of(const Node* loop) const {
  return flow_.rank + (llvm::find(loops_, loop) - loops_.begin());
}

std::vector<Spread> TileModel::spreads_of(const Window& window, const TileShape& shape) const {
  std::vector<Spread> spreads(shape.spreads.begin(), shape.spreads.begin() + flow_.rank);
  for (const Node* loop : window.loops) spreads.push_back(shape.spreads[spread_of(loop)]);
  return spreads;
}

double TileModel::steps_in(const Nodes& loops) const {
  double steps = 1;
  for (const Node* loop : loops) steps *= counts_[spread_of(loop)];
  return steps;
}

bool TileModel::gains_from_panel(const Window& window) const {
  if (window.writes) return false;
  if (!window.loops.empty()) return true;
  if (window.start->counts_at(dataflow::kLapDepth)) return false;
  std::int64_t loaded = 0;
  for (const Window::Member& member : window.members) loaded += member.node->bytes();
  const auto overlaps = [](const Numbers& steps, std::int64_t size) {
    return llvm::any_of(steps, [&](auto step) { return step != 0 && std::abs(step) < size; });
  };
  const bool is_odd =
      window.bytes >= 16 && llvm::any_of(window.steps, [](auto step) { return step % 4 != 0; });
  return loaded > window.bytes * window.axes.back().rows || is_odd ||
         overlaps(window.steps, window.bytes) ||
         overlaps(window.axes.back().steps, window.axes.back().rows);
}

bool TileModel::has_reuse() const {
  return llvm::any_of(windows_, [&](const Window& window) {
    return gains_from_panel(window) && steps_in(window.loops) >= 1;
  });
}

void TileModel::lay_out(const TileShape& shape, Tiles& tiles) const {
  const Warp warp(shape, flow_.rank);
  std::int64_t written = 0;
  for (const Window& window : windows_) {
    if (window.writes ? !shape.stages_stores || !is_fully_written(window)
                      : !gains_from_panel(window))
      continue;
    Panel& panel =
        tiles.panels.emplace_back(reuse::lay_out(window, spreads_of(window, shape), warp));
    std::int64_t& end = window.writes          ? written
                        : window.loops.empty() ? tiles.buffers_at
                                               : tiles.buffer_bytes[window.loops[0]];
    panel.at = std::exchange(end, end + panel.bytes());
  }
  // What is written, and each loop's buffers, take the place of what is no longer read.
  tiles.shared_bytes = std::max(written, tiles.buffers_at);
  for (const auto& [loop, bytes] : tiles.buffer_bytes)
    tiles.shared_bytes = std::max(tiles.shared_bytes, tiles.buffers_at + (shape.buffers * bytes));
}

void TileModel::add_work(const TileShape& shape, Totals& totals) const {
  totals.threads = shape.lanes;
  totals.iterations = 1;
  for (unsigned level = 0; level < flow_.rank; ++level) {
    totals.threads *= real(shape.spreads[level].bases);
    totals.iterations *= real(shape.spreads[level].extent());
  }
  totals.work.instructions = kSetUp;
  for (const auto& [place, by_lanes] : work_) {
    const auto& [loops, levels, window] = place;
    const Work& work = by_lanes[std::countr_zero(shape.lanes)];
    double copies = 1;
    for (unsigned level = 0; level < flow_.rank; ++level)
      copies *=
          (levels >> level & 1) != 0 ? distinct_copies(window, level, shape.spreads[level]) : 1;
    totals.work.add(work, copies * steps_in(loops));
    for (const Node* loop : loops) {
      const std::int64_t unrolled = shape.spreads[spread_of(loop)].offsets;
      const bool is_whole = loop->term->is_constant() && loop->term->value % unrolled == 0;
      copies *= real(is_whole ? unrolled : (2 * unrolled) - 1);
    }
    totals.unrolled += work.instructions * copies;
  }
  dataflow::for_each_node(flow_.body, [&](Node& loop, Nodes loops) {
    if (!loop.is(Node::Kind::Loop) || loop.runs_laps()) return;
    loops = dataflow::without_laps(loops);
    const Spread& spread = shape.spreads[spread_of(&loop)];
    loops.push_back(&loop);
    const double steps = steps_in(loops);
    totals.work.instructions += kPerTurn * steps / real(spread.offsets);
    if (loops.size() == 1 && steps >= 1)
      totals.work.instructions += kPerChunk * std::ceil(steps / real(spread.extent()));
  });
}

void TileModel::add_window(const Window& window, const Panel* panel, const TileShape& shape,
                           const Warp& warp, Totals& totals) const {
  const std::vector<Spread> spreads = spreads_of(window, shape);
  const auto traffic_of = [&](std::int64_t steps) {
    if (panel == nullptr) return direct_traffic(window, spreads, warp);
    Panel part = *panel;
    if (!window.loops.empty()) part.spreads.back().offsets = steps;
    return traffic_in(part, warp);
  };
  // A loop may well be shorter than it is unrolled.
  const double unrolled = window.loops.empty()
                              ? 1
                              : std::min(real(spreads.back().offsets),
                                         std::ceil(counts_[spread_of(window.loops.back())]));
  const Traffic traffic = traffic_of(std::llround(std::max(unrolled, 1.0)));
  const double turns = steps_in(window.loops) / std::max(unrolled, 1.0);
  const double instructions = traffic.accesses * (panel != nullptr ? 1 : kPerAddress);
  totals.work.add({instructions + traffic.shifts, traffic.shifts}, turns);
  totals.wavefronts += turns * traffic.wavefronts;
  totals.unrolled += instructions + traffic.shifts;

  // What the block touches in one chunk, if its loops are as long as is likely.
  std::vector<double> extents;
  for (const auto [depth, spread] : llvm::enumerate(spreads)) {
    const double likely =
        counts_[depth < flow_.rank ? depth : spread_of(window.loops[depth - flow_.rank])];
    extents.push_back(std::clamp(likely, 1.0, real(spread.extent())));
  }
  const auto covered = [&](const Numbers& steps, std::int64_t own) {
    double size = real(own);
    for (const auto [step, extent] : llvm::zip(steps, extents))
      size += real(std::abs(step)) * (extent - 1);
    return size;
  };
  double rows = 1;
  for (const Window::Axis& axis : window.axes) rows *= covered(axis.steps, axis.rows);
  const double row_bytes = covered(window.steps, window.bytes);
  const double chunks =
      window.loops.empty() ? 1 : counts_[spread_of(window.loops[0])] / extents[flow_.rank];
  // Memory is slow for short runs of bytes.
  constexpr double kShortRun = 32;
  const double bytes = rows * (std::max(row_bytes, 32.0) + kShortRun);
  constexpr double kWriteCost = 2;
  const bool is_direct_store = window.writes && panel == nullptr;
  totals.l2_bytes +=
      is_direct_store ? kWriteCost * traffic.sectors * totals.threads : chunks * bytes;
  if (llvm::all_of(llvm::seq(flow_.rank),
                   [&](unsigned level) { return moves_with(window, level); })) {
    totals.memory_bytes += chunks * bytes;
    const double ahead = chunks > 1 ? std::max(real(shape.buffers) - 1, 0.5) : 0.5;
    if (panel != nullptr && chunks >= 1) totals.bytes_in_flight += bytes * ahead;
  }
  if (!window.writes) {
    totals.loaded_words[window.loops] += traffic_of(1).words;
    totals.held_words[window.loops] += words_held(window, spreads, flow_.rank, shape.lanes);
  }
  if (panel == nullptr) return;
  const double pieces = std::ceil(real(panel->all_rows() * panel->row_bytes) / 16 / totals.threads);
  double moving = kPerPiece * pieces;
  if (window.writes && is_skewed(window))
    moving += kPerSkewedPiece * (pieces + std::ceil(rows * 32 / totals.threads));
  totals.work.add({kPerPanel + moving, moving}, chunks);
  totals.wavefronts += chunks * rows * row_bytes / 128 * 2 / (totals.threads / 32);
  totals.unrolled += kPerPiece * pieces;
}

std::optional<Estimate> TileModel::estimate(const TileShape& shape) const {
  Totals totals;
  add_work(shape, totals);
  const double copies = totals.iterations * shape.lanes / totals.threads;
  double kept = 0;
  double stored = 0;
  for (const Node* node : flow_.body) {
    const auto words = [&](const Node* each) {
      return real((share_of(*each->type, shape.lanes) + 3) / 4);
    };
    double carried = 0;
    dataflow::for_each_node({const_cast<Node*>(node)}, [&](Node& loop, const Nodes&) {
      for (const Node* each : loop.carried) {
        // It takes over the registers of an outer loop's value that it starts from.
        if (!each->operands[0]->is(Node::Kind::Carried) || !node->runs_laps())
          carried += words(each);
      }
    });
    kept = std::max(kept, carried * copies);
    if (node->is(Node::Kind::Store)) stored += words(node) * copies;
  }
  constexpr double kMostKept = 160;
  if (totals.unrolled > kMostUnrolled || std::max(kept, stored) > kMostKept) return std::nullopt;

  Tiles tiles;
  lay_out(shape, tiles);
  if (tiles.shared_bytes > kMostSharedBytes) return std::nullopt;
  const Warp warp(shape, flow_.rank);
  for (const Window& window : windows_) {
    const auto panel = std::ranges::find(tiles.panels, &window, &Panel::window);
    add_window(window, panel != tiles.panels.end() ? &*panel : nullptr, shape, warp, totals);
  }
  // Long code does not hold all its loads at once.
  constexpr double kOwnLoads = 16;
  double loaded = 0;
  for (const auto& [loops, words] : totals.loaded_words)
    loaded = std::max(
        {loaded, totals.held_words[loops], std::min(words, (loops.empty() ? 2 : 4) * kOwnLoads)});
  const double registers = std::max(kept + loaded, stored + (loaded / 2)) + kSpareRegisters;
  if (totals.unrolled > kMostUnrolled || registers > 255) return std::nullopt;

  const auto threads = static_cast<std::int64_t>(totals.threads);
  // ptxas needs some room beyond that to load ahead, or it spills.
  const std::int64_t allowed = std::min<std::int64_t>(std::llround(registers * 1.15 / 8) * 8, 256);
  const std::int64_t resident =
      std::min({kRegisters / threads / allowed, kSharedBytes / (tiles.shared_bytes + 1024),
                1536 / threads, std::int64_t{16}});
  if (resident == 0) return std::nullopt;
  double blocks = 1;
  double iterations = 1;
  for (unsigned level = 0; level < flow_.rank; ++level) {
    blocks *= std::ceil(counts_[level] / real(shape.spreads[level].extent()));
    iterations *= counts_[level];
  }
  const double turns = std::ceil(blocks / kMultiprocessors);
  const double at_once = std::min(real(resident), turns);
  const double idle = turns * kMultiprocessors * totals.iterations / iterations;
  // A block that is alone leaves the multiprocessor idle at each barrier.
  const double waiting = 1 + (0.15 / at_once);
  const double bulk = 1 + (0.05 * totals.unrolled / kMostUnrolled);
  return Estimate{totals.cycles(at_once * totals.threads / 32, at_once) * idle * waiting * bulk,
                  totals.cycles(real(resident) * totals.threads / 32, real(resident)),
                  std::clamp(kRegisters / threads / kLeastAllowed, std::int64_t{1}, resident)};
}

Estimate TileModel::plain_estimate(unsigned lanes) const {
  TileShape shape{.lanes = lanes,
                  .rank = flow_.rank,
                  .spreads = std::vector<Spread>(counts_.size()),
                  .run = 32 / lanes};
  shape.spreads[flow_.rank - 1].bases = 256 / lanes;
  for (const Node* loop : loops_) shape.spreads[spread_of(loop)].bases = 64;
  Totals totals;
  add_work(shape, totals);
  const Warp warp(shape, flow_.rank);
  double iterations = 1;
  for (unsigned level = 0; level < flow_.rank; ++level) iterations *= counts_[level];
  for (const Window& window : windows_) add_window(window, nullptr, shape, warp, totals);
  constexpr double kMostWarps = 32;
  const auto cycles = [&](double warps) {
    // A warp in a loop has only a few loads under way, and then waits for them.
    totals.bytes_in_flight = loops_.empty() ? 0 : 2048;
    return totals.cycles(loops_.empty() ? warps : warps / 2, warps);
  };
  return {cycles(std::clamp(iterations * lanes / 32 / kMultiprocessors, 1.0, kMostWarps)),
          cycles(kMostWarps)};
}

}  // namespace avx2cuda::reuse
