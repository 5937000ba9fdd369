#include "choose/strategies/bumps.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/effects.h"
#include "ir/jumps.h"
#include "ir/rewrite.h"

namespace avx2cuda::choose {
namespace {

using ir::ExprKind;
using ir::Node;
using ir::StmtKind;

bool is_bump(const ir::Expr& expr, const ir::Variable& pointer) {
  if (expr.kind != ExprKind::Update || expr.operands[0]->variable != &pointer) return false;
  return expr.operands[1]->kind == ExprKind::Integer;
}

ir::Nodes between_commas(Node expr) {
  if (expr == nullptr) return {};
  if (expr->kind != ExprKind::Comma) return {expr};
  ir::Nodes all = between_commas(expr->operands[0]);
  llvm::append_range(all, between_commas(expr->operands[1]));
  return all;
}

// Those that are made whenever the code runs.
void add_bumps(Node expr, const ir::Variable& pointer, ir::Nodes& bumps) {
  if (expr == nullptr) return;
  using enum ExprKind;
  if (llvm::is_contained({LogicalAnd, LogicalOr, Conditional, Statements}, expr->kind)) return;
  if (is_bump(*expr, pointer)) bumps.push_back(expr);
  for (const Node operand : expr->operands) add_bumps(operand, pointer, bumps);
}

void add_bumps(const ir::Stmt& stmt, const ir::Variable& pointer, ir::Nodes& bumps) {
  if (stmt.kind == StmtKind::Evaluate || stmt.kind == StmtKind::Declare)
    add_bumps(stmt.expr, pointer, bumps);
  if (stmt.kind != StmtKind::Block) return;
  for (const ir::Stmt* child : stmt.children) add_bumps(*child, pointer, bumps);
}

std::size_t count_in(const ir::Stmt& code, const std::function<bool(const ir::Expr&)>& holds) {
  std::size_t count = 0;
  ir::walk(code, {.on_expr = [&](const ir::Expr& expr) { count += holds(expr) ? 1 : 0; }});
  return count;
}

}  // namespace

bool only_bumps(const ir::Stmt& loop, const ir::Variable& pointer) {
  const auto is_pointer = [&](const ir::Expr& expr) { return expr.variable == &pointer; };
  const auto is_read = [&](const ir::Expr& expr) {
    return expr.kind == ExprKind::Load && is_pointer(*expr.operands[0]);
  };
  ir::Nodes in_body;
  add_bumps(*loop.body, pointer, in_body);
  const ir::Nodes steps = between_commas(loop.step);
  const auto is_own = [&](Node step) { return is_bump(*step, pointer); };
  return pointer.type->is(ir::TypeKind::Pointer) && !has_jump(*loop.body, StmtKind::Continue) &&
         count_in({.expr = loop.expr, .step = loop.step}, is_pointer) ==
             static_cast<std::size_t>(llvm::count_if(steps, is_own)) &&
         count_in(*loop.body, is_pointer) == count_in(*loop.body, is_read) + in_body.size();
}

const ir::Stmt* with_offsets(ir::Builder& make, const ir::Stmt& loop, const Offsets& offsets) {
  make.here = loop.location;
  ir::Nodes steps = between_commas(loop.step);
  ir::Statements body;
  ir::Renaming own;
  for (const auto& [pointer, offset] : offsets) {
    add_bumps(*loop.body, *pointer, steps);
    for (Node& step : steps) {
      if (is_bump(*step, *pointer))
        step = make.update(step->op, make.local(offset),
                           make.convert(step->operands[1], offset->type), offset->type);
    }
    body.push_back(make.declare(make.fresh(*pointer, own),
                                make.pointer_add(make.load(pointer), make.load(offset))));
  }
  const auto whole_expr = [&](const ir::Expr& expr) -> Node {
    return own.contains(expr.variable) ? make.local(own.at(expr.variable)) : nullptr;
  };
  body.push_back(rewrite(make.program(), *loop.body, {.whole_expr = whole_expr}));
  ir::Stmt* moved = make.copy(loop);
  moved->body = make.block(body);
  moved->step = nullptr;
  for (const Node step : steps)
    moved->step = moved->step != nullptr ? make.comma(moved->step, step) : step;
  return moved;
}

}  // namespace avx2cuda::choose
