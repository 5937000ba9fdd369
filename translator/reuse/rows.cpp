#include "reuse/rows.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/loops/sampling.h"
#include "reuse/folds.h"
#include "reuse/forwarding.h"
#include "reuse/idioms.h"
#include "reuse/sinking.h"
#include "reuse/stretches.h"

namespace avx2cuda::reuse {
namespace {

using Kind = Node::Kind;

constexpr std::int64_t kStepsWithLoads = 8;

bool is_long_loop(const Node* node) {
  constexpr std::int64_t kFewSteps = 16;
  return node->is(Kind::Loop) && !analysis::is_short(node->term) &&
         node->term->range.high > kFewSteps;
}

// To the end of each loop's body, and of the code between two loops.
void sink_all_stores(dataflow::Maker& maker, Dataflow& flow, Separations& separations) {
  Nodes all;
  Nodes straight;
  const auto close = [&] {
    sink_stores(maker, flow, straight, {}, separations);
    llvm::append_range(all, std::exchange(straight, {}));
  };
  for (Node* node : flow.body) {
    if (!node->is(Kind::Loop)) {
      straight.push_back(node);
      continue;
    }
    close();
    sink_stores(maker, flow, node->body, {node}, separations);
    all.push_back(node);
  }
  close();
  flow.body = all;
  prune(flow);
}

class Sweeper {
 public:
  Sweeper(const Site& site, const Dataflow& flow, const Forwarding& forwarding, Blocks& blocks)
      : site_(site),
        flow_(flow),
        forwarding_(forwarding),
        rows_(blocks.form.emplace<Rows>()),
        writer_(site.program, site.function().name, blocks) {}

  void run() {
    for (const auto& [load, source] : forwarding_.sources) awaited_.insert(source);
    Nodes straight;
    for (auto node = flow_.body.begin(); node != flow_.body.end(); ++node) {
      if ((*node)->is(Kind::Loop)) {
        add_straight(std::exchange(straight, {}), {node, flow_.body.end()});
        add_loop(**node, rows_.sweeps.back());
      } else {
        straight.push_back(*node);
      }
    }
    add_straight(straight, {});
    // The plain kernel finds a short row in its cache, but not what it has stored there.
    if (!forwarding_.overwritten.empty()) ++rows_.step_vectors;
  }

 private:
  // It is run once, so it corrects each NaN.
  void add_straight(const Nodes& nodes, const Nodes& later) {
    Sweep& sweep = rows_.sweeps.emplace_back();
    std::set<const Node*> used_later;
    dataflow::for_each_node(later, [&](const Node& node, const Nodes&) {
      for (const Node* input : inputs_of(node)) used_later.insert(input);
      for (const Node* carried : node.carried)
        used_later.insert(carried->operands.begin() + (&node == later[0] ? 1 : 0),
                          carried->operands.end());
    });
    Nodes computed;
    std::vector<Result> results;
    for (Node* node : nodes) {
      (node->is(Kind::Store) ? sweep.stores_before : computed).push_back(node);
      if (node->is(Kind::Store)) add_results_for(*node, {}, results);
      sweep.loads_before |= node->is(Kind::Load) && !node->is_in_constant;
      if (used_later.contains(node)) add_result({node, node}, results);
    }
    for (Node* carried : later.empty() ? Nodes{} : later[0]->carried)
      results.push_back({carried, carried->operands[0]});
    sweep.before = writer_.write(computed, results, {});
  }

  // One whose value is no longer wanted, if there is such.
  std::size_t take_slot(const Node& loop, const Node& value, const std::set<std::size_t>& busy) {
    for (const auto [number, slot] : llvm::enumerate(rows_.slots)) {
      const auto holds_it = [&](const Node* source) {
        return held_.contains(source) && held_[source] == number;
      };
      if (slot.steps == loop.term && slot.bytes == value.bytes() && !busy.contains(number) &&
          llvm::none_of(awaited_, holds_it)) {
        return number;
      }
    }
    rows_.slots.push_back({loop.term, value.bytes(), rows_.sweeps.size() - 1});
    return rows_.slots.size() - 1;
  }

