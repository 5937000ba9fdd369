#include "carry/arithmetic.h"

#include <map>

#include "ir/intrinsic.h"

namespace avx2cuda::carry {
namespace {

Arithmetic arithmetic_of_intrinsic(const Node& node) {
  using Kind = ir::Meaning::Kind;
  static const std::map<Kind, Operation> kPlain = {
      {Kind::And, Operation::And},       {Kind::Or, Operation::Or},
      {Kind::Xor, Operation::Xor},       {Kind::AndNot, Operation::AndNot},
      {Kind::Add, Operation::Add},       {Kind::Sub, Operation::Sub},
      {Kind::Mul, Operation::Mul},       {Kind::Min, Operation::Min},
      {Kind::Max, Operation::Max},       {Kind::ShiftLeft, Operation::Shl},
      {Kind::ShiftRight, Operation::Shr}};
  const ir::IntrinsicInfo& info = *node.model->intrinsic;
  const analysis::Element element{info.meaning.bytes, info.meaning.is_float,
                                  info.meaning.is_signed};
  const dataflow::Nodes& in = node.operands;
  if (info.meaning.kind == Kind::Blend)
    return {
        .operation = Operation::Blend, .element = element, .a = in[1], .b = in[0], .choice = in[2]};
  if (info.meaning.kind == Kind::AddProduct) {
    const bool subtracts = info.name.find("fnm") != std::string_view::npos;
    return {subtracts ? Operation::Sub : Operation::Add, element, in[2], in[0], in[1]};
  }
  const auto found = kPlain.find(info.meaning.kind);
  return found != kPlain.end() ? Arithmetic{found->second, element, in[0], in[1]} : Arithmetic{};
}

// Without the conversions that keep an integer's value.
const Node* unwidened(const Node* node) {
  while (node->is(Node::Kind::Compute) && node->model->kind == ir::ExprKind::Convert &&
         node->type->is(ir::TypeKind::Integer) &&
         node->operands[0]->type->is(ir::TypeKind::Integer) &&
         analysis::Range::of(analysis::Element::of(*node->operands[0]->type))
             .within(analysis::Range::of(analysis::Element::of(*node->type))) &&
         node->operands[0]->bytes() < node->bytes()) {
    node = node->operands[0];
  }
  return node;
}

Arithmetic arithmetic_of_choice(const Node& node, analysis::Element element) {
  using ir::Op;
  const Node* test = node.operands[0];
  const Node* a = node.operands[1];
  const Node* b = node.operands[2];
  if (test->type->is(ir::TypeKind::Vector)) return {};
  const Op op = test->is(Node::Kind::Compute) ? test->model->op : Op::None;
  if (node.type->is(ir::TypeKind::Integer) && op >= Op::Less && op <= Op::GreaterEqual) {
    const std::pair compared(unwidened(test->operands[0]), unwidened(test->operands[1]));
    const std::pair chosen(unwidened(a), unwidened(b));
    const bool is_straight = compared == chosen;
    if (is_straight || compared == std::pair(chosen.second, chosen.first)) {
      const bool takes_less = (op == Op::Less || op == Op::LessEqual) == is_straight;
      return {takes_less ? Operation::Min : Operation::Max, element, a, b};
    }
  }
  return {.operation = Operation::Blend, .element = element, .a = a, .b = b, .choice = test};
}

}  // namespace

Arithmetic arithmetic_of(const Node& node) {
  using ir::ExprKind, ir::Op;
  static const std::map<Op, Operation> kOperators = {
      {Op::Add, Operation::Add},      {Op::Sub, Operation::Sub}, {Op::Mul, Operation::Mul},
      {Op::Shl, Operation::Shl},      {Op::Shr, Operation::Shr}, {Op::And, Operation::And},
      {Op::Or, Operation::Or},        {Op::Xor, Operation::Xor}, {Op::Complement, Operation::Xor},
      {Op::Negate, Operation::Negate}};
  if (!node.is(Node::Kind::Compute)) return {};
  const ExprKind kind = node.model->kind;
  const analysis::Element element = analysis::Element::of(*node.type);
  const dataflow::Nodes& in = node.operands;
  if (kind == ExprKind::Intrinsic) return arithmetic_of_intrinsic(node);
  if (kind == ExprKind::Conditional) return arithmetic_of_choice(node, element);
  if (kind == ExprKind::Builtin && node.model->builtin == "fma")
    return {Operation::Add, element, in[2], in[0], in[1]};
  const auto found = kOperators.find(node.model->op);
  if ((kind != ExprKind::Binary && kind != ExprKind::Unary) || found == kOperators.end()) return {};
  return {found->second, element, in[0], in.size() > 1 ? in[1] : nullptr};
}

}  // namespace avx2cuda::carry
