// Arithmetic on terms. Sums of products are kept in one canonical form.
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>

#include "analysis/terms/term.h"

namespace avx2cuda::analysis {
namespace {

constexpr size_t kMaxExpandedProducts = 32;
constexpr size_t kMaxFactors = 8;

std::int64_t wrapping_add(std::uint64_t a, std::uint64_t b) {
  return static_cast<std::int64_t>(a + b);
}
std::int64_t wrapping_multiply(std::uint64_t a, std::uint64_t b) {
  return static_cast<std::int64_t>(a * b);
}

struct Linear {
  std::int64_t constant = 0;
  std::vector<std::pair<const Term*, std::int64_t>> parts{};
};

Linear linear(const Term* term) {
  if (!term->is(TermKind::Sum)) return {0, {{term, 1}}};
  Linear result{term->value, {}};
  for (size_t k = 0; k < term->operands.size(); ++k) {
    result.parts.emplace_back(term->operands[k], term->numbers[k]);
  }
  return result;
}

std::int64_t compute_binary(TermKind kind, std::int64_t a, std::int64_t b) {
  const auto ua = static_cast<std::uint64_t>(a);
  const auto ub = static_cast<std::uint64_t>(b);
  switch (kind) {
    case TermKind::Quotient:
      return b == 0 || b == -1 ? wrapping_multiply(a, b) : a / b;
    case TermKind::Remainder:
      return b == 0 || b == -1 ? 0 : a % b;
    case TermKind::UnsignedQuotient:
      return b == 0 ? 0 : static_cast<std::int64_t>(ua / ub);
    case TermKind::UnsignedRemainder:
      return b == 0 ? 0 : static_cast<std::int64_t>(ua % ub);
    case TermKind::ShiftLeft:
      return a << (b & 63);
    case TermKind::ShiftRight:
      return a >> (b & 63);
    case TermKind::UnsignedShiftRight:
      return static_cast<std::int64_t>(ua >> (b & 63));
    case TermKind::BitAnd:
      return a & b;
    case TermKind::BitOr:
      return a | b;
    case TermKind::BitXor:
      return a ^ b;
    case TermKind::Less:
      return a < b ? 1 : 0;
    case TermKind::UnsignedLess:
      return ua < ub ? 1 : 0;
    case TermKind::Equal:
      return a == b ? 1 : 0;
    default:
      return a > 0 && b > 0 ? ((a - 1) / b) + 1 : 0;
  }
}

// Whether it is a fixed place in a virtual table, or a choice among such.
bool is_in_table(const Term* term) {
  const TermList& parts = term->operands;
  if (term->is(TermKind::Select)) return is_in_table(parts[1]) && is_in_table(parts[2]);
  return term->is(TermKind::Sum) && parts.size() == 1 && term->numbers[0] == 1 &&
         parts[0]->is(TermKind::Argument) && parts[0]->value == 1;
}

TermKind signed_twin(TermKind kind) {
  using enum TermKind;
  static const std::map<TermKind, TermKind> kTwins = {{UnsignedQuotient, Quotient},
                                                      {UnsignedRemainder, Remainder},
                                                      {UnsignedShiftRight, ShiftRight},
                                                      {UnsignedLess, Less}};
  return kTwins.contains(kind) ? kTwins.at(kind) : kind;
}

}  // namespace

std::int64_t compute(const Term& operation, const std::vector<std::int64_t>& operands) {
  std::int64_t total = operation.is(TermKind::Sum) ? operation.value : 1;
  switch (operation.kind) {
    case TermKind::Sum:
      for (size_t k = 0; k < operands.size(); ++k) {
        total = wrapping_add(total, wrapping_multiply(operands[k], operation.numbers[k]));
      }
      return total;
    case TermKind::Product:
      for (const std::int64_t factor : operands) total = wrapping_multiply(total, factor);
      return total;
    case TermKind::Select:
      return operands[0] != 0 ? operands[1] : operands[2];
    case TermKind::Wrap: {
      const unsigned bits = operation.element.bytes * 8U;
      return operation.element.is_signed
                 ? llvm::SignExtend64(operands[0], bits)
                 : operands[0] & static_cast<std::int64_t>(llvm::maxUIntN(bits));
    }
    case TermKind::Lookup:
      return static_cast<size_t>(operands[0]) < operation.numbers.size()
                 ? operation.numbers[operands[0]]
                 : 0;
    default:
      return compute_binary(operation.kind, operands[0], operands[1]);
  }
}

const Term* Terms::sum(std::int64_t constant_part, const std::map<unsigned, std::int64_t>& parts) {
  Term term{.value = constant_part};
  for (const auto& [id, coefficient] : parts) {
    if (coefficient == 0) continue;
    term.operands.push_back(&terms_[id]);
    term.numbers.push_back(coefficient);
  }
  const bool is_lone = constant_part == 0 && term.numbers.size() == 1 && term.numbers[0] == 1;
  return is_lone ? term.operands[0] : intern(term);
}

const Term* Terms::add(const Term* a, const Term* b) {
  std::int64_t constant_part = 0;
  std::map<unsigned, std::int64_t> parts;
  for (const Linear& side : {linear(a), linear(b)}) {
    constant_part = wrapping_add(constant_part, side.constant);
    for (const auto& [atom, coefficient] : side.parts) {
      parts[atom->id] = wrapping_add(parts[atom->id], coefficient);
    }
  }
  return sum(constant_part, parts);
}

const Term* Terms::scale(const Term* a, std::int64_t factor) {
  const Linear form = linear(a);
  std::map<unsigned, std::int64_t> parts;
  for (const auto& [atom, coefficient] : form.parts) {
    parts[atom->id] = wrapping_multiply(coefficient, factor);
  }
  return sum(wrapping_multiply(form.constant, factor), parts);
}

const Term* Terms::divide_exactly(const Term* a, std::int64_t divisor) {
  const Linear form = linear(a);
  if (divisor <= 0 || form.constant % divisor != 0) return nullptr;
  std::map<unsigned, std::int64_t> parts;
  for (const auto& [atom, coefficient] : form.parts) {
    if (coefficient % divisor != 0) return nullptr;
    parts[atom->id] = coefficient / divisor;
  }
  return sum(form.constant / divisor, parts);
}

const Term* Terms::share_of(const Term& whole, const std::function<bool(const Term*)>& is_chosen) {
  const Term* total = constant(0);
  for (const auto& [operand, factor] : llvm::zip(whole.operands, whole.numbers)) {
    if (is_chosen(operand)) total = add(total, scale(operand, factor));
  }
  return total;
}

const Term* Terms::product(const Term* a, const Term* b) {
  TermList factors;
  for (const Term* side : {a, b}) {
    if (side->is(TermKind::Product) && side->operands.size() < kMaxFactors) {
      factors.insert(factors.end(), side->operands.begin(), side->operands.end());
    } else {
      factors.push_back(side);
    }
  }
  std::ranges::sort(factors, {}, &Term::id);
  return intern({.kind = TermKind::Product, .operands = factors});
}

const Term* Terms::multiply(const Term* a, const Term* b) {
  if (a->is_constant()) return scale(b, a->value);
  if (b->is_constant()) return scale(a, b->value);
  const Linear left = linear(a);
  const Linear right = linear(b);
  if (a->is_data || b->is_data || left.parts.size() * right.parts.size() > kMaxExpandedProducts) {
    return product(a, b);
  }
  const Term* total = scale(b, left.constant);
  for (const auto& [x, x_times] : left.parts) {
    total = add(total, scale(x, wrapping_multiply(x_times, right.constant)));
    for (const auto& [y, y_times] : right.parts) {
      total = add(total, scale(product(x, y), wrapping_multiply(x_times, y_times)));
    }
  }
  return total;
}

// Null if there is nothing simpler.
const Term* Terms::simplify(TermKind kind, const Term* a, const Term* b) {
  const bool flags = a->is_flag() && b->is_flag();
  switch (kind) {
    case TermKind::ShiftLeft:
      return b->is_constant() ? scale(a, compute_binary(kind, 1, b->value)) : nullptr;
    case TermKind::Quotient:
    case TermKind::UnsignedQuotient:
      return b->equals(1) ? a : nullptr;
    case TermKind::ShiftRight:
    case TermKind::UnsignedShiftRight:
    case TermKind::BitXor:
      return b->equals(0) ? a : nullptr;
    case TermKind::BitAnd:
      if (a == b || b->equals(-1) || (flags && b->equals(1))) return a;
      return b->equals(0) || (flags && a == negation(b)) ? constant(0) : nullptr;
    case TermKind::BitOr:
      if (a == b || b->equals(0)) return a;
      return flags && (b->equals(1) || a == negation(b)) ? constant(1) : nullptr;
    case TermKind::Less:
      if (a->range.high < b->range.low) return constant(1);
      return a == b || a->range.low >= b->range.high ? constant(0) : nullptr;
    case TermKind::Equal:
      if (a->is_flag() && b->equals(0)) return negation(a);
      if (a->range.high < b->range.low || b->range.high < a->range.low) return constant(0);
      if (const Term* gap = subtract(a, b); gap->is_constant()) {
        return constant(gap->value == 0 ? 1 : 0);
      }
      if (!is_in_table(a) || !is_in_table(b)) return nullptr;
      for (const auto& [choice, other] : {std::pair(a, b), {b, a}}) {
        const TermList& parts = choice->operands;
        if (choice->is(TermKind::Select))
          return select(parts[0], equal(parts[1], other), equal(parts[2], other));
      }
      return constant(0);
    case TermKind::Steps:
      return b->equals(1) && a->range.low >= 0 ? a : nullptr;
    default:
      return nullptr;
  }
}

const Term* Terms::binary(TermKind kind, const Term* a, const Term* b) {
  if (a->is_constant() && b->is_constant()) {
    return constant(compute_binary(kind, a->value, b->value));
  }
  if (a->range.low >= 0 && b->range.low >= 0) kind = signed_twin(kind);
  const bool commutes =
      (kind >= TermKind::BitAnd && kind <= TermKind::BitXor) || kind == TermKind::Equal;
  if (commutes && !b->is_constant() && (a->is_constant() || a->id > b->id)) std::swap(a, b);
  const Term* simpler = simplify(kind, a, b);
  return simpler != nullptr ? simpler : intern({.kind = kind, .operands = {a, b}});
}

const Term* Terms::select(const Term* condition, const Term* a, const Term* b) {
  if (condition->is_constant()) return condition->value != 0 ? a : b;
  if (a == b) return a;
  if (a->is(TermKind::Pointer) || b->is(TermKind::Pointer)) {
    a = as_pointer(a);
    b = as_pointer(b);
    if (a->operands[0] == b->operands[0]) {
      return pointer(a->operands[0], select(condition, a->operands[1], b->operands[1]));
    }
    return pointer(intern({.kind = TermKind::Select, .operands = {condition, a, b}}), constant(0));
  }
  if (a->equals(1) && b->equals(0)) return condition;
  if (a->equals(0) && b->equals(1)) return negation(condition);
  // With the common part outside, `if (flag) p += 8;` still steps by an invariant.
  if (condition->is_known() && !a->is_data && !b->is_data && !a->carried.empty()) {
    const Term* gap = subtract(a, b);
    if (gap->carried.empty()) return add(b, select(condition, gap, constant(0)));
  }
  return intern({.kind = TermKind::Select, .operands = {condition, a, b}});
}

const Term* Terms::unwrap(const Term* a, unsigned bytes) {
  return rewrite(a, [&](const Term* part) -> const Term* {
    if (part->is(TermKind::Wrap) && part->element.bytes >= bytes) {
      return unwrap(part->operands[0], bytes);
    }
    return part->is(TermKind::Sum) || part->is(TermKind::Product) ? nullptr : part;
  });
}

const Term* Terms::wrap(const Term* a, Element element) {
  const Range range = Range::of(element);
  if (a->range.within(range)) return a;
  a = unwrap(a, element.bytes);
  if (a->range.within(range)) return a;
  const Term term{.kind = TermKind::Wrap, .operands = {a}, .element = element};
  return a->is_constant() ? constant(compute(term, {a->value})) : intern(term);
}

const Term* Terms::wrap_undefined(const Term* a, Element element) {
  if (a->is_constant() || a->range.within(Range::of(element))) return wrap(a, element);
  a = without_overflow(a);
  if (a->is_constant() || a->range.within(Range::of(element))) return wrap(a, element);
  return intern({.kind = TermKind::Wrap, .value = 1, .operands = {a}, .element = element});
}

const Term* Terms::without_overflow(const Term* a) {
  return rewrite(a, [&](const Term* part) -> const Term* {
    if (part->is(TermKind::Wrap) && part->value == 1) return without_overflow(part->operands[0]);
    return part->is(TermKind::Sum) || part->is(TermKind::Product) ? nullptr : part;
  });
}

const Term* Terms::lookup(std::vector<std::int64_t> table, const Term* index) {
  const Term term{.kind = TermKind::Lookup, .operands = {index}, .numbers = std::move(table)};
  return index->is_constant() ? constant(compute(term, {index->value})) : intern(term);
}

const Term* Terms::truth(const Term* a) {
  return a->is_flag() ? a : negation(equal(a, constant(0)));
}

const Term* Terms::all(const TermList& flags) {
  const Term* result = constant(1);
  for (const Term* flag : flags) result = both(result, flag);
  return result;
}

const Term* Terms::pointer(const Term* base, const Term* offset) {
  return intern({.kind = TermKind::Pointer, .operands = {base, offset}});
}

const Term* Terms::as_pointer(const Term* value) {
  if (value->is(TermKind::Pointer)) return value;
  if (value->is_constant()) return pointer(constant(0), value);
  const bool is_arithmetic = value->is(TermKind::Sum) || value->is(TermKind::BitAnd) ||
                             value->is(TermKind::BitOr) || value->is(TermKind::Address);
  if (is_arithmetic && value->bases.size() == 1) {
    const Term* base = value->bases[0];
    return pointer(base, subtract(value, address(pointer(base, constant(0)))));
  }
  if (value->is(TermKind::Opaque) || value->is(TermKind::Carried) || value->is_pointer_like() ||
      value->is(TermKind::Object) || value->is(TermKind::Foreign)) {
    return pointer(value, constant(0));
  }
  return pointer(opaque({value}), constant(0));
}

const Term* Terms::advance(const Term* pointer_value, const Term* bytes) {
  const Term* start = as_pointer(pointer_value);
  return pointer(start->operands[0], add(start->operands[1], bytes));
}

const Term* Terms::address(const Term* pointer_value) {
  const Term* whole = as_pointer(pointer_value);
  const Term* base = whole->operands[0];
  if (base->is_constant()) return whole->operands[1];
  return add(intern({.kind = TermKind::Address, .operands = {base}}), whole->operands[1]);
}

const Term* Terms::bundle(const TermList& parts, const std::vector<std::int64_t>& sizes) {
  if (parts.size() == 1) return parts[0];
  if (std::ranges::all_of(parts, [](const Term* part) { return part->equals(0); })) {
    return constant(0);
  }
  Term flat{.kind = TermKind::Bundle};
  for (const auto& [part, size] : llvm::zip(parts, sizes)) {
    const bool is_nested = part->is(TermKind::Bundle);
    llvm::append_range(flat.operands, is_nested ? part->operands : TermList{part});
    llvm::append_range(flat.numbers, is_nested ? part->numbers : std::vector{size});
  }
  return intern(flat);
}

const Term* Terms::slice(const Term* whole, std::int64_t whole_size, std::int64_t offset,
                         std::int64_t size) {
  if (size == whole_size || whole->equals(0)) return whole;
  if (whole->is_constant()) return constant(whole->value >> (8 * offset));
  if (!whole->is(TermKind::Bundle)) {
    return function("slice", {}, {whole, constant(offset)}, size);
  }
  TermList parts;
  std::vector<std::int64_t> sizes;
  std::int64_t start = 0;
  for (size_t k = 0; k < whole->operands.size(); start += whole->numbers[k++]) {
    const std::int64_t from = std::max(start, offset);
    const std::int64_t to = std::min(start + whole->numbers[k], offset + size);
    if (from >= to) continue;
    parts.push_back(slice(whole->operands[k], whole->numbers[k], from - start, to - from));
    sizes.push_back(to - from);
  }
  return bundle(parts, sizes);
}

}  // namespace avx2cuda::analysis
