#include "frontend/lower/escape.h"

#include "frontend/lower/types.h"
#include "ir/builtin.h"

namespace avx2cuda::frontend {

using ir::ExprKind;

namespace {

bool can_hold_address(const ir::Type& type) {
  if (type.is(ir::TypeKind::Array)) return can_hold_address(*type.element);
  if (type.record == nullptr) {
    return type.is(ir::TypeKind::Pointer) || (type.is_integral() && type.size == 8);
  }
  return llvm::any_of(type.record->fields,
                      [](const ir::Field& field) { return can_hold_address(*field.type); });
}

// Whether it points to a record through which an address is either followed or out of reach.
bool points_to_record(const ir::Expr& expr) {
  if (!expr.type->is(ir::TypeKind::Pointer) || expr.type->element->record == nullptr) return false;
  return can_hold_address(*expr.type->element) || is_empty_record(*expr.type->element);
}

}  // namespace

// A lead may go into local variables by name. Any other store of one counts as keeping it.
class EscapeAnalysis::Trace {
 public:
  // With neither an object nor a parameter, it follows all constants.
  Trace(EscapeAnalysis& analysis, const ir::Variable* object,
        const ir::Variable* parameter = nullptr, Lead lead = Lead::None)
      : analysis_(analysis),
        object_(object),
        follows_constants_(object == nullptr && parameter == nullptr) {
    if (parameter != nullptr) holders_[parameter] = lead;
  }

  Outcome run(const ir::Function& function) {
    // A recursive call, of which nothing is known yet.
    if (function.body == nullptr) return {true, Lead::Holder, function.needs_host};
    do {
      has_grown_ = false;
      ir::walk(*function.body, {.on_stmt = [&](const ir::Stmt& stmt) { visit(stmt); },
                                .on_expr = [&](const ir::Expr& expr) { visit(expr); }});
    } while (has_grown_);
    return outcome_;
  }

 private:
  void visit(const ir::Stmt& stmt) {
    if (stmt.expr == nullptr) return;
    if (stmt.kind == ir::StmtKind::Return) {
      outcome_.returned = std::max(outcome_.returned, lead_in(*stmt.expr));
    } else if (stmt.kind == ir::StmtKind::Declare) {
      hold(stmt.variable, lead_in(*stmt.expr));
    }
  }

  void visit(const ir::Expr& expr) {
    if (is_store(expr)) {
      hold(root_of(expr.operands[0])->variable, lead_in(*expr.operands[1]));
    } else if (expr.kind == ExprKind::Call) {
      const Outcome inner = outcome_of(expr);
      outcome_.is_stored |= inner.is_stored;
      outcome_.reaches_host |= inner.reaches_host;
    } else if (effect_of(expr).needs_host) {
      const bool is_given = llvm::any_of(expr.operands, [&](const ir::Expr* operand) {
        return holds_pointer(*operand->type) && lead_in(*operand) != Lead::None;
      });
      if (!is_given || expr.builtin != ir::builtin::kHostCall) return;
      outcome_.reaches_host = true;
      outcome_.is_stored |= (expr.bits & ir::builtin::kKeepsPointers) != 0;
    } else if (expr.kind == ExprKind::Convert && points_to_record(expr)) {
      // A step to a base or a member without a field goes through a pointer to bytes.
      const ir::Expr& step = *expr.operands[0];
      if (step.kind == ExprKind::PointerAdd) steps_.insert(step.operands[0]);
    } else if (exposes_bytes(expr)) {
      outcome_.is_stored |= llvm::any_of(expr.operands, [&](const ir::Expr* operand) {
        // memcpy may run on from one member into the next.
        return operand->type->is(ir::TypeKind::Pointer) && lead_in(*operand) == Lead::Holder &&
               (expr.kind == ExprKind::Builtin || can_hold_address(*operand->type->element));
      });
    }
  }

  // What is read as another type is not followed.
  [[nodiscard]] bool exposes_bytes(const ir::Expr& expr) const {
    if (expr.kind == ExprKind::Builtin || expr.kind == ExprKind::Intrinsic) return true;
    if (expr.kind != ExprKind::Convert || steps_.contains(&expr)) return false;
    return expr.type->is(ir::TypeKind::Pointer) ? !can_hold_address(*expr.type->element)
                                                : expr.type->is(ir::TypeKind::Integer);
  }

