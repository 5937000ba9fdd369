#include "reuse/tiles.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Format.h>
#include <llvm/Support/raw_ostream.h>

#include "reuse/pieces.h"
#include "reuse/shape_text.h"
#include "reuse/sinking.h"
#include "reuse/tile_search.h"
#include "reuse/windows.h"

namespace avx2cuda::reuse {
namespace {

using Kind = Node::Kind;

// Below this, the model's errors could make it a loss.
constexpr double kLeastGain = 1.2;

// Cuts each list into pieces at its loops. A value is computed in the last piece that can.
class Cutter {
 public:
  Cutter(PieceWriter& writer, const Watches& watches, const TileModel& model, const TileShape& shape,
         unsigned rank)
      : writer_(writer), watches_(watches), model_(model), shape_(shape), rank_(rank) {}

  std::vector<Stretch> cut(const Nodes& list, const std::vector<Result>& last) {
    std::set<const Node*> waiting(list.begin(), list.end());
    std::vector<Stretch> stretches;
    std::vector<Nodes> nodes;
    std::vector<std::vector<Result>> results;
    std::set<const Node*> used_later;
    const auto close = [&](const Nodes& needs, std::vector<Result> own_results, const Nodes& in_loop) {
      std::set<const Node*> taken;
      const std::function<void(const Node*)> take = [&](const Node* node) {
        if (waiting.erase(node) == 0) {
          if (!taken.contains(node)) used_later.insert(node);
          return;
        }
        taken.insert(node);
        for (const Node* input : inputs_of(*node)) take(input);
      };
      for (const Node* node : llvm::concat<Node* const>(needs, in_loop)) take(node);
      used_later.insert(in_loop.begin(), in_loop.end());
      llvm::copy_if(list, std::back_inserter(nodes.emplace_back()),
                    [&](const Node* node) { return taken.contains(node); });
      results.push_back(std::move(own_results));
    };
    for (Node* loop : list) {
      if (!loop->is(Kind::Loop)) continue;
      Nodes firsts;
      std::vector<Result> starts;
      std::vector<Result> steps;
      for (Node* carried : loop->carried) {
        firsts.push_back(carried->operands[0]);
        starts.push_back({carried, carried->operands[0]});
        steps.push_back({carried, carried->operands[1]});
      }
      close(firsts, starts, inputs_within(*loop));
      const std::size_t spread = rank_ + (llvm::find(model_.loops(), loop) - model_.loops().begin());
      stretches.push_back({.loop = loop, .spread = shape_.spreads[spread]});
      steps_[loop] = steps;
    }
    Nodes values;
    for (const Result& result : last) values.push_back(result.value);
    close(values, last, {});
    stretches.emplace_back();

    for (auto [stretch, own, own_results] : llvm::zip(stretches, nodes, results)) {
      for (Node* node : own) {
        if (used_later.contains(node) && llvm::none_of(own_results, [&](const Result& each) { return each.holder == node; }))
          own_results.push_back({node, node});
      }
      stretch.piece = writer_.write(own, own_results, watches_);
      if (stretch.loop != nullptr) stretch.body = cut(stretch.loop->body, steps_[stretch.loop]);
    }
    return stretches;
  }

 private:
  static Nodes inputs_within(Node& loop) {
    Nodes inputs;
    dataflow::for_each_node({&loop}, [&](Node& node, const Nodes&) {
      llvm::append_range(inputs, inputs_of(node));
      for (const Node* carried : node.carried) {
        if (&node != &loop) inputs.push_back(carried->operands[0]);
        inputs.push_back(carried->operands[1]);
      }
    });
    return inputs;
  }

  PieceWriter& writer_;
  const Watches& watches_;
  const TileModel& model_;
  const TileShape& shape_;
  unsigned rank_;
  std::map<const Node*, std::vector<Result>> steps_;
};

void write_pieces(const Site& site, const Dataflow& flow, const TileModel& model, Blocks& blocks) {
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
  for (Node* store : tiles.stores) {
    results.push_back({store, store->operands[0], watches.marked.contains(store->operands[0])});
    if (store->condition != nullptr && !store->condition->is(Kind::Carried))
      results.push_back({store->condition, store->condition});
  }
  PieceWriter writer(site.program, site.function().name, blocks);
  tiles.stretches = Cutter(writer, watches, model, tiles.shape, flow.rank).cut(computed, results);
}

}  // namespace

std::shared_ptr<Blocks> plan_tiles(const Site& site) {
  const std::shared_ptr<Dataflow> flow = site.evaluate();
  auto blocks = std::make_shared<Blocks>(Blocks{.flow = flow, .assumptions = flow->assumptions});
  dataflow::Maker maker(site.program, site.terms, *flow);
  const bool saves = sink_stores(maker, *flow, *blocks);

  auto& tiles = blocks->form.emplace<Tiles>();
  tiles.windows = find_windows(site.terms, *flow);
  const TileModel model(*flow, tiles.windows, site.surroundings.counts);
  if (!saves && !model.has_reuse()) throw Declined{"its iterations share no loads"};
  const std::vector<TileShape> shapes = find_shapes(model, flow->rank, site.lanes);
  if (shapes.empty()) throw Declined{"no tile of it fits the GPU"};
  tiles.shape = shapes[0];
  if (const char* wish = getenv("WISH"); wish && site.kernel.location.line == (unsigned)atoi(wish)) tiles.shape = parse_tile_shape(strchr(wish, ':') + 1, flow->rank).value();
  const Estimate estimate = model.estimate(tiles.shape).value();
  tiles.gain = model.plain_cycles(site.settings().lanes) / estimate.cycles;
  if (getenv("SHAPES")) {
    llvm::errs() << site.function().name << " gain " << llvm::format("%.2f", tiles.gain) << " resident " << estimate.resident_blocks << "\n";
    for (const TileShape& shape : llvm::ArrayRef(shapes).take_front(atoi(getenv("SHAPES"))))
      llvm::errs() << "  " << text_of(shape, flow->rank) << llvm::format(" %.3f r", model.estimate(shape)->cycles) << model.estimate(shape)->resident_blocks << "\n";
  }
  if (saves) tiles.gain = std::max(tiles.gain, 2.0);
  if (tiles.gain < kLeastGain && !getenv("WISH")) throw Declined{"tiles would gain little"};
  tiles.resident_blocks = estimate.resident_blocks;
  if (getenv("RESIDENT")) tiles.resident_blocks = atoi(getenv("RESIDENT"));
  model.lay_out(tiles.shape, tiles);
  blocks->lanes = tiles.shape.lanes;
  for (const auto [k, loop] : llvm::enumerate(model.loops())) {
    if (model.is_outermost(loop) || loop->term->is_constant()) continue;
    const std::int64_t room = tiles.shape.spreads[flow->rank + k].extent();
    blocks->assumptions.push_back(site.terms.subtract(site.terms.constant(room), loop->term));
  }
  write_pieces(site, *flow, model, *blocks);
  return blocks;
}

}  // namespace avx2cuda::reuse
