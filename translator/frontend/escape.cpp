#include "frontend/escape.h"

#include "frontend/effects.h"
#include "frontend/types.h"
#include "ir/walk.h"

namespace avx2cuda::frontend {

using ir::ExprKind;

class EscapeAnalysis::Trace {
 public:
  // With neither an object nor a holder, it follows all constants.
  Trace(EscapeAnalysis& analysis, const ir::Variable* object, const ir::Variable* holder)
      : analysis_(analysis),
        object_(object),
        follows_constants_(object == nullptr && holder == nullptr) {
    if (holder != nullptr) holders_.insert(holder);
  }

  Outcome run(const ir::Function& function) {
    if (function.body == nullptr) return {};  // A recursive call, which is refused anyway.
    std::size_t known = 0;
    do {
      known = holders_.size();
      ir::walk(*function.body, {.on_stmt = [&](const ir::Stmt& stmt) { visit(stmt); },
                                .on_expr = [&](const ir::Expr& expr) { visit(expr); }});
    } while (holders_.size() != known);
    return outcome_;
  }

 private:
  void visit(const ir::Stmt& stmt) {
    if (stmt.kind == ir::StmtKind::Return && stmt.expr != nullptr && carries(*stmt.expr)) {
      outcome_.is_returned = true;
    } else if (stmt.kind == ir::StmtKind::Declare && stmt.expr != nullptr && carries(*stmt.expr)) {
      hold(stmt.variable);
    }
  }

  void visit(const ir::Expr& expr) {
    if (expr.kind == ExprKind::Assign && carries(*expr.operands[1])) {
      hold(root_of(expr.operands[0])->variable);
    } else if (expr.kind == ExprKind::AddressOf || expr.kind == ExprKind::Decay) {
      // What is read through a pointer to a holder is not followed.
      if (holders_.contains(root_of(expr.operands[0])->variable)) outcome_.is_stored = true;
    } else if (expr.kind == ExprKind::Call) {
      outcome_.is_stored |= follows_constants_ && analysis_.of_constants(*expr.function).is_stored;
      for (std::size_t i = 0; i < expr.operands.size(); ++i) {
        outcome_.is_stored |=
            carries(*expr.operands[i]) && analysis_.of_argument(*expr.function, i).is_stored;
      }
    }
  }

  void hold(const ir::Variable* variable) {
    if (variable == nullptr || variable == object_) {
      outcome_.is_stored = true;
    } else {
      holders_.insert(variable);
    }
  }

  // Whether a value may hold a pointer into the object.
  bool carries(const ir::Expr& expr) {
    const bool is_wide_integer = expr.type->is_integral() && expr.type->size == 8;
    if (!holds_pointer(*expr.type) && !is_wide_integer) return false;
    switch (expr.kind) {
      case ExprKind::AddressOf:
      case ExprKind::Decay: {
        const ir::Expr& root = *root_of(expr.operands[0]);
        if (root.kind == ExprKind::Global) return follows_constants_;
        return root.operands.empty() ? root.kind == ExprKind::Local && root.variable == object_
                                     : carries(*root.operands[0]);
      }
      case ExprKind::Load:
      case ExprKind::Update:
        return holders_.contains(root_of(expr.operands[0])->variable);
      case ExprKind::Assign:
      case ExprKind::Comma:
        return carries(*expr.operands[1]);
      case ExprKind::PointerDiff:
      case ExprKind::Intrinsic:
        return false;
      case ExprKind::Call:
        if (follows_constants_ && analysis_.of_constants(*expr.function).is_returned) return true;
        for (std::size_t i = 0; i < expr.operands.size(); ++i) {
          if (carries(*expr.operands[i]) && analysis_.of_argument(*expr.function, i).is_returned) {
            return true;
          }
        }
        return false;
      default:
        return llvm::any_of(expr.operands, [&](auto* operand) { return carries(*operand); });
    }
  }

  EscapeAnalysis& analysis_;
  const ir::Variable* object_;
  bool follows_constants_;
  std::set<const ir::Variable*> holders_;  // Variables that may hold the address.
  Outcome outcome_;
};

bool EscapeAnalysis::address_escapes(const ir::Function& function, const ir::Variable& object) {
  const Outcome outcome = Trace(*this, &object, nullptr).run(function);
  return outcome.is_stored || outcome.is_returned;
}

bool EscapeAnalysis::gives_out_constant(const ir::Function& function) {
  const auto can_take_pointer = [](const ir::Variable* parameter) {
    const ir::Type* target =
        parameter->type->is(ir::TypeKind::Pointer) ? parameter->type->element : nullptr;
    return target != nullptr && !target->is_const && holds_pointer(*target);
  };
  const bool returns_pointer = holds_pointer(*function.result);
  if (!returns_pointer && llvm::none_of(function.parameters, can_take_pointer)) return false;
  const Outcome outcome = of_constants(function);
  return outcome.is_stored || (returns_pointer && outcome.is_returned);
}

EscapeAnalysis::Outcome EscapeAnalysis::of_constants(const ir::Function& function) {
  const auto [known, is_new] = constants_.try_emplace(&function);
  if (is_new) known->second = Trace(*this, nullptr, nullptr).run(function);
  return known->second;
}

EscapeAnalysis::Outcome EscapeAnalysis::of_argument(const ir::Function& function,
                                                    std::size_t position) {
  if (position >= function.parameters.size()) return {};
  const ir::Variable* parameter = function.parameters[position];
  const auto [known, is_new] = parameters_.try_emplace(parameter);
  if (is_new) known->second = Trace(*this, nullptr, parameter).run(function);
  return known->second;
}

}  // namespace avx2cuda::frontend
