#include "dataflow/spelling.h"

namespace avx2cuda::dataflow {

bool is_literal(const Node& node) {
  if (node.is(Node::Kind::Given)) return node.term->is_constant();
  return node.is(Node::Kind::Compute) && node.operands.empty();
}

ir::Node spell(ir::Builder& make, const Node& node,
               const std::function<ir::Node(const Node&)>& operand) {
  make.here = node.location;
  if (node.is(Node::Kind::Given)) return make.integer(node.type, node.term->value);
  if (node.operands.empty()) return make.node(*node.model);
  ir::Expr* expr = make.node(*node.model);
  expr->operands.clear();
  for (const Node* each : node.operands) expr->operands.push_back(operand(*each));
  return expr->is_place() ? make.load(expr) : expr;
}

}  // namespace avx2cuda::dataflow
