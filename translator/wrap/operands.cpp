#include "wrap/operands.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/builtin.h"
#include "ir/effects.h"
#include "ir/walk.h"
#include "wrap/restructure.h"

namespace avx2cuda::wrap {
namespace {

using ir::ExprKind;
using ir::StmtKind;

bool is_choice(const ir::Expr& expr) {
  return expr.kind >= ExprKind::LogicalAnd && expr.kind <= ExprKind::Conditional &&
         expr.operands[0]->type->is(ir::TypeKind::Bool);
}

class OperandMover {
 public:
  OperandMover(ir::Builder& make, const std::function<bool(const ir::Expr&)>& is_wanted,
               bool moves_all)
      : make_(make), is_wanted_(is_wanted), moves_all_(moves_all) {}

  ir::Statements code;

  ir::Node rest_of(const ir::Expr& expr) {
    if (expr.kind == ExprKind::Statements || expr.builtin == ir::builtin::kInDefaultModes)
      return &expr;
    const std::size_t count = is_choice(expr) ? 1 : expr.operands.size();
    ir::Nodes operands = expr.operands;
    for (std::size_t k = 0; k < count; ++k) {
      ir::Node& operand = operands[is_store(expr) ? count - 1 - k : k];
      operand = operand->is_place() ? rest_of(*operand) : moved(*operand);
    }
    return operands == expr.operands ? &expr : make_.rebuild(expr, operands);
  }

  ir::Node moved(const ir::Expr& value) {
    if (is_fixed_value(value)) return &value;
    if (!moves_all_ && value.kind == ExprKind::Load && is_named_place(*value.operands[0]) &&
        !is_wanted_(*value.operands[0]))
      return &value;
    const ir::Variable* source =
        value.kind == ExprKind::Load ? value.operands[0]->variable : nullptr;
    const ir::Variable* variable =
        make_.variable(source != nullptr ? source->source().name : "value", value.type);
    code.push_back(make_.declare(variable, &value));
    return make_.load(variable);
  }

 private:
  ir::Builder& make_;
  const std::function<bool(const ir::Expr&)>& is_wanted_;
  bool moves_all_;
};

bool has_plain_expression(const ir::Stmt& stmt) {
  return stmt.expr != nullptr && !mentions(stmt.expr, stmt.variable) &&
         (stmt.kind == StmtKind::Evaluate || stmt.kind == StmtKind::Declare);
}

const ir::Stmt* with_expression(ir::Builder& make, const ir::Stmt& stmt, ir::Node expr) {
  ir::Stmt* rest = make.copy(stmt);
  rest->expr = expr;
  return rest;
}

}  // namespace

bool is_named_place(const ir::Expr& place) {
  if (place.kind == ExprKind::Member) return is_named_place(*place.operands[0]);
  if (place.kind == ExprKind::Local || place.kind == ExprKind::Global) return true;
  if (place.operands.size() != 2 || !is_literal(place.operands[1])) return false;
  const ir::Expr& whole = *place.operands[0];
  return place.kind == ExprKind::Element
             ? is_named_place(whole)
             : whole.kind == ExprKind::Decay && is_named_place(*whole.operands[0]);
}

bool is_fixed_value(const ir::Expr& expr) {
  if (expr.kind == ExprKind::AddressOf || expr.kind == ExprKind::Decay)
    return is_named_place(*expr.operands[0]);
  return is_constant_data(&expr) ||
         (expr.kind == ExprKind::Convert && is_fixed_value(*expr.operands[0]));
}

std::optional<ir::Statements> with_operands_first(
    ir::Builder& make, const ir::Stmt& stmt,
    const std::function<bool(const ir::Expr&)>& is_wanted) {
  if (!has_plain_expression(stmt)) return std::nullopt;
  make.here = stmt.location;
  const ir::Expr& expr = *stmt.expr;
  if (expr.kind == ExprKind::Comma) {
    return ir::Statements{make.evaluate(expr.operands[0]),
                          with_expression(make, stmt, expr.operands[1])};
  }
  if (expr.kind == ExprKind::Convert && expr.type->is(ir::TypeKind::Void)) {
    if (expr.operands[0]->is_place()) return std::nullopt;
    return ir::Statements{with_expression(make, stmt, expr.operands[0])};
  }
  const auto has_no_variable = [](const ir::Expr& part) {
    return !part.is_place() &&
           (part.type->is(ir::TypeKind::Void) || part.type->is(ir::TypeKind::Array));
  };
  if (!is_choice(expr) && llvm::any_of(llvm::make_pointee_range(expr.operands), has_no_variable))
    return std::nullopt;
  // What stays behind must not see the effect of a later operand.
  OperandMover mover(make, is_wanted,
                     llvm::any_of(expr.operands, ir::has_effect) && !is_choice(expr));
  const ir::Node rest = mover.rest_of(expr);
  if (mover.code.empty()) return std::nullopt;
  mover.code.push_back(with_expression(make, stmt, rest));
  return mover.code;
}

std::optional<ir::Statements> with_value_spelt_out(ir::Builder& make, const ir::Stmt& stmt) {
  if (!has_plain_expression(stmt) || (stmt.expr->kind != ExprKind::Call && !is_choice(*stmt.expr)))
    return std::nullopt;
  make.here = stmt.location;
  const ir::Type* type = stmt.expr->type;
  const ir::Variable* result =
      type->is(ir::TypeKind::Void) ? nullptr : make.variable("result", type);
  std::optional<ir::Statements> code = Restructurer(make).statements_for(*stmt.expr, result);
  if (!code || result == nullptr) return code;
  code->insert(code->begin(), make.declare(result));
  if (stmt.kind == StmtKind::Declare)
    code->push_back(with_expression(make, stmt, make.load(result)));
  return code;
}

}  // namespace avx2cuda::wrap
