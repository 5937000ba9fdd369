#include "choose/strategies/shown_places.h"

#include <llvm/ADT/STLExtras.h>

#include "choose/strategies/mentions.h"
#include "ir/effects.h"
#include "ir/intrinsic.h"
#include "ir/rewrite.h"
#include "ir/walk.h"
#include "wrap/operands.h"
#include "wrap/restructure.h"

namespace avx2cuda::choose {
namespace {

// Null unless the load gives the address of a part of a variable, throughout the loop.
ir::Node address_loaded(ir::Builder& make, const Invariants& loop, const ir::Expr& load) {
  if (!load.type->is(ir::TypeKind::Pointer) || !loop.is_fixed(load)) return nullptr;
  std::int64_t offset = 0;
  ir::Node whole = load.operands[0];
  for (; whole->kind == ir::ExprKind::Member; whole = whole->operands[0])
    offset += static_cast<std::int64_t>(whole->field->offset);
  const Term* value =
      loop.before.read(loop.terms, *whole->variable, {offset, analysis::size_of(*load.type)}).value;
  if (!value->is(TermKind::Pointer) || !value->operands[1]->is_constant()) return nullptr;
  const ir::Variable* target = value->operands[0]->object;
  const std::int64_t at = value->operands[1]->value;
  const ir::Type* type = load.type->element;
  if (target == nullptr || !loop.before.has(*target) || at < 0 || type->size == 0 ||
      at + analysis::size_of(*type) > analysis::size_of(*target->type))
    return nullptr;
  if (at == 0 && target->type->is(ir::TypeKind::Array) && is_alike(*target->type->element, *type))
    return make.decay(make.local(target));
  return make.address_of(make.part(make.local(target), at, make.types().with_const(type, false)));
}

ir::Node as_plain_access(ir::Builder& make, const Invariants& loop, const ir::Expr& call) {
  const ir::IntrinsicAccess& access = call.intrinsic->accesses[0];
  const ir::Node pointer = call.operands[access.pointer];
  if (!loop.is_fixed(*pointer) || wrap::is_fixed_value(*pointer)) return &call;
  const ir::Type* type =
      make.types().with_alignment(access.writes ? call.operands.back()->type : call.type, 1);
  const ir::Node place = make.deref(make.convert(pointer, make.types().pointer_to(type, false)));
  return access.writes ? make.node(ir::ExprKind::Convert, call.type,
                                   {make.assign(place, call.operands.back())})
                       : make.load(place);
}

}  // namespace

bool Invariants::is_fixed(const ir::Expr& expr) const {
  if (has_effect(&expr)) return false;
  if (wrap::is_fixed_value(expr)) return true;
  if (expr.kind == ir::ExprKind::Local)
    return before.has(*expr.variable) && !llvm::is_contained(changed, expr.variable);
  if (expr.kind == ir::ExprKind::Load) {
    const ir::Expr* whole = expr.operands[0];
    while (whole->kind == ir::ExprKind::Member) whole = whole->operands[0];
    if (whole->kind != ir::ExprKind::Local) return false;
  }
  return effect_of(expr).reads.empty() &&
         llvm::all_of(expr.operands, [&](const ir::Expr* operand) { return is_fixed(*operand); });
}

bool takes_pointer(const ir::Function& function) {
  return llvm::any_of(function.parameters,
                      [](const ir::Variable* each) { return holds_pointer(*each->type); });
}

const ir::Stmt* with_places_shown(ir::Builder& make, const Invariants& loop, const ir::Stmt& body,
                                  const std::function<bool(const ir::Function&)>& wanted) {
  const ir::Stmt* whole =
      make.block(wrap::Restructurer(make, wanted).with_loops_inlined(body.children));
  VariableSet assigned;
  ir::walk(*whole, {.on_expr = [&](const ir::Expr& expr) {
    if (is_store(expr) || expr.kind == ir::ExprKind::AddressOf)
      assigned.insert(root_of(expr.operands[0])->variable);
  }});
  std::map<const ir::Variable*, ir::Node> given;
  const auto on_stmt = [&](const ir::Stmt& stmt) -> const ir::Stmt* {
    if (stmt.kind != ir::StmtKind::Declare || stmt.expr == nullptr ||
        !stmt.variable->type->is(ir::TypeKind::Pointer) || assigned.contains(stmt.variable) ||
        !loop.is_fixed(*stmt.expr))
      return &stmt;
    const bool fits = is_alike(*stmt.expr->type->element, *stmt.variable->type->element);
    given[stmt.variable] = fits ? stmt.expr : make.convert(stmt.expr, stmt.variable->type);
    return make.block({});
  };
  const auto on_expr = [&](const ir::Expr& expr, const ir::Expr& /*original*/) -> ir::Node {
    make.here = expr.location;
    if (expr.kind == ir::ExprKind::Deref) return make.rebuild(expr, expr.operands);
    if (expr.intrinsic != nullptr && expr.intrinsic->meaning.kind == ir::Meaning::Kind::Copy)
      return as_plain_access(make, loop, expr);
    if (expr.kind != ir::ExprKind::Load) return &expr;
    if (given.contains(expr.operands[0]->variable)) return given[expr.operands[0]->variable];
    const ir::Node address = address_loaded(make, loop, expr);
    return address != nullptr ? address : &expr;
  };
  return rewrite(make.program(), *whole, {.on_stmt = on_stmt, .on_expr = on_expr});
}

}  // namespace avx2cuda::choose
