#include "storage/alignment.h"

#include <algorithm>

#include "ir/walk.h"
#include "storage/layout.h"

namespace avx2cuda::storage {
namespace {

using ir::ExprKind;
using ir::TypeKind;

const void* holder_of(const ir::Expr& place) {
  if (place.kind == ExprKind::Local) return place.variable;
  return place.kind == ExprKind::Member ? place.field : nullptr;
}

std::uint64_t promised_alignment(const ir::Type& pointer) {
  const ir::Type& pointee = *pointer.element;
  return std::min(access_alignment(pointee), std::max<std::uint64_t>(pointee.alignment, 1));
}

bool points_to_vectors(const ir::Expr& pointer) {
  return pointer.type->is(TypeKind::Pointer) &&
         strip_arrays(*pointer.type->element).is(TypeKind::Vector);
}

// Whether the address is that of a variable or a field, rather than one that a caller made up.
bool is_declared(const ir::Expr& pointer) {
  if (pointer.kind != ExprKind::AddressOf && pointer.kind != ExprKind::Decay) return false;
  const ir::Expr& place = *pointer.operands[0];
  return place.kind != ExprKind::Deref &&
         (place.kind != ExprKind::Index || is_declared(*place.operands[0]));
}

// A power of two that divides the integer.
std::uint64_t known_factor(const ir::Expr& integer) {
  const auto operand = [&](std::size_t index) { return known_factor(*integer.operands[index]); };
  if (integer.kind == ExprKind::Integer) return alignment_of_offset(integer.bits);
  if (integer.kind == ExprKind::Convert && integer.type->is(TypeKind::Integer) &&
      integer.operands[0]->type->is(TypeKind::Integer)) {
    return operand(0);
  }
  if (integer.kind != ExprKind::Binary) return 1;
  if (integer.op == ir::Op::Mul) return alignment_of_offset(operand(0) * operand(1));
  if (integer.op == ir::Op::Add || integer.op == ir::Op::Sub) {
    return std::min(operand(0), operand(1));
  }
  return 1;
}

}  // namespace

Alignments::Alignments(const std::vector<const ir::Function*>& functions,
                       const ir::Variables& given) {
  std::vector<Store> stores;
  for (const ir::Function* function : functions) collect(*function, stores);
  std::size_t known = 0;
  do {
    known = misaligned_.size();
    for (const auto& [holder, pointer] : stores) {
      if (of_pointer(*pointer) < promised_alignment(*pointer->type)) {
        misaligned_.insert(canonical(holder));
      }
    }
    for (const ir::Variable* variable : given) {
      const Holder origin = variable->origin;
      if (variable->type->is(TypeKind::Pointer) && !variable->is_tape &&
          (!declared_.contains(origin) || misaligned_.contains(canonical(origin))))
        misaligned_.insert(canonical(variable));
    }
  } while (misaligned_.size() != known);
}

void Alignments::collect(const ir::Function& function, std::vector<Store>& stores) {
  const auto store = [&](Holder holder, const ir::Expr* value) {
    if (value != nullptr && value->type->is(TypeKind::Pointer)) stores.push_back({holder, value});
  };
  declared_.insert(function.parameters.begin(), function.parameters.end());
  ir::Visitor visitor;
  visitor.on_stmt = [&](const ir::Stmt& stmt) {
    declared_.insert(stmt.variable);
    if (stmt.kind == ir::StmtKind::Declare && !stmt.variable->is_tape)
      store(stmt.variable, stmt.expr);
    if (stmt.kind == ir::StmtKind::Return) store(&function, stmt.expr);
  };
  visitor.on_expr = [&](const ir::Expr& expr) {
    const auto& operands = expr.operands;
    if (expr.kind == ExprKind::Assign) store(holder_of(*operands[0]), operands[1]);
    if (expr.kind == ExprKind::AddressOf) addressed_.insert(holder_of(*operands[0]));
    if (expr.kind == ExprKind::Member && operands[0]->type->record->is_union) {
      addressed_.insert(expr.field);
      if (expr.type->is(TypeKind::Pointer)) misaligned_.insert(nullptr);
    }
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (expr.kind == ExprKind::Call) store(expr.function->parameters[i], operands[i]);
      if (expr.kind != ExprKind::Aggregate) continue;
      const ir::Record* record = expr.type->record;
      store(record == nullptr || record->is_union ? nullptr : &record->fields[i], operands[i]);
    }
  };
  ir::walk(*function.body, visitor);
}

Alignments::Holder Alignments::canonical(Holder holder) const {
  return addressed_.contains(holder) ? nullptr : holder;
}

std::uint64_t Alignments::of_held(Holder holder, const ir::Type& pointer) const {
  return misaligned_.contains(canonical(holder)) ? 1 : promised_alignment(pointer);
}

std::uint64_t Alignments::of_place(const ir::Expr& place) const {
  switch (place.kind) {
    case ExprKind::Deref:
      return of_pointer(*place.operands[0]);
    case ExprKind::Index:
      return std::min(of_pointer(*place.operands[0]),
                      alignment_of_offset(place.type->size * known_factor(*place.operands[1])));
    case ExprKind::Member:
      return std::min(of_place(*place.operands[0]), alignment_of_offset(place.field->offset));
    case ExprKind::Element:
      return std::min(of_place(*place.operands[0]), place.type->size);
    default:
      return natural_alignment(*place.type);
  }
}

std::uint64_t Alignments::of_pointer(const ir::Expr& pointer) const {
  if (!pointer.type->is(TypeKind::Pointer)) return 1;
  const auto& operands = pointer.operands;
  switch (pointer.kind) {
    case ExprKind::Zero:
      return alignment_of_offset(0);
    case ExprKind::AddressOf:
    case ExprKind::Decay:
      return of_place(*operands[0]);
    case ExprKind::Load:
    case ExprKind::Update:
      return of_held(holder_of(*operands[0]), *pointer.type);
    case ExprKind::Extract:
      return of_held(pointer.field, *pointer.type);
    case ExprKind::Call:
      return of_held(pointer.function, *pointer.type);
    case ExprKind::PointerAdd: {
      const std::uint64_t size = std::max<std::uint64_t>(pointer.type->element->size, 1);
      return std::min(of_pointer(*operands[0]),
                      alignment_of_offset(size * known_factor(*operands[1])));
    }
    case ExprKind::Conditional:
      return std::min(of_pointer(*operands[1]), of_pointer(*operands[2]));
    case ExprKind::Convert:
      // Until it is dereferenced, a pointer to vectors may be meant for unaligned loads.
      if (points_to_vectors(*operands[0]) && !points_to_vectors(pointer) &&
          !is_declared(*operands[0]))
        return 1;
      return of_pointer(*operands[0]);
    case ExprKind::Assign:
    case ExprKind::Comma:
    case ExprKind::Statements:
      return of_pointer(*operands.back());
    default:
      return 1;
  }
}

}  // namespace avx2cuda::storage
