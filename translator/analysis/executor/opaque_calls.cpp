// A recursive call may touch all that its arguments lead to.
#include <llvm/ADT/STLExtras.h>

#include "analysis/executor/executor.h"
#include "analysis/terms/values.h"

namespace avx2cuda::analysis {

// Also through the pointers in local variables.
TermList Executor::bases_reached(const TermList& values, const ir::Location& location) {
  TermList bases;
  for (const Term* value : values) unite(bases, value->bases);
  for (TermList earlier; earlier != bases;) {
    earlier = bases;
    for (const Term* base : earlier) {
      if (base->is(TermKind::Object) && base->object->type->size != 0)
        unite(bases, read_local(*base->object, Bytes::all_of(*base->object), location)->bases);
    }
  }
  return bases;
}

const Term* Executor::opaque_call(const ir::Expr& expr, const TermList& arguments) {
  const ir::Function& function = *expr.function;
  const ir::Type& type = *function.result;
  if (!state.is_reachable) return as_type(terms_, terms_.constant(0), type);
  if (!habits_.contains(&function)) habits_[&function] = Habits::of(function);
  const Habits& habits = habits_[&function];
  Workload& workload = effects_.workload;
  workload.has_data_dependent_loop = workload.indexes_locals = true;
  workload.widest_vector = std::max(workload.widest_vector, habits.widest_vector);
  effects_.hazards.divides = effects_.hazards.may_never_end = true;
  observe(arguments);
  observe(state.guard);
  effects_.failures.push_back(terms_.all(state.guard));

  const bool writes = habits.writes || function.needs_host;
  TermList bases = bases_reached(arguments, expr.location);
  TermList shared = bases;
  std::erase_if(shared, [](const Term* base) { return base->is(TermKind::Object); });
  // An access through a loaded pointer makes the kernel use the caller's own addresses.
  if (function.needs_host || shared.size() > 1 ||
      (!shared.empty() && (habits.loads_pointers || habits.converts_pointers))) {
    unite(shared, {terms_.foreign()});
    unite(bases, shared);
  }
  TermList inputs = arguments;
  const auto anywhere_in = [&](const Term* base) {
    return terms_.pointer(base, terms_.opaque(arguments, {.bytes = 8, .is_signed = true}, {}));
  };
  for (const Term* base : bases)
    inputs.push_back(touch(anywhere_in(base), terms_.constant(1), nullptr, true, expr.location));
  for (const Term* base : writes ? bases : TermList{}) {
    const ir::Variable* local = base->is(TermKind::Object) ? base->object : nullptr;
    if (local != nullptr && !constants_.contains(local) &&
        habits.may_keep_pointer_to(*local->type)) {
      throw Unanalysable{
          expr.location,
          "'" + function.source_name + "' may store the address of '" + local->source().name + "'"};
    }
    const bool takes_pointers = (!habits.stored.empty() || function.needs_host) &&
                                (local == nullptr || holds_pointer(*local->type));
    const Term* value = terms_.opaque(inputs, {}, takes_pointers ? shared : TermList{});
    touch(anywhere_in(base), terms_.constant(1), value, true, expr.location);
  }
  if (function.needs_host) {
    note_host_work(expr.location);
    unite(pointers.escaped, shared);
    if (!unstable_) peeks_.note_host_write(terms_.as_pointer(terms_.foreign()));
  }
  std::erase_if(bases, [&](const Term* base) {
    return !holds_pointer(type) ||
           (base->is(TermKind::Object) && !may_point_into(type, *base->object->type));
  });
  return as_type(terms_, terms_.opaque(inputs, Element::of(type), bases), type);
}

}  // namespace avx2cuda::analysis
