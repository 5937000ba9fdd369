#include "reuse/stretches.h"

#include <llvm/ADT/STLExtras.h>

namespace avx2cuda::reuse {
namespace {

struct Cut {
  Node* loop = nullptr;  // That follows it.
  Nodes nodes{};
  std::vector<Result> results{};
};

}  // namespace

Nodes inputs_within(Node& loop) {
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

void add_results_for(Node& store, const Watches& watches, std::vector<Result>& results) {
  results.push_back({&store, store.operands[0], watches.marked.contains(store.operands[0])});
  if (store.condition != nullptr) add_result({store.condition, store.condition}, results);
}

std::vector<Stretch> cut_at_loops(PieceWriter& writer, const Nodes& list,
                                  const std::vector<Result>& results, const Watches& watches) {
  std::vector<Cut> cuts;
  for (Node* loop : list) {
    if (!loop->is(Node::Kind::Loop)) continue;
    cuts.push_back({loop});
    for (Node* carried : loop->carried)
      cuts.back().results.push_back({carried, carried->operands[0]});
  }
  cuts.push_back({.results = results});

  std::set<const Node*> waiting(list.begin(), list.end());
  std::set<const Node*> used_later;
  for (Cut& cut : cuts) {
    std::set<const Node*> taken;
    const std::function<void(const Node*)> take = [&](const Node* node) {
      if (waiting.erase(node) != 0) {
        taken.insert(node);
        for (const Node* input : inputs_of(*node)) take(input);
      } else if (!taken.contains(node)) {
        used_later.insert(node);
      }
    };
    for (const Result& result : cut.results) take(result.value);
    for (const Node* input : cut.loop != nullptr ? inputs_within(*cut.loop) : Nodes{}) {
      take(input);
      used_later.insert(input);
    }
    llvm::copy_if(list, std::back_inserter(cut.nodes),
                  [&](const Node* node) { return taken.contains(node); });
  }

  std::vector<Stretch> stretches;
  for (Cut& cut : cuts) {
    for (Node* node : cut.nodes) {
      if (used_later.contains(node)) add_result({node, node}, cut.results);
    }
    stretches.push_back({writer.write(cut.nodes, cut.results, watches), cut.loop});
    if (cut.loop == nullptr) continue;
    std::vector<Result> steps;
    for (Node* carried : cut.loop->carried) steps.push_back({carried, carried->operands[1]});
    stretches.back().body = cut_at_loops(writer, cut.loop->body, steps, watches);
  }
  return stretches;
}

}  // namespace avx2cuda::reuse
