#include "reuse/tiles.h"

#include <llvm/ADT/STLExtras.h>

#include "reuse/idioms.h"
#include "reuse/sinking.h"
#include "reuse/stretches.h"
#include "reuse/tile_search.h"
#include "reuse/windows.h"

namespace avx2cuda::reuse {
namespace {

using Kind = Node::Kind;

// Below this, the model's errors could make it a loss.
constexpr double kLeastGain = 1.2;
// With too few iterations to fill the GPU, the plain kernel waits for loads more than the model
// says.
constexpr double kLeastGainOfFew = 1.1;

// A kernel that counts on its alignment has had the pointers of its wider accesses checked.
bool is_in_words(const Site& site, const Window& window) {
  const auto fits = [&](const Term* bytes) {
    return site.terms.divide_exactly(bytes, 4) != nullptr;
  };
  return site.settings().alignment >= 4 && window.members[0].node->bytes() >= 4 &&
         fits(window.start->operands[1]) &&
         llvm::all_of(window.steps, [](std::int64_t step) { return step % 4 == 0; }) &&
         llvm::all_of(window.axes, [&](const Window::Axis& axis) { return fits(axis.pitch); });
}

TileShape choose_shape(const Site& site, const TileModel& model, unsigned rank) {
  constexpr std::size_t kWorthTiming = 6;
  if (site.wish) return std::get<TileShape>(*site.wish);
  const std::vector<TileShape> shapes = find_shapes(model, rank, site.lanes);
  llvm::append_range(site.alternatives, llvm::ArrayRef(shapes).take_front(kWorthTiming));
  return shapes.empty() ? TileShape{} : shapes[0];
}

void write_pieces(const Site& site, const Dataflow& flow, Blocks& blocks) {
  auto& tiles = std::get<Tiles>(blocks.form);
  Nodes computed;
  Nodes values;
  for (Node* node : flow.body) {
    (node->is(Kind::Store) ? tiles.stores : computed).push_back(node);
    if (node->is(Kind::Store)) llvm::append_range(values, inputs_of(*node));
  }
  const Watches watches =
      site.settings().speculates ? find_watches(site.program, computed, values) : Watches{};
  std::vector<Result> results;
  for (Node* store : tiles.stores) add_results_for(*store, watches, results);
  PieceWriter writer(site.program, site.function().name, blocks);
  tiles.stretches = cut_at_loops(writer, computed, results, watches);
}

}  // namespace

std::shared_ptr<Blocks> plan_tiles(const Site& site) {
  const std::shared_ptr<Dataflow> flow = site.evaluate();
  auto blocks = std::make_shared<Blocks>(Blocks{.flow = flow});
  dataflow::Maker maker(site.program, site.terms, *flow);
  Separations separations(site.terms, flow->rank);
  const bool saves = sink_stores(maker, *flow, flow->body, {}, separations);
  prune(*flow);
  blocks->has_idioms = use_idioms(maker, *flow);
  blocks->separations = separations.all();
  blocks->assumptions = flow->assumptions;

  auto& tiles = blocks->form.emplace<Tiles>();
  tiles.windows = find_windows(site.terms, *flow);
  const TileModel model(site.terms, *flow, tiles.windows, site.surroundings.counts);
  if (!saves && !blocks->has_idioms && !model.has_reuse())
    throw Declined{"its iterations share no loads"};
  tiles.shape = choose_shape(site, model, flow->rank);
  const std::optional<Estimate> estimate =
      is_valid(tiles.shape, model, flow->rank) ? model.estimate(tiles.shape) : std::nullopt;
  if (!estimate) throw Declined{"no tile of it fits the GPU"};
  const Estimate plain = model.plain_estimate(site.settings().lanes);
  // The model sees neither the stores that are saved, nor what a measurement has shown.
  const double known_gain = saves || site.wish ? 2 : blocks->has_idioms ? kLeastGain : 0;
  tiles.gain = std::max(plain.full_cycles / estimate->full_cycles / kLeastGain, known_gain);
  if (tiles.gain < 1 && plain.cycles < kLeastGainOfFew * estimate->cycles)
    throw Declined{"tiles would gain little"};
  // A tile at an edge runs plainly, on a few groups, and the whole launch would wait for it.
  constexpr double kLongIteration = 200;
  const auto is_search = [&](const Node* loop) {
    return !model.is_outermost(loop) && !loop->term->is_constant();
  };
  if (flow->has_edges && llvm::any_of(model.loops(), is_search) &&
      plain.full_cycles > kLongIteration && !site.wish)
    throw Declined{"its long inner loops are cut short near an edge"};
  tiles.resident_blocks = estimate->resident_blocks;
  model.lay_out(tiles.shape, tiles);
  for (Panel& panel : tiles.panels) panel.is_in_words = is_in_words(site, *panel.window);
  blocks->lanes = tiles.shape.lanes;
  for (const auto [k, loop] : llvm::enumerate(model.loops())) {
    const std::int64_t room = (tiles.loops[loop] = tiles.shape.spreads[flow->rank + k]).extent();
    if (model.is_outermost(loop) || loop->term->is_constant()) continue;
    blocks->assumptions.push_back(site.terms.subtract(site.terms.constant(room), loop->term));
  }
  write_pieces(site, *flow, *blocks);
  return blocks;
}

}  // namespace avx2cuda::reuse
