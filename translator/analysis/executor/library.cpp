// Intrinsics and library functions.
#include <llvm/ADT/STLExtras.h>

#include "analysis/executor/executor.h"
#include "analysis/terms/intrinsic_values.h"
#include "analysis/terms/values.h"
#include "ir/builtin.h"
#include "ir/effects.h"
#include "ir/intrinsic.h"

namespace avx2cuda::analysis {
namespace {

using Shape = ir::IntrinsicAccess::Shape;

Element signed_element(unsigned bytes) {
  return {.bytes = static_cast<std::uint8_t>(bytes), .is_signed = true};
}

// Bytes of no type, which are kept whole as a union's are.
ir::Type raw_type(std::int64_t bytes) {
  static const ir::Record kUnion{.is_union = true};
  return {
      .kind = ir::TypeKind::Record, .size = static_cast<std::uint64_t>(bytes), .record = &kUnion};
}

// The type of the object that an operand of memcpy or memset pointed to before it became void*.
const ir::Type* pointee_of(const ir::Expr& pointer, std::int64_t bytes) {
  if (pointer.kind == ir::ExprKind::Convert &&
      pointer.operands[0]->type->is(ir::TypeKind::Pointer)) {
    return pointee_of(*pointer.operands[0], bytes);
  }
  const ir::Type* type =
      pointer.kind == ir::ExprKind::Decay ? pointer.operands[0]->type : pointer.type->element;
  return size_of(*type) == bytes && bytes > 0 ? type : nullptr;
}

}  // namespace

const Term* Executor::intrinsic(const ir::Expr& expr, const TermList& operands) {
  const ir::IntrinsicInfo& info = *expr.intrinsic;
  ++effects_.workload.operations;
  ++effects_.workload.vector_operations;
  if (info.accesses.empty()) return intrinsic_value(terms_, expr, operands);
  const Shape shape = info.accesses[0].shape;
  const Term* value = shape == Shape::Whole    ? whole_accesses(expr, operands)
                      : shape == Shape::Masked ? masked_access(expr, operands)
                                               : gather(expr, operands);
  return as_type(terms_, value, *expr.type);
}

const Term* Executor::whole_accesses(const ir::Expr& expr, const TermList& operands) {
  const ir::IntrinsicInfo& info = *expr.intrinsic;
  using enum ir::Meaning::Kind;
  const ir::Meaning::Kind kind = info.meaning.kind;
  TermList inputs;
  for (const Term* operand : operands) {
    if (!operand->is(TermKind::Pointer)) inputs.push_back(operand);
  }
  for (const ir::IntrinsicAccess& access : info.accesses) {
    const Term* pointer = terms_.as_pointer(operands[access.pointer]);
    const ir::Type& whole = access.writes ? *expr.operands.back()->type : *expr.type;
    if (kind == Copy) {
      if (!access.writes) return load(pointer, whole, expr.location);
      store(pointer, whole, operands.back(), expr.location);
      return terms_.constant(0);
    }
    if (!access.writes) {
      inputs.push_back(load(pointer, raw_type(access.bytes), expr.location));
    } else {
      const Term* value = kind == CopyLow ? terms_.slice(operands.back(), 16, 0, access.bytes)
                                          : terms_.opaque(inputs);
      store(pointer, raw_type(access.bytes), value, expr.location);
    }
  }
  if (const std::int64_t bytes = info.accesses[0].bytes;
      kind == CopyLow && !info.accesses[0].writes)
    return terms_.bundle({inputs[0], terms_.constant(0)}, {bytes, 16 - bytes});
  // These two keep half of their first operand, and forget the other.
  const bool loads_low = kind == ReplaceLow;
  if (loads_low || kind == ReplaceHigh) {
    const Term* kept = terms_.slice(inputs[0], 16, loads_low ? 8 : 0, 8);
    return terms_.bundle(loads_low ? TermList{inputs[1], kept} : TermList{kept, inputs[1]}, {8, 8});
  }
  return terms_.function(std::string(info.name), {}, inputs);
}

const Term* Executor::masked_access(const ir::Expr& expr, const TermList& operands) {
  const ir::IntrinsicAccess& access = expr.intrinsic->accesses[0];
  const Term* pointer = terms_.as_pointer(operands[access.pointer]);
  const Term* mask = operands[access.mask];
  TermList inputs = operands;
  inputs.erase(inputs.begin() + access.pointer);
  const Term* written = access.writes ? terms_.opaque(inputs) : nullptr;
  observe({mask});
  if (!has_plain_lanes(mask) || !pointer->operands[0]->is_known()) {
    inputs.push_back(touch(pointer, terms_.constant(access.bytes), written, true, expr.location));
    return terms_.opaque(inputs);
  }
  const Element element = signed_element(access.element_bytes);
  for (const Term* lane : lanes_of(terms_, mask, access.bytes, element)) {
    const auto access_element = [&] {
      inputs.push_back(
          touch(pointer, terms_.constant(element.bytes), written, false, expr.location));
    };
    fork(terms_.less(lane, terms_.constant(0)), access_element, [] {});
    pointer = terms_.advance(pointer, terms_.constant(element.bytes));
  }
  return terms_.opaque(inputs);
}

// The operands are ([source,] base, indices, [mask,] scale).
const Term* Executor::gather(const ir::Expr& expr, const TermList& operands) {
  const ir::IntrinsicAccess& access = expr.intrinsic->accesses[0];
  const Term* base = terms_.as_pointer(operands[access.pointer]);
  const unsigned position = access.pointer + 1;
  const bool is_masked = access.pointer != 0;
  const Term* bytes = terms_.constant(access.element_bytes);
  TermList inputs = operands;
  inputs.erase(inputs.begin() + access.pointer);
  if (is_masked) observe({operands[position + 1]});

  const std::int64_t size = size_of(*expr.type);
  const Element index = signed_element(expr.intrinsic->meaning.bytes);
  const std::int64_t index_bytes = size_of(*expr.operands[position]->type);
  TermList indices = lanes_of(terms_, operands[position], index_bytes, index);
  indices.resize(has_plain_lanes(operands[position])
                     ? std::min<std::size_t>(indices.size(), size / access.element_bytes)
                     : 1);
  if (!has_plain_lanes(operands[position]))
    indices[0] = any_lane(terms_, operands[position], index_bytes, index);
  const bool has_plain_mask =
      is_masked && indices.size() > 1 && has_plain_lanes(operands[position + 1]);
  const TermList masks = has_plain_mask ? lanes_of(terms_, operands[position + 1], size,
                                                   signed_element(access.element_bytes))
                                        : TermList(indices.size(), terms_.constant(-1));
  for (const auto& [lane, mask] : llvm::zip(indices, masks)) {
    const Term* pointer = terms_.advance(base, terms_.scale(lane, operands.back()->value));
    const auto read = [&] {
      inputs.push_back(touch(pointer, bytes, nullptr, is_masked && !has_plain_mask, expr.location));
    };
    fork(terms_.less(mask, terms_.constant(0)), read, [] {});
  }
  return terms_.opaque(inputs);
}

void Executor::copy_bytes(const ir::Expr& expr, const TermList& operands) {
  const Term* target = terms_.as_pointer(operands[0]);
  const Term* bytes = operands[2];
  const bool fills = expr.builtin == ir::builtin::kFill;
  const ir::Expr* source = expr.operands[1];
  while (source->kind == ir::ExprKind::Convert) source = source->operands[0];
  const bool moves_pointers =
      !fills && source->type->is(ir::TypeKind::Pointer) && holds_pointer(*source->type->element) &&
      llvm::any_of(operands[1]->bases,
                   [](const Term* base) { return !base->is(TermKind::Object); });
  if (moves_pointers) unite(pointers.tables, operands[1]->bases);
  if (!bytes->is_constant() || bytes->value <= 0 ||
      (moves_pointers && pointee_of(*expr.operands[0], bytes->value) == nullptr)) {
    TermList inputs = {
        fills ? operands[1]
              : touch(terms_.as_pointer(operands[1]), bytes, nullptr, false, expr.location)};
    if (moves_pointers) inputs.push_back(terms_.foreign());
    touch(target, bytes, terms_.opaque(inputs), false, expr.location);
    return;
  }
  const ir::Type raw = raw_type(bytes->value);
  const ir::Type* type = pointee_of(*expr.operands[0], bytes->value);
  const Term* value = operands[1]->equals(0) ? operands[1] : terms_.opaque({operands[1]});
  if (!fills)
    value = load(terms_.as_pointer(operands[1]), type != nullptr ? *type : raw, expr.location);
  // A store of the whole type would leave out its padding.
  const bool is_typed = type != nullptr && !type->is(ir::TypeKind::Record);
  store(target, is_typed ? *type : raw, value, expr.location);
}

const Term* Executor::builtin(const ir::Expr& expr, const TermList& operands) {
  namespace builtin = ir::builtin;
  const std::string& name = expr.builtin;
  const Element element = Element::of(*expr.type);
  ++effects_.workload.operations;
  if (effect_of(expr).needs_host) return host_work(expr, operands);
  if (name == builtin::kCopy || name == builtin::kMove || name == builtin::kFill) {
    copy_bytes(expr, operands);
    return operands[0];
  }
  if (name == builtin::kCompare) {
    TermList contents;
    for (const Term* pointer : {operands[0], operands[1]}) {
      contents.push_back(
          touch(terms_.as_pointer(pointer), operands[2], nullptr, false, expr.location));
    }
    return terms_.opaque(contents, element);
  }
  if (name == builtin::kFail) {
    observe(state.guard);
    if (state.is_reachable) effects_.failures.push_back(terms_.all(state.guard));
    return terms_.constant(0);
  }
  if (name == builtin::kUseMxcsr || name == builtin::kInDefaultModes) return operands[0];
  if (name == builtin::kAbs) {
    const Term* is_negative = terms_.less(operands[0], terms_.constant(0));
    return terms_.wrap(terms_.select(is_negative, terms_.scale(operands[0], -1), operands[0]),
                       element);
  }
  if (name == "ctz" || name == "clz") {
    return count_zeros(terms_, operands[0], expr.operands[0]->type->bits(), name == "clz");
  }
  if (name == "popcount") {
    return terms_.bounded(operands, terms_.constant(expr.operands[0]->type->bits()));
  }
  if (name == "fmin" || name == "fmax") {
    return terms_.operation(name == "fmin" ? Operation::Fmin : Operation::Fmax, element, operands);
  }
  if (name == "fma") {
    return terms_.operation(
        Operation::Add, element,
        {operands[2], terms_.function(name, element, {operands[0], operands[1]})});
  }
  return as_type(terms_, terms_.function(name, element, operands), *expr.type);
}

}  // namespace avx2cuda::analysis
