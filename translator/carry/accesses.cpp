#include "carry/accesses.h"

#include <set>

namespace avx2cuda::carry {
namespace {

bool is_pointer(const Node* node) { return node->type->is(ir::TypeKind::Pointer); }

analysis::TermList roots_of(const Node& access, const dataflow::Iteration& iteration) {
  analysis::TermList roots;
  std::set<const Node*> seen;
  for (std::vector pending = {&access}; !pending.empty();) {
    const Node* node = pending.back();
    pending.pop_back();
    if (!seen.insert(node).second) continue;
    if (const analysis::Term* term =
            node != &access && node->is(Node::Kind::Load) ? node->loaded_pointer : node->term)
      unite(roots, term->bases);
    if (node != &access && node->is(Node::Kind::Load)) continue;
    const auto cell = std::ranges::find(iteration.cells, node, &Cell::start);
    if (cell != iteration.cells.end()) unite(roots, cell->cell->carried->bases);
    if (node->is(Node::Kind::Compute) && !node->is_in_constant &&
        llvm::none_of(node->operands, is_pointer) && !node->operands.empty())
      throw dataflow::Declined{"it makes a pointer of an integer", node->location};
    llvm::copy_if(node->operands, std::back_inserter(pending), is_pointer);
  }
  return roots;
}

}  // namespace

std::vector<Access> accesses_of(const dataflow::Iteration& iteration) {
  std::vector<Access> accesses;
  for (const Node* node : iteration.flow->body) {
    if (!node->is(Node::Kind::Load) && !node->is(Node::Kind::Store)) continue;
    const bool is_whole = node->is(Node::Kind::Store) || node->model->is_place();
    accesses.push_back(
        {node, is_whole ? node->operands.back() : nullptr, roots_of(*node, iteration)});
  }
  return accesses;
}

bool is_cast(const Node& node) {
  return node.is(Node::Kind::Compute) &&
         (node.model->kind == ir::ExprKind::Convert || node.model->kind == ir::ExprKind::BitCast);
}

bool are_alike(const Node* a, const Node* b) {
  if (a == b) return true;
  if (a->kind != b->kind || a->is_free || b->is_free || a->is(Node::Kind::Carried) ||
      !is_same_type(*a->type, *b->type))
    return false;
  const ir::Expr& x = *a->model;
  const ir::Expr& y = *b->model;
  return x.kind == y.kind && x.op == y.op && x.intrinsic == y.intrinsic && x.builtin == y.builtin &&
         a->condition == b->condition && std::ranges::equal(a->operands, b->operands, are_alike);
}

const Node* base_of(const Node& pointer) {
  if (pointer.is(Node::Kind::Input)) return &pointer;
  const bool moves = pointer.is(Node::Kind::Compute) && !pointer.operands.empty() &&
                     is_pointer(pointer.operands[0]);
  return moves ? base_of(*pointer.operands[0]) : nullptr;
}

}  // namespace avx2cuda::carry
