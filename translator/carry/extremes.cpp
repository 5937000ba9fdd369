#include "carry/extremes.h"

#include "carry/arithmetic.h"

namespace avx2cuda::carry {
namespace {

struct Contest {
  bool is_maximum = true;
  Node* a = nullptr;
  Node* b = nullptr;
};

std::optional<Contest> contest_in(const Node& node) {
  const Arithmetic how = arithmetic_of(node);
  const dataflow::Nodes& in = node.operands;
  if (!how.element.is_float) return std::nullopt;
  if (how.operation == Operation::Min || how.operation == Operation::Max)
    return Contest{how.operation == Operation::Max, in[0], in[1]};
  if (how.operation != Operation::Blend || how.choice != in[0] || !in[0]->is(Node::Kind::Compute))
    return std::nullopt;
  const ir::Op op = in[0]->model->op;
  if (op != ir::Op::Less && op != ir::Op::Greater) return std::nullopt;
  if (in[0]->operands == dataflow::Nodes{in[1], in[2]})
    return Contest{op == ir::Op::Greater, in[1], in[2]};
  if (in[0]->operands == dataflow::Nodes{in[2], in[1]})
    return Contest{op == ir::Op::Less, in[1], in[2]};
  return std::nullopt;
}

}  // namespace

std::optional<Extreme> find_extreme(const Cell& cell, Reach& unsolved) {
  std::optional<Extreme> extreme;
  for (const Node* node = cell.end; node != cell.start;) {
    const std::optional<Contest> contest = contest_in(*node);
    if (!contest || !is_same_type(*node->type, *cell.start->type) ||
        unsolved.includes(*contest->a) == unsolved.includes(*contest->b))
      return std::nullopt;
    const bool restarts = unsolved.includes(*contest->a);
    if (!extreme) extreme = Extreme{contest->is_maximum, restarts};
    if (extreme->is_maximum != contest->is_maximum || extreme->restarts != restarts)
      return std::nullopt;
    extreme->rivals.push_back(restarts ? contest->b : contest->a);
    node = restarts ? contest->a : contest->b;
  }
  return extreme;
}

}  // namespace avx2cuda::carry
