// The heap and host code, where a kernel asks for them.
#include <llvm/ADT/STLExtras.h>

#include "analysis/executor/executor.h"
#include "analysis/terms/values.h"
#include "ir/builtin.h"
#include "ir/effects.h"

namespace avx2cuda::analysis {

bool Executor::is_ruled_out(const ir::Expr& call) {
  const Term* is_reached = terms_.all(state.guard);
  if (call.builtin != ir::builtin::kHostCall || (call.bits & ir::builtin::kIsUnlikely) == 0 ||
      is_reached->is_constant())
    return false;
  if (is_sketching) return true;
  if (has_slots && state.guard.back()->is_for_host()) {
    TermList known = state.guard;
    std::erase_if(known, std::not_fn(&Term::is_for_host));
    effects_.premises.push_back(terms_.negation(terms_.all(known)));
    return true;
  }
  if (!trusts_library || passes_ > 0 || depth > 0 || !is_reached->is_for_host()) return false;
  effects_.premises.push_back(terms_.negation(is_reached));
  return true;
}

const Term* Executor::is_not_null(const Term* pointer) {
  const Term* base = terms_.as_pointer(pointer)->operands[0];
  if (never_null.contains(base)) return terms_.constant(1);
  if (!base->is(TermKind::Select) || !terms_.as_pointer(pointer)->operands[1]->equals(0))
    return nullptr;
  const auto of = [&](const Term* side) {
    return terms_.address(side)->equals(0) ? terms_.constant(0) : is_not_null(side);
  };
  const Term* first = of(base->operands[1]);
  const Term* second = first != nullptr ? of(base->operands[2]) : nullptr;
  return second != nullptr ? terms_.select(base->operands[0], first, second) : nullptr;
}

void Executor::note_host_work(const ir::Location& location) {
  effects_.footprints.push_back({.location = location,
                                 .guard = state.guard,
                                 .base = terms_.foreign(),
                                 .writes = true,
                                 .needs_host = true});
  effects_.writes_memory = true;
  loaded_.clear();
}

const Term* Executor::host_work(const ir::Expr& expr, const TermList& operands) {
  namespace builtin = ir::builtin;
  const ir::Type& type = *expr.type;
  state.is_reachable = state.is_reachable && !is_ruled_out(expr);
  if (!state.is_reachable) return as_type(terms_, terms_.constant(0), type);
  const Term* anywhere = terms_.as_pointer(terms_.foreign());
  if (expr.builtin != builtin::kHasThrown) {
    observe(operands);
    observe(state.guard);
    note_host_work(expr.location);
  }
  if (is_sketching && is_heap_call(expr)) {
    Footprint& work = effects_.footprints.back();
    work.heap_call = &expr;
    if (expr.builtin == builtin::kAllocate) {
      const Term* base = terms_.host_variable({.name = "block"}, 0, {}, anywhere->bases);
      if (has_slots) never_null.insert(base);
      work.block_bytes = operands[0];
      work.block_alignment = operands[1];
      return work.block = terms_.as_pointer(base);
    }
    work.block = terms_.as_pointer(operands[0]);
  }

  const bool is_call = expr.builtin == builtin::kHostCall;
  for (const auto& [operand, value] : llvm::zip(expr.operands, operands)) {
    if (is_heap_call(expr) || value->bases.empty()) continue;
    unite(pointers.escaped, value->bases);
    if (!unstable_ && operand->type->is(ir::TypeKind::Pointer) && !operand->type->element->is_const)
      peeks_.note_host_write(terms_.as_pointer(value));
  }
  if (is_call && (expr.bits & builtin::kReachesAll) != 0 && !unstable_)
    peeks_.note_host_write(anywhere);
  return as_type(terms_,
                 terms_.opaque(operands, Element::of(type),
                               holds_pointer(type) ? anywhere->bases : TermList{}),
                 type);
}

}  // namespace avx2cuda::analysis
