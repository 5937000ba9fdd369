#include "analysis/executor/habits.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/builder.h"
#include "ir/effects.h"
#include "ir/walk.h"

namespace avx2cuda::analysis {
namespace {

// The type itself, or that of a member or an element.
bool has_part(const ir::Type& type, const std::function<bool(const ir::Type&)>& matches) {
  if (matches(type)) return true;
  if (type.count != 0) return has_part(*type.element, matches);
  return type.record != nullptr && llvm::any_of(type.record->fields, [&](const ir::Field& field) {
           return has_part(*field.type, matches);
         });
}

// What a pointer led to before it became a `void*`.
const ir::Type& first_pointee(ir::Node pointer) {
  while (pointer->kind == ir::ExprKind::Convert &&
         pointer->operands[0]->type->is(ir::TypeKind::Pointer))
    pointer = pointer->operands[0];
  return *pointer->type->element;
}

}  // namespace

Habits Habits::of(const ir::Function& function) {
  Habits habits;
  const auto is_in_memory = [](ir::Node place) { return !root_of(place)->operands.empty(); };
  const auto note_store = [&](const ir::Type& type) {
    habits.writes = true;
    if (holds_pointer(type)) habits.stored.push_back(&type);
  };
  const auto on_expr = [&](const ir::Expr& expr) {
    if (expr.type->is(ir::TypeKind::Vector))
      habits.widest_vector = std::max(habits.widest_vector, expr.type->bits());
    const ir::Effect effect = effect_of(expr);
    if (effect.stored != nullptr && is_in_memory(effect.stored)) {
      habits.writes = true;
      if (!is_all_zero(expr.operands[1])) note_store(*effect.stored->type);
    }
    for (const unsigned pointer : effect.writes) note_store(first_pointee(expr.operands[pointer]));
    for (const unsigned pointer : effect.reads)
      habits.loads_pointers |= holds_pointer(first_pointee(expr.operands[pointer]));
    if (expr.kind == ir::ExprKind::Load || expr.kind == ir::ExprKind::Update)
      habits.loads_pointers |= holds_pointer(*expr.type) && is_in_memory(expr.operands[0]);
    if (expr.kind == ir::ExprKind::Convert || expr.kind == ir::ExprKind::BitCast) {
      const ir::Type& from = *expr.operands[0]->type;
      habits.converts_pointers |= holds_pointer(from) && expr.type->is(ir::TypeKind::Integer);
      habits.loads_pointers |= from.is(ir::TypeKind::Integer) && holds_pointer(*expr.type);
    }
  };
  for (const ir::Function* each : ir::reachable_functions({&function}))
    ir::walk(*each->body, {.on_expr = on_expr});
  return habits;
}

bool may_point_into(const ir::Type& holder, const ir::Type& variable) {
  return has_part(holder, [&](const ir::Type& pointer) {
    if (!pointer.is(ir::TypeKind::Pointer)) return false;
    return (pointer.element->size <= 1 && pointer.element->record == nullptr) ||
           has_part(variable,
                    [&](const ir::Type& part) { return is_alike(part, *pointer.element); });
  });
}

bool Habits::may_keep_pointer_to(const ir::Type& variable) const {
  return (converts_pointers && writes) || llvm::any_of(stored, [&](const ir::Type* type) {
           return may_point_into(*type, variable);
         });
}

}  // namespace avx2cuda::analysis
