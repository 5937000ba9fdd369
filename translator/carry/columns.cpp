#include "carry/columns.h"

#include <set>

namespace avx2cuda::carry {
namespace {

using dataflow::Declined;
using NodeSet = std::set<const Node*>;

bool is_constant(const Node& node) {
  if (node.is(Node::Kind::Given)) return !node.is_in_constant;
  return node.is(Node::Kind::Compute) && node.is_free &&
         llvm::all_of(node.operands, [](const Node* each) { return is_constant(*each); });
}

// All that follows from the load.
NodeSet results_of(const Node& load, const dataflow::Iteration& iteration) {
  NodeSet results = {&load};
  for (const Node* node : iteration.flow->body) {
    if (llvm::any_of(inputs_of(*node), [&](const Node* each) { return results.contains(each); }))
      results.insert(node);
  }
  return results;
}

const Node* term_of(const Column& column, const dataflow::Iteration& iteration) {
  const NodeSet results = results_of(*column.above.node, iteration);
  const Node& store = *column.store.node;
  NodeSet terms;
  for (const Node* node : iteration.flow->body) {
    if (!results.contains(node) || node == column.above.node || node == &store) continue;
    if (!node->is(Node::Kind::Compute) || node->condition != nullptr)
      throw Declined{"the row above reaches more than the cell below it", node->location};
    llvm::copy_if(node->operands, std::inserter(terms, terms.end()),
                  [&](const Node* each) { return !results.contains(each) && !is_constant(*each); });
  }
  const auto is_result = [&](const Cell& cell) { return results.contains(cell.end); };
  if (llvm::any_of(iteration.cells, is_result) || results.contains(column.store.pointer) ||
      !results.contains(store.operands[0]))
    throw Declined{"the row above reaches more than the cell below it", store.location};
  if (terms.size() != 1 || (*terms.begin())->bytes() != store.bytes() ||
      (*terms.begin())->type->is(ir::TypeKind::Pointer) ||
      (*terms.begin())->type->is(ir::TypeKind::Bool))
    throw Declined{"a cell has no room for what is joined to the one above", store.location};
  return *terms.begin();
}

}  // namespace

std::vector<Column> find_columns(
    const dataflow::Iteration& iteration, const std::function<bool(const Access&)>& is_behind,
    const std::function<bool(const Access&, const Access&)>& is_above) {
  const std::vector<Access> accesses = accesses_of(iteration);
  const auto is_plain = [](const Access& each) {
    return each.pointer != nullptr && each.node->condition == nullptr;
  };
  std::vector<Column> columns;
  for (const Access& load : accesses) {
    if (load.writes() || !is_behind(load)) continue;
    const auto store = llvm::find_if(accesses, [&](const Access& each) {
      return each.writes() && is_plain(each) && is_plain(load) &&
             each.node->bytes() == load.node->bytes() && is_above(load, each);
    });
    if (store == accesses.end() ||
        llvm::any_of(columns, [&](const Column& each) { return each.store.node == store->node; }))
      throw Declined{"it reads more of earlier rows than the cell above", load.node->location};
    Column& column = columns.emplace_back(*store, load);
    column.term = term_of(column, iteration);
  }
  return columns;
}

}  // namespace avx2cuda::carry
