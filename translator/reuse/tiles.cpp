#include "reuse/tiles.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Format.h>
#include <llvm/Support/raw_ostream.h>

#include "reuse/idioms.h"
#include "reuse/shape_text.h"
#include "reuse/sinking.h"
#include "reuse/stretches.h"
#include "reuse/tile_search.h"
#include "reuse/windows.h"

namespace avx2cuda::reuse {
namespace {

using Kind = Node::Kind;

// Below this, the model's errors could make it a loss.
constexpr double kLeastGain = 1.2;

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
  const bool has_idioms = use_idioms(maker, *flow);
  blocks->separations = separations.all();
  blocks->assumptions = flow->assumptions;

  auto& tiles = blocks->form.emplace<Tiles>();
  tiles.windows = find_windows(site.terms, *flow);
  const TileModel model(*flow, tiles.windows, site.surroundings.counts);
  if (!saves && !has_idioms && !model.has_reuse()) throw Declined{"its iterations share no loads"};
  const std::vector<TileShape> shapes = find_shapes(model, flow->rank, site.lanes);
  if (shapes.empty()) throw Declined{"no tile of it fits the GPU"};
  tiles.shape = shapes[0];
  if (const char* wish = getenv("WISH"); wish && site.kernel.location.line == (unsigned)atoi(wish))
    tiles.shape = parse_tile_shape(strchr(wish, ':') + 1, flow->rank).value();
  const Estimate estimate = model.estimate(tiles.shape).value();
  const Estimate plain = model.plain_estimate(site.settings().lanes);
  tiles.gain = plain.full_cycles / estimate.full_cycles / kLeastGain;
  if (getenv("SHAPES")) {
    llvm::errs() << site.function().name << " gain " << llvm::format("%.2f", tiles.gain)
                 << llvm::format("/%.2f", plain.cycles / estimate.cycles) << " resident "
                 << estimate.resident_blocks << "\n";
    for (const TileShape& shape : llvm::ArrayRef(shapes).take_front(atoi(getenv("SHAPES"))))
      llvm::errs() << "  " << text_of(shape, flow->rank)
                   << llvm::format(" %.3f r", model.estimate(shape)->cycles)
                   << model.estimate(shape)->resident_blocks << "\n";
  }
  if (saves || has_idioms) tiles.gain = std::max(tiles.gain, saves ? 2.0 : 1.2);
  if (tiles.gain < 1 && plain.cycles < 2 * estimate.cycles && !getenv("WISH"))
    throw Declined{"tiles would gain little"};
  tiles.resident_blocks = estimate.resident_blocks;
  if (getenv("RESIDENT")) tiles.resident_blocks = atoi(getenv("RESIDENT"));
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
