#include <llvm/ADT/STLExtras.h>

#include <bit>

#include "analysis/executor/executor.h"
#include "analysis/terms/values.h"

namespace avx2cuda::analysis {
namespace {

using ir::ExprKind;
using ir::Op;
using ir::TypeKind;

std::int64_t pointee_bytes(const ir::Type& pointer) {
  return pointer.element->is(TypeKind::Void) ? 1 : size_of(*pointer.element);
}

// A staged copy has the caller's address modulo this.
constexpr std::int64_t kAlignment = 256;

// Whether the operator gives a result that is still an address, or that its low bits alone decide.
bool keeps_low_address_bits(Op op, const Term* a, const Term* b) {
  if (a->bases.empty() && b->bases.empty()) return true;
  const Term* other = a->bases.empty() ? a : b;
  if (op == Op::And) return other->range.within({-kAlignment, kAlignment - 1});
  if (op == Op::Rem) return b->is_constant() && b->value > 0 && kAlignment % b->value == 0;
  return op == Op::Add || op == Op::Sub || op == Op::Or || op == Op::Xor || is_comparison(op);
}

// The right operand of a scalar operation, if it is a literal below `limit`; else 0.
std::uint64_t literal_below(const ir::Expr& expr, std::uint64_t limit) {
  if (expr.kind != ExprKind::Binary || !expr.type->is(TypeKind::Integer)) return 0;
  const ir::Expr& right = *expr.operands[1];
  return right.kind == ExprKind::Integer && right.bits < limit ? right.bits : 0;
}

// The same as a power of two that is the divisor of an unsigned `op`.
std::uint64_t binary_divisor(const ir::Expr& expr, Op op) {
  const std::uint64_t divisor = literal_below(expr, kAlignment);
  return expr.op == op && !expr.type->is_signed && std::has_single_bit(divisor) ? divisor : 0;
}

}  // namespace

const Term* Executor::evaluate(const ir::Expr& expr) {
  if (!state.is_reachable) return as_type(terms_, terms_.constant(0), *expr.type);
  spend(expr.location);
  if (expr.type->is(TypeKind::Vector)) {
    effects_.workload.widest_vector = std::max(effects_.workload.widest_vector, expr.type->bits());
  }
  if (expr.is_place()) return place(expr).pointer;
  switch (expr.kind) {
    case ExprKind::Integer:
    case ExprKind::Float:
    case ExprKind::Zero:
      return as_type(terms_, terms_.constant(static_cast<std::int64_t>(expr.bits)), *expr.type);
    case ExprKind::Packed:
      return terms_.opaque({});
    case ExprKind::Load:
      return load(place(*expr.operands[0]));
    case ExprKind::AddressOf:
    case ExprKind::Decay:
      return place(*expr.operands[0]).pointer;
    case ExprKind::LogicalAnd:
    case ExprKind::LogicalOr:
      return choose(expr);
    case ExprKind::Conditional:
      if (expr.operands[0]->type->is(TypeKind::Vector)) break;
      return choose(expr);
    case ExprKind::Assign: {
      const Term* value = evaluate(*expr.operands[1]);
      const Place target = place(*expr.operands[0]);
      store(target, value);
      return target.is_bit_field() ? load(target) : value;
    }
    case ExprKind::Update:
      return update(expr);
    case ExprKind::Binary:
      if (const Term* bits = bits_of_quotient(expr)) return bits;
      break;
    case ExprKind::Statements:
      run(*expr.body);
      return expr.operands.empty() ? terms_.constant(0) : evaluate(*expr.operands[0]);
    default:
      break;
  }
  TermList operands;
  for (const ir::Expr* operand : expr.operands) operands.push_back(evaluate(*operand));
  return combine(expr, operands);
}

const Term* Executor::combine(const ir::Expr& expr, const TermList& operands) {
  const ir::Type& type = *expr.type;
  switch (expr.kind) {
    case ExprKind::Aggregate:
      return aggregate(expr, operands);
    case ExprKind::Extract:
      return extract(expr, operands);
    case ExprKind::Unary:
      return unary(expr, operands[0]);
    case ExprKind::Binary:
      return binary(expr.op, *expr.operands[0]->type, operands[0], operands[1]);
    case ExprKind::PointerAdd:
      return displace(operands[0], type, expr.op, operands[1]);
    case ExprKind::PointerDiff: {
      relate(operands[0], operands[1], nullptr);
      const Term* bytes = terms_.subtract(terms_.address(operands[0]), terms_.address(operands[1]));
      const std::int64_t size = pointee_bytes(*expr.operands[0]->type);
      const Term* exact = terms_.divide_exactly(bytes, size);
      return exact != nullptr ? exact
                              : terms_.binary(TermKind::Quotient, bytes, terms_.constant(size));
    }
    case ExprKind::Conditional: {
      const Element mask = Element::of(*expr.operands[0]->type);
      const Term* holds =
          operands[0]->is(Operation::Compare) && operands[0]->element.bytes == mask.bytes
              ? operands[0]
              : binary(Op::NotEqual, *expr.operands[0]->type, operands[0], terms_.constant(0));
      return terms_.operation(Operation::Blend, mask, {holds, operands[1], operands[2]});
    }
    case ExprKind::Comma:
      return operands[1];
    case ExprKind::Convert:
      return convert(operands[0], *expr.operands[0]->type, type);
    case ExprKind::BitCast:
      return as_type(terms_, operands[0], type);
    case ExprKind::Splat:
      return vector_of(terms_, TermList(type.count, operands[0]), Element::of(type));
    case ExprKind::Call:
      return call(expr, operands);
    case ExprKind::Intrinsic:
      return intrinsic(expr, operands);
    case ExprKind::Builtin:
      return builtin(expr, operands);
    default:
      return terms_.function("shuffle", Element::of(type), operands);
  }
}

// `address / 4 & 7` needs only an address's low bits, but its first step needs them all. So the
// mask goes first. Null for any other expression.
const Term* Executor::bits_of_quotient(const ir::Expr& expr) {
  const std::uint64_t modulus = binary_divisor(expr, Op::Rem);
  const std::uint64_t mask = expr.op == Op::And ? literal_below(expr, kAlignment / 2)
                                                : std::max<std::uint64_t>(modulus, 1) - 1;
  const ir::Expr* quotient = expr.operands[0];
  while (quotient->kind == ExprKind::Convert && quotient->type->is(TypeKind::Integer)) {
    quotient = quotient->operands[0];
  }
  const std::uint64_t divisor = quotient->op == Op::Shr ? 1U << literal_below(*quotient, 8)
                                                        : binary_divisor(*quotient, Op::Div);
  if (mask == 0 || divisor < 2 || mask * divisor >= kAlignment || quotient->type->size != 8) {
    return nullptr;
  }
  const auto apply = [&](Op op, const Term* value, std::uint64_t number) {
    return binary(op, *quotient->type, value, terms_.constant(static_cast<std::int64_t>(number)));
  };
  return apply(Op::Div, apply(Op::And, evaluate(*quotient->operands[0]), mask * divisor), divisor);
}

const Term* Executor::choose(const ir::Expr& expr) {
  const Term* condition = evaluate(*expr.operands[0]);
  const Term* a = terms_.constant(1);
  const Term* b = terms_.constant(0);
  const bool is_or = expr.kind == ExprKind::LogicalOr;
  const bool is_and = expr.kind == ExprKind::LogicalAnd;
  fork(
      condition,
      [&] {
        if (!is_or) a = evaluate(*expr.operands[1]);
      },
      [&] {
        if (!is_and) b = evaluate(*expr.operands.back());
      });
  if (is_and) return terms_.both(condition, a);
  return is_or ? terms_.either(condition, b) : terms_.select(condition, a, b);
}

const Term* Executor::update(const ir::Expr& expr) {
  const Term* operand = evaluate(*expr.operands[1]);
  const Place target = place(*expr.operands[0]);
  const ir::Type& type = *target.expr->type;
  const Term* old_value = load(target);
  const Term* value = nullptr;
  if (type.is(TypeKind::Pointer)) {
    value = displace(old_value, type, expr.op, operand);
  } else {
    const ir::Type& wide = *expr.operation_type;
    value = convert(binary(expr.op, wide, convert(old_value, type, wide), operand), wide, type);
  }
  store(target, value);
  if (expr.gives_old_value) return old_value;
  return target.is_bit_field() ? load(target) : value;
}

const Term* Executor::aggregate(const ir::Expr& expr, const TermList& operands) {
  const ir::Type& type = *expr.type;
  TermList parts;
  std::vector<std::int64_t> sizes;
  std::int64_t end = 0;
  const auto add = [&](const Term* part, std::int64_t size) {
    if (size <= 0) return;
    parts.push_back(part);
    sizes.push_back(size);
    end += size;
  };
  for (const auto& [index, operand] : llvm::enumerate(operands)) {
    if (!type.is(TypeKind::Record)) {
      add(operand, size_of(*type.element));
      continue;
    }
    const ir::Field& field = type.record->is_union ? *expr.field : type.record->fields[index];
    if (field.bit_width != 0) return terms_.opaque(operands);
    add(terms_.constant(0), static_cast<std::int64_t>(field.offset) - end);
    add(operand, size_of(*field.type));
  }
  add(terms_.constant(0), size_of(type) - end);
  return terms_.bundle(parts, sizes);
}

const Term* Executor::extract(const ir::Expr& expr, const TermList& operands) {
  const std::int64_t whole = size_of(*expr.operands[0]->type);
  const std::int64_t size = size_of(*expr.type);
  std::int64_t offset = -1;
  if (expr.field != nullptr && expr.field->bit_width == 0) {
    offset = static_cast<std::int64_t>(expr.field->offset);
  } else if (expr.field == nullptr && operands[1]->range.within({0, whole}) &&
             operands[1]->is_constant()) {
    offset = operands[1]->value * size;
  }
  const bool is_inside = offset >= 0 && offset + size <= whole;
  return as_type(
      terms_, is_inside ? terms_.slice(operands[0], whole, offset, size) : terms_.opaque(operands),
      *expr.type);
}

const Term* Executor::unary(const ir::Expr& expr, const Term* operand) {
  if (expr.op == Op::Not && expr.type->is(TypeKind::Bool)) return terms_.negation(operand);
  const Element element = Element::of(*expr.type);
  if (!expr.type->is(TypeKind::Integer)) {
    if (expr.op == Op::Negate) return terms_.operation(Operation::Negate, element, {operand});
    return terms_.function("unary", element, {operand}, static_cast<std::int64_t>(expr.op));
  }
  if (expr.op == Op::Negate) return binary(Op::Sub, *expr.type, terms_.constant(0), operand);
  return terms_.wrap(terms_.subtract(terms_.constant(-1), operand), element);
}

const Term* Executor::binary(Op op, const ir::Type& type, const Term* a, const Term* b) {
  ++effects_.workload.operations;
  if (type.is(TypeKind::Pointer)) return compare_pointers(op, a, b);
  effects_.hazards.divides |= (op == Op::Div || op == Op::Rem) && !Element::of(type).is_float &&
                              (type.is(TypeKind::Vector) || b->range.low <= 0);
  if (type.is(TypeKind::Vector)) {
    ++effects_.workload.vector_operations;
    return vector_binary(terms_, op, Element::of(type), size_of(type), a, b);
  }
  if (type.is(TypeKind::Record)) return terms_.opaque({a, b});
  // Addresses that were cast to integers.
  if (!a->bases.empty() && !b->bases.empty() && (op == Op::Sub || is_comparison(op))) {
    relate(a, b, nullptr);
  } else if (is_comparison(op)) {
    for (const Term* side : {a, b}) {
      if (!side->is(TermKind::Address) || !(a->equals(0) || b->equals(0))) reveal(side);
    }
  }
  if (!keeps_low_address_bits(op, a, b)) reveal(terms_.opaque({a, b}));
  const Term* value = scalar_binary(terms_, op, Element::of(type), a, b);
  for (const Term* fact : state.facts) {
    if (value == fact || value == terms_.negation(fact))
      return terms_.constant(value == fact ? 1 : 0);
  }
  return value;
}

const Term* Executor::convert(const Term* value, const ir::Type& from, const ir::Type& to) {
  if (to.is(TypeKind::Void)) return terms_.constant(0);
  if (has_slots && from.is(TypeKind::Pointer) && to.is(TypeKind::Bool)) {
    if (const Term* exists = is_not_null(value)) return exists;
  }
  if (from.is(TypeKind::Integer) && to.is(TypeKind::Bool) && !value->is(TermKind::Address))
    reveal(value);
  if (!to.is(TypeKind::Vector) && !to.is(TypeKind::Record)) {
    return scalar_conversion(terms_, value, from, to);
  }
  const Element source = Element::of(from);
  const Element target = Element::of(to);
  if (source.bytes == target.bytes && source.is_float == target.is_float) return value;
  return terms_.operation(Operation::Convert, target, {value}, source.is_signed ? 1 : 0);
}

const Term* Executor::compare_pointers(Op op, const Term* a, const Term* b) {
  constexpr Element kAddress{.bytes = 8, .is_signed = true};
  a = terms_.as_pointer(a);
  b = terms_.as_pointer(b);
  if (a->operands[0] == b->operands[0]) {
    return scalar_binary(terms_, op, kAddress, a->operands[1], b->operands[1]);
  }
  for (const auto& [pointer, other] : {std::pair(a, b), {b, a}}) {
    const bool tests_null =
        has_slots && terms_.address(other)->equals(0) && (op == Op::Equal || op == Op::NotEqual);
    if (const Term* exists = tests_null ? is_not_null(pointer) : nullptr)
      return op == Op::Equal ? terms_.negation(exists) : exists;
  }
  const Term* same = terms_.equal(terms_.address(a), terms_.address(b));
  const bool is_fixed = same->is_for_host() && !same->has_host_variable;
  relate(a, b, is_fixed && (op == Op::Equal || op == Op::NotEqual) ? same : nullptr);
  return scalar_binary(terms_, op, kAddress, terms_.address(a), terms_.address(b));
}

// Roots that change while the call runs can only be related where they are used.
bool Executor::span(const Term* a, const Term* b) {
  const auto is_followed = [](const Term* pointer) {
    return pointer->is(TermKind::Pointer) && pointer->operands[0]->is_known() &&
           !pointer->bases.empty();
  };
  const auto changes = [](const Term* root) {
    return root->has_host_variable || root->has_inspected_load;
  };
  if (!is_followed(a) || !is_followed(b) ||
      (llvm::none_of(a->bases, changes) && llvm::none_of(b->bases, changes)))
    return false;
  const Term* first = a->operands[0];
  const Term* second = b->operands[0];
  if (!unstable_ && (first->counters | second->counters) != 0) return false;
  if (first != second && state.is_reachable)
    effects_.footprints.push_back(
        {.kind = Footprint::Kind::Span, .guard = state.guard, .base = first, .other_base = second});
  return true;
}

void Executor::relate(const Term* a, const Term* b, const Term* condition) {
  // A later run of the loop knows more of a pointer that it carries.
  if ((discoveries_ > 0 && (!a->carried.empty() || !b->carried.empty())) || span(a, b)) return;
  for (const Term* first : a->bases) {
    for (const Term* second : b->bases) {
      if (first == second || first->is(TermKind::Object) || second->is(TermKind::Object)) continue;
      const bool can_be_tied = !first->is_data && !second->is_data && !first->has_host_variable &&
                               !second->has_host_variable;
      if (!can_be_tied) {
        for (const Term* base : {first, second}) reveal(base);
      } else if (const RelatedRoots pair{first, second, condition};
                 !llvm::is_contained(pointers.related, pair)) {
        pointers.related.push_back(pair);
      }
    }
  }
}

void Executor::reveal(const Term* value) {
  if (is_sketching) return;
  for (const Term* base : value->bases) {
    pointers.reveals_foreign |= base->is(TermKind::Foreign);
    if (!base->is(TermKind::Root)) continue;
    if (base->has_host_variable) throw Unanalysable{{}, "it reveals a loaded pointer's address"};
    unite(pointers.revealed, {base});
  }
}

const Term* Executor::displace(const Term* pointer, const ir::Type& type, Op op,
                               const Term* index) {
  const std::int64_t size = pointee_bytes(type) * (op == Op::Sub ? -1 : 1);
  return terms_.advance(pointer, terms_.scale(terms_.without_overflow(index), size));
}

}  // namespace avx2cuda::analysis