  void give_loads_slots(Node& loop, Sweep& sweep) {
    std::set<std::size_t> busy;
    for (Node* node : loop.body) {
      if (!node->is(Kind::Load) || !is_streamed(site_.terms, {node, {&loop}})) continue;
      if (const auto source = forwarding_.sources.find(node); source != forwarding_.sources.end()) {
        sweep.forwarded.push_back(node);
        sweep.slots[node] = held_.at(source->second);
      } else if ((node->term->counters & ((1U << flow_.rank) - 1)) != 0) {
        sweep.fetched.push_back(node);
        sweep.slots.emplace(node, take_slot(loop, *node, busy));
      } else {
        // More threads hide its latency.
        rows_.steps_of_group = kStepsWithLoads;
        continue;
      }
      busy.insert(held_[node] = sweep.slots[node]);
    }
    for (const Node* load : sweep.forwarded)
      awaited_.erase(awaited_.find(forwarding_.sources.at(load)));
    rows_.step_vectors = std::max(rows_.step_vectors, std::ssize(busy));
  }

  void add_loop(Node& loop, Sweep& sweep) {
    sweep.loop = &loop;
    sweep.speculates = is_long_loop(&loop);
    give_loads_slots(loop, sweep);
    const Split split =
        split_loop(loop, [&](const Node& node) { return sweep.slots.contains(&node); });
    std::set<std::size_t> busy;
    for (const Node* term : split.handed) {
      if (sweep.slots.contains(term)) busy.insert(sweep.slots[term]);
    }
    const auto save = [&](Node* value) {
      if (!sweep.slots.contains(value)) {
        const std::size_t slot = take_slot(loop, *value, busy);
        sweep.slots[value] = slot;
        sweep.saved.push_back(value);
      }
      busy.insert(sweep.slots[value]);
      return sweep.slots[value];
    };
    for (const Node* store : split.stores) {
      // A load that is stored as it is keeps its slot.
      if (Node* value = store->operands[0]; awaited_.contains(store) && sweep.slots.contains(value))
        held_[store] = save(value);
    }
    for (Node* store : split.stores) {
      if (awaited_.contains(store)) held_[store] = save(store->operands[0]);
      if (forwarding_.overwritten.contains(store)) sweep.overwritten.push_back(store);
    }
    llvm::for_each(split.handed, save);
    for (const auto& [value, slot] : sweep.slots)
      rows_.slots[slot].last_sweep = rows_.sweeps.size() - 1;
    sweep.stores = split.stores;
    sweep.has_lanewise_terms = split.term_lanes != 0;
    write_terms(split, sweep);
    if (!loop.carried.empty()) write_fold(loop, split, sweep);
  }

  [[nodiscard]] Watches watches_in(const Node& loop, const Nodes& list,
                                   const Nodes& results) const {
    return site_.settings().speculates && is_long_loop(&loop)
               ? find_watches(site_.program, list, results)
               : Watches{};
  }

  void write_terms(const Split& split, Sweep& sweep) {
    Nodes values = sweep.saved;
    for (const Node* store : split.stores) llvm::append_range(values, inputs_of(*store));
    const Watches watches = watches_in(*sweep.loop, split.terms, values);
    std::vector<Result> results;
    for (Node* value : sweep.saved)
      results.push_back({value, value, watches.marked.contains(value)});
    for (Node* store : split.stores) {
      add_results_for(*store,
                      llvm::is_contained(sweep.saved, store->operands[0]) ? Watches{} : watches,
                      results);
    }
    sweep.terms = cut_at_loops(writer_, split.terms, results, watches);
  }

