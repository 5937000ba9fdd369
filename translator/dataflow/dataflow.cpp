#include "dataflow/dataflow.h"

#include <llvm/ADT/STLExtras.h>

#include <set>

namespace avx2cuda::dataflow {
namespace {

void visit_within(const Nodes& list, Nodes& loops,
                  const std::function<void(Node&, const Nodes&)>& visit) {
  for (Node* node : list) {
    visit(*node, loops);
    if (!node->is(Node::Kind::Loop)) continue;
    loops.push_back(node);
    visit_within(node->body, loops, visit);
    loops.pop_back();
  }
}

void keep_only(const std::set<const Node*>& needed, Nodes& list) {
  std::erase_if(list, [&](Node* node) {
    if (!node->is(Node::Kind::Loop)) return !needed.contains(node);
    keep_only(needed, node->carried);
    keep_only(needed, node->body);
    return node->carried.empty() && node->body.empty();
  });
}

}  // namespace

void for_each_node(const Nodes& list, const std::function<void(Node&, const Nodes&)>& visit) {
  Nodes loops;
  visit_within(list, loops, visit);
}

Nodes without_laps(Nodes loops) {
  std::erase_if(loops, std::mem_fn(&Node::runs_laps));
  return loops;
}

Nodes inputs_of(const Node& node) {
  Nodes inputs = node.operands;
  if (node.condition != nullptr) inputs.push_back(node.condition);
  return inputs;
}

void replace(Dataflow& flow, const Node* old, Node* replacement) {
  for (Node& node : flow.nodes) {
    std::ranges::replace(node.operands, old, replacement);
    if (node.condition == old) node.condition = replacement;
  }
}

void prune(Dataflow& flow) {
  Nodes pending;
  for_each_node(flow.body, [&](Node& node, const Nodes&) {
    if (node.is(Node::Kind::Store)) pending.push_back(&node);
  });
  std::set<const Node*> needed;
  while (!pending.empty()) {
    const Node* node = pending.back();
    pending.pop_back();
    if (needed.insert(node).second) llvm::append_range(pending, inputs_of(*node));
  }
  keep_only(needed, flow.body);
}

}  // namespace avx2cuda::dataflow
