#include "frontend/effects.h"

#include "frontend/types.h"
#include "ir/builtin.h"
#include "ir/intrinsic.h"
#include "ir/walk.h"

namespace avx2cuda::frontend {
namespace {

using ir::ExprKind;

bool is_any_call(const ir::Expr& expr) {
  return expr.kind == ExprKind::Call || expr.kind == ExprKind::Intrinsic ||
         expr.kind == ExprKind::Builtin;
}

}  // namespace

bool is_jump(const ir::Stmt& stmt) {
  using enum ir::StmtKind;
  return llvm::is_contained({Return, Break, Continue, Goto}, stmt.kind);
}

bool is_store(const ir::Expr& node) {
  return node.kind == ExprKind::Assign || node.kind == ExprKind::Update;
}

const ir::Expr* written_operand(const ir::Expr& node) {
  if (node.intrinsic != nullptr) {
    for (const ir::IntrinsicAccess& access : node.intrinsic->accesses) {
      if (access.writes) return node.operands[access.pointer];
    }
  }
  const bool writes = is_store(node) || node.builtin == ir::builtin::kCopy ||
                      node.builtin == ir::builtin::kMove || node.builtin == ir::builtin::kFill;
  return writes ? node.operands[0] : nullptr;
}

bool is_writing(const ir::Expr& node, const std::set<const ir::Function*>& writers) {
  return written_operand(node) != nullptr || writers.contains(node.function);
}

bool has_effect(const ir::Expr* expr) {
  return expr->kind == ExprKind::Call || expr->kind == ExprKind::Statements ||
         (is_any_call(*expr) && expr->type->is(ir::TypeKind::Void)) ||
         written_operand(*expr) != nullptr || llvm::any_of(expr->operands, has_effect);
}

const ir::Expr* root_of(const ir::Expr* place) {
  if (place->kind == ExprKind::Member || place->kind == ExprKind::Element) {
    return root_of(place->operands[0]);
  }
  if (!place->operands.empty() && place->operands[0]->kind == ExprKind::Decay) {
    return root_of(place->operands[0]->operands[0]);
  }
  return place;
}

bool writes_memory(const ir::Stmt& body, const std::set<const ir::Function*>& writers) {
  bool writes = false;
  ir::walk(body, {.on_expr = [&](const ir::Expr& expr) {
             writes |= is_store(expr) ? root_of(expr.operands[0])->kind != ExprKind::Local
                                      : is_writing(expr, writers);
           }});
  return writes;
}

Effects::Effects(const ir::Expr& expr, const Context& context) {
  const auto on_expr = [&](const ir::Expr& node) {
    if (node.kind == ExprKind::Load || is_store(node)) {
      touch(node.operands[0], is_store(node), context);
    } else if (is_any_call(node)) {
      // A function of the user's may take an address as an integer.
      const auto is_pointer = [](const ir::Expr* operand) { return holds_pointer(*operand->type); };
      if (node.function == nullptr && llvm::none_of(node.operands, is_pointer)) return;
      touched_.insert(nullptr);
      if (is_writing(node, context.writers)) written_.insert(nullptr);
    }
  };
  const auto on_stmt = [&](const ir::Stmt& stmt) { jumps_ |= is_jump(stmt); };
  ir::walk(expr, {.on_stmt = on_stmt, .on_expr = on_expr});
}

void Effects::touch(const ir::Expr* place, bool writes, const Context& context) {
  const ir::Expr* root = root_of(place);
  if (root->kind == ExprKind::Global || context.temporaries.contains(root->variable)) return;
  const ir::Variable* variable =
      context.exposed.contains(root->variable) ? nullptr : root->variable;
  touched_.insert(variable);
  if (writes) written_.insert(variable);
}

void Effects::add(const Effects& other) {
  jumps_ |= other.jumps_;
  touched_.insert(other.touched_.begin(), other.touched_.end());
  written_.insert(other.written_.begin(), other.written_.end());
}

bool Effects::disturbs(const Effects& other) const {
  if (jumps_ && (other.jumps_ || !other.touched_.empty())) return true;
  return llvm::any_of(written_, [&](auto* variable) { return other.touched_.contains(variable); });
}

}  // namespace avx2cuda::frontend