  void hold(const ir::Variable* variable, Lead lead) {
    if (lead <= held_by(variable)) return;
    if (variable == nullptr || variable == object_) {
      outcome_.is_stored = true;
    } else {
      holders_[variable] = lead;
      has_grown_ = true;
    }
  }

  [[nodiscard]] Lead held_by(const ir::Variable* variable) const {
    const auto found = holders_.find(variable);
    return found != holders_.end() ? found->second : Lead::None;
  }

  Outcome outcome_of(const ir::Expr& call) {
    Outcome all = follows_constants_ ? analysis_.outcome_in(*call.function) : Outcome{};
    for (const auto [parameter, operand] : llvm::zip(call.function->parameters, call.operands)) {
      const Lead lead = lead_in(*operand);
      if (lead == Lead::None) continue;
      const Outcome each = analysis_.outcome_in(*call.function, parameter, lead);
      all = {all.is_stored || each.is_stored, std::max(all.returned, each.returned),
             all.reaches_host || each.reaches_host};
    }
    return all;
  }

  Lead lead_in(const ir::Expr& expr) {
    if (!can_hold_address(*expr.type)) return Lead::None;
    switch (expr.kind) {
      case ExprKind::AddressOf:
      case ExprKind::Decay: {
        const ir::Expr& root = *root_of(expr.operands[0]);
        if (root.kind == ExprKind::Global) return follows_constants_ ? Lead::Object : Lead::None;
        if (root.kind != ExprKind::Local) return lead_in(*root.operands[0]);
        if (root.variable == object_) return Lead::Object;
        return held_by(root.variable) != Lead::None ? Lead::Holder : Lead::None;
      }
      case ExprKind::Load:
      case ExprKind::Update: {
        const ir::Expr& root = *root_of(expr.operands[0]);
        if (root.operands.empty()) return held_by(root.variable);
        return lead_in(*root.operands[0]) == Lead::Holder ? Lead::Holder : Lead::None;
      }
      case ExprKind::Assign:
      case ExprKind::Comma:
        return lead_in(*expr.operands[1]);
      case ExprKind::PointerDiff:
      case ExprKind::Intrinsic:
        return Lead::None;
      case ExprKind::Call:
        return outcome_of(expr).returned;
      default: {
        Lead lead = Lead::None;
        for (const ir::Expr* operand : expr.operands) lead = std::max(lead, lead_in(*operand));
        return lead;
      }
    }
  }

  EscapeAnalysis& analysis_;
  const ir::Variable* object_;
  bool follows_constants_;
  std::map<const ir::Variable*, Lead> holders_;
  std::set<const ir::Expr*> steps_;
  bool has_grown_ = false;
  Outcome outcome_;
};

bool EscapeAnalysis::address_escapes(const ir::Function& function, const ir::Variable& object) {
  const Outcome outcome = Trace(*this, &object).run(function);
  return outcome.is_stored || outcome.returned != Lead::None;
}

bool EscapeAnalysis::reaches_host(const ir::Function& function, const ir::Variable* object) {
  return function.needs_host && Trace(*this, object).run(function).reaches_host;
}

bool EscapeAnalysis::gives_out_constant(const ir::Function& function) {
  const auto can_take_pointer = [](const ir::Variable* parameter) {
    const ir::Type& type = *parameter->type;
    return type.is(ir::TypeKind::Pointer) && !type.element->is_const &&
           holds_pointer(*type.element);
  };
  const bool returns_pointer = holds_pointer(*function.result);
  if (!returns_pointer && llvm::none_of(function.parameters, can_take_pointer)) return false;
  const Outcome outcome = outcome_in(function);
  return outcome.is_stored || (returns_pointer && outcome.returned != Lead::None);
}

EscapeAnalysis::Outcome EscapeAnalysis::outcome_in(const ir::Function& function,
                                                   const ir::Variable* parameter, Lead lead) {
  const auto [known, is_new] = known_.try_emplace({&function, parameter, lead});
  if (is_new) known->second = Trace(*this, nullptr, parameter, lead).run(function);
  return known->second;
}

}  // namespace avx2cuda::frontend