  void write_fold(const Node& loop, const Split& split, Sweep& sweep) {
    Node alone = loop;
    alone.body = split.fold;
    const Watches watches = watches_in(loop, {&alone}, {});
    std::vector<Result> steps;
    for (Node* carried : loop.carried) {
      steps.push_back({carried, carried->operands[1]});
      if (watches.marked.contains(carried)) sweep.fold_nans.push_back(carried);
    }
    sweep.fold = writer_.write(split.fold, steps, watches, split.handed);
    sweep.fold_lanes = split.fold_lanes;
    for (Node* input : sweep.fold.kept) {
      if (!llvm::is_contained(loop.carried, input)) sweep.fold_inputs.push_back(input);
    }
    constexpr std::int64_t kCell = 32;
    for (const Node* value : llvm::concat<Node* const>(loop.carried, sweep.fold_inputs)) {
      sweep.cells[value] = rows_.cell_bytes;
      rows_.cell_bytes += llvm::is_contained(loop.carried, value) ? 2 * kCell : kCell;
    }
    if (split.extremes.empty() || !is_long_loop(&loop)) return;
    constexpr std::int64_t kCondensedSteps = 16;  // As in <avx2cuda/reuse/row.h>.
    for (const Node* term : split.handed) {
      sweep.extremes.emplace_back(term, split.extremes.at(term));
      sweep.cells[term] = rows_.cell_bytes;
      rows_.cell_bytes += kCondensedSteps * term->bytes();
    }
  }

  const Site& site_;
  const Dataflow& flow_;
  const Forwarding& forwarding_;
  Rows& rows_;
  PieceWriter writer_;
  std::multiset<const Node*> awaited_;  // Once for each later load that takes its slot.
  std::map<const Node*, std::size_t> held_;
};

}  // namespace

std::shared_ptr<Blocks> plan_rows(const Site& site) {
  const std::shared_ptr<Dataflow> flow = site.evaluate();
  if (llvm::none_of(flow->body, is_long_loop)) throw Declined{"it has no long inner loop"};
  if (llvm::any_of(flow->body, std::mem_fn(&Node::runs_laps)))
    throw Declined{"its inner loops vary in length"};
  Separations separations(site.terms, flow->rank);
  dataflow::Maker maker(site.program, site.terms, *flow);
  sink_all_stores(maker, *flow, separations);
  const bool has_idioms = use_idioms(maker, *flow);
  hoist_invariants(flow->body);
  const Forwarding forwarding = find_forwarding(site.terms, *flow, separations);
  const bool stores_in_loop = llvm::any_of(accesses_in(flow->body), [&](const Access& access) {
    return access.node->is(Kind::Store) && is_streamed(site.terms, access);
  });
  if (forwarding.sources.empty() && !stores_in_loop) throw Declined{"it passes over its row once"};

  bool is_wide = false;
  dataflow::for_each_node(flow->body, [&](const Node& node, const Nodes& loops) {
    is_wide |=
        !loops.empty() && is_long_loop(loops[0]) && node.type != nullptr && node.bytes() > 16;
  });
  auto blocks = std::make_shared<Blocks>(Blocks{.flow = flow,
                                                .lanes = site.lanes != 0 ? site.lanes
                                                         : is_wide       ? 2U
                                                                         : 1U,
                                                .has_idioms = has_idioms,
                                                .separations = separations.all(),
                                                .assumptions = flow->assumptions});
  Sweeper(site, *flow, forwarding, *blocks).run();
  std::int64_t& steps = std::get<Rows>(blocks->form).steps_of_group;
  if (site.wish) steps = std::get<RowShape>(*site.wish).steps_of_group;
  constexpr std::int64_t kMostSteps = 32;
  if (steps < 1 || steps > kMostSteps) throw Declined{"its groups cannot take so many steps"};
  for (std::int64_t other = 4; other <= kMostSteps; other *= 2)
    site.alternatives.emplace_back(RowShape{other});
  return blocks;
}

}  // namespace avx2cuda::reuse
