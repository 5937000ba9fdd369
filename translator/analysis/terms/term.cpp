// The pool of terms, and what is derived for each.
#include "analysis/terms/term.h"

#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <bit>
#include <iterator>
#include <set>

#include "ir/tree.h"

namespace avx2cuda::analysis {
namespace {

// Taller terms become opaque, which bounds every recursion over them.
constexpr unsigned kMaxHeight = 400;
constexpr Range kNonNegative{.low = 0};

bool by_id(const Term* a, const Term* b) { return a->id < b->id; }

bool is_same(const Term& a, const Term& b) {
  return a.kind == b.kind && a.operation == b.operation && a.value == b.value &&
         a.operands == b.operands && a.numbers == b.numbers && a.text == b.text &&
         a.element == b.element && a.object == b.object;
}

std::uint64_t hash_of(const Term& term) {
  std::uint64_t hash = std::hash<std::string>()(term.text) + std::hash<const void*>()(term.object);
  const auto mix = [&](std::uint64_t part) {
    hash = (std::rotl(hash, 5) ^ part) * 0x9e3779b97f4a7c15;
  };
  mix(static_cast<std::uint64_t>(term.kind));
  mix(term.value);
  for (const Term* operand : term.operands) mix(operand->id);
  for (const std::int64_t number : term.numbers) mix(number);
  return hash;
}

Range sum_range(const Term& term) {
  Range total{term.value, term.value};
  for (size_t k = 0; k < term.operands.size(); ++k) {
    Range part;
    if (llvm::MulOverflow(term.operands[k]->range.low, term.numbers[k], part.low) != 0 ||
        llvm::MulOverflow(term.operands[k]->range.high, term.numbers[k], part.high) != 0) {
      return {};
    }
    if (part.low > part.high) std::swap(part.low, part.high);
    if (llvm::AddOverflow(total.low, part.low, total.low) != 0 ||
        llvm::AddOverflow(total.high, part.high, total.high) != 0) {
      return {};
    }
  }
  return total;
}

// Bitwise operations keep a sign that both operands extend from one width.
Range signed_bits_range(Range a, Range b) {
  const Range words = Range::of({.bytes = 4, .is_signed = true});
  return a.within(words) && b.within(words) ? words : Range{};
}

Range binary_range(const Term& term) {
  const Range a = term.operands[0]->range;
  const Range b = term.operands[1]->range;
  const bool fixed = b.low == b.high && b.low > 0;
  switch (term.kind) {
    case TermKind::Quotient:
    case TermKind::ShiftRight:
      if (fixed) return {compute(term, {a.low, b.low}), compute(term, {a.high, b.low})};
      return a.low >= 0 && b.low >= 0 ? Range{0, a.high} : Range{};
    case TermKind::UnsignedQuotient:
    case TermKind::UnsignedShiftRight:
      return fixed ? Range{0, compute(term, {-1, b.low})} : Range{};
    case TermKind::Remainder:
      return b.low >= 0 ? Range{a.low >= 0 ? 0 : -b.high, b.high} : Range{};
    case TermKind::UnsignedRemainder:
      return b.low >= 0 ? Range{0, b.high} : Range{};
    case TermKind::BitAnd:
      if (a.low < 0 && b.low < 0) return signed_bits_range(a, b);
      return {0, std::min(a.low < 0 ? b.high : a.high, b.low < 0 ? a.high : b.high)};
    case TermKind::BitOr:
    case TermKind::BitXor:
      if (a.low < 0 || b.low < 0) return signed_bits_range(a, b);
      return {0, static_cast<std::int64_t>(llvm::NextPowerOf2(std::max(a.high, b.high)) - 1)};
    case TermKind::Steps:
      return {0, std::max<std::int64_t>(a.high, 0)};
    default:
      return {0, 1};
  }
}

Range range_of(const Term& term) {
  switch (term.kind) {
    case TermKind::Sum:
      return sum_range(term);
    case TermKind::Counter:
      return kNonNegative;
    case TermKind::Address:
      // A variable is never at null, which each cast to a derived class asks. Nor is a block: if
      // an allocation fails, the whole function runs in order.
      return term.operands[0]->is(TermKind::Object) || term.operands[0]->is_made_root()
                 ? Range{1, std::int64_t{1} << 62}
                 : Range{};
    case TermKind::Product:
    case TermKind::ShiftLeft:
      return {};
    case TermKind::Select:
      return {std::min(term.operands[1]->range.low, term.operands[2]->range.low),
              std::max(term.operands[1]->range.high, term.operands[2]->range.high)};
    case TermKind::Lookup:
      return {std::min<std::int64_t>(std::ranges::min(term.numbers), 0),
              std::max<std::int64_t>(std::ranges::max(term.numbers), 0)};
    case TermKind::Opaque:
      return term.highest != nullptr ? Range{0, term.highest->range.high} : Range::of(term.element);
    case TermKind::Operation:
      return term.is(Operation::Test) ? Range{0, 1} : Range{};
    default:
      if (term.kind >= TermKind::Quotient && term.kind <= TermKind::Steps) {
        return binary_range(term);
      }
      return Range::of(term.element);
  }
}

// A difference of addresses, or a few of an address's low bits, says nothing of where memory lies.
TermList bases_of(const Term& term) {
  constexpr Range kAlignmentBits{-256, 256};
  if (term.is(TermKind::Root) || term.is(TermKind::Object) || term.is(TermKind::Foreign)) {
    return {&term};
  }
  if (term.is(TermKind::Pointer)) return term.operands[0]->bases;
  const bool is_odd_remainder =
      (term.is(TermKind::Remainder) || term.is(TermKind::UnsignedRemainder)) &&
      !(term.operands[1]->is_constant() && llvm::isPowerOf2_64(term.operands[1]->value));
  if (term.is(TermKind::Peek) || (term.range.within(kAlignmentBits) && !is_odd_remainder)) {
    return {};
  }
  std::uint64_t addresses = 0;
  if (term.is(TermKind::Sum)) {
    for (size_t k = 0; k < term.operands.size(); ++k) {
      if (term.operands[k]->is(TermKind::Address)) addresses += term.numbers[k];
    }
  }
  TermList bases;
  for (const Term* operand : term.operands) {
    const bool cancels = term.is(TermKind::Sum) && addresses == 0 && operand->is(TermKind::Address);
    if (!cancels) unite(bases, operand->bases);
  }
  return bases;
}

void derive(Term& term) {
  term.range = range_of(term);
  term.is_data = term.is(TermKind::Opaque) || term.is(TermKind::Object) ||
                 term.is(TermKind::Foreign) || term.is(TermKind::Operation) ||
                 term.is(TermKind::Bundle);
  term.has_host_variable = term.is(TermKind::HostVariable);
  term.has_inspected_load = term.is_inspected_load();
  if (term.is(TermKind::Counter)) term.counters = std::uint64_t{1} << term.value;
  if (term.highest != nullptr) term.counters = term.highest->counters;
  if (term.is(TermKind::Carried)) term.carried = {&term};
  for (const Term* operand : term.operands) {
    term.height = std::max(term.height, operand->height + 1);
    term.is_data |= operand->is_data;
    term.has_host_variable |= operand->has_host_variable;
    term.has_inspected_load |= operand->has_inspected_load;
    term.counters |= operand->counters;
    unite(term.carried, operand->carried);
  }
}

}  // namespace

Element Element::of(const ir::Type& type) {
  if (type.is(ir::TypeKind::Vector)) return of(*type.element);
  if (!type.is_integral() && !type.is(ir::TypeKind::Float)) return {};
  const bool is_float = type.is(ir::TypeKind::Float);
  return {static_cast<std::uint8_t>(type.size), is_float, type.is_signed && !is_float};
}

Range Range::of(Element element) {
  if (element.bytes == 0 || element.bytes >= 8 || element.is_float) return {};
  const unsigned bits = element.bytes * 8U;
  if (element.is_signed) return {llvm::minIntN(bits), llvm::maxIntN(bits)};
  return {0, static_cast<std::int64_t>(llvm::maxUIntN(bits))};
}

bool Term::depends_on(const Term* carried_term) const {
  return std::ranges::binary_search(carried, carried_term, by_id);
}

bool Term::is_carried_at(unsigned depth) const {
  return std::ranges::any_of(carried, [&](const Term* leaf) { return leaf->value == depth; });
}

void unite(TermList& sorted, const TermList& more) {
  if (more.empty()) return;
  TermList united;
  std::ranges::set_union(sorted, more, std::back_inserter(united), by_id);
  sorted = std::move(united);
}

void for_each_term(const TermList& roots, const std::function<void(const Term*)>& visit) {
  std::set<const Term*> seen;
  for (TermList pending(roots.rbegin(), roots.rend()); !pending.empty();) {
    const Term* term = pending.back();
    pending.pop_back();
    if (term == nullptr || !seen.insert(term).second) continue;
    visit(term);
    pending.insert(pending.end(), term->operands.rbegin(), term->operands.rend());
  }
}

const Term* Terms::fresh(Term term) {
  term.id = static_cast<unsigned>(terms_.size());
  Term& stored = terms_.emplace_back(std::move(term));
  derive(stored);
  return &stored;
}

const Term* Terms::intern(Term term) {
  for (const Term* operand : term.operands) {
    if (operand->height >= kMaxHeight) return opaque(term.operands);
  }
  const std::uint64_t hash = hash_of(term);
  for (auto [known, end] = index_.equal_range(hash); known != end; ++known) {
    if (is_same(*known->second, term)) return known->second;
  }
  const Term* made = fresh(std::move(term));
  terms_.back().bases = bases_of(*made);
  return index_.emplace(hash, made)->second;
}

const Term* Terms::constant(std::int64_t value) { return intern({.value = value}); }

const Term* Terms::counter(unsigned depth) {
  return intern({.kind = TermKind::Counter, .value = depth});
}

const Term* Terms::argument(const std::string& name, Element element) {
  const Term* term = intern({.kind = TermKind::Argument, .text = name, .element = element});
  return element.is_float ? operation(Operation::Argument, element, {term}) : term;
}

const Term* Terms::table(const std::string& name) {
  return intern({.kind = TermKind::Argument, .value = 1, .text = name, .element = {.bytes = 8}});
}

const Term* Terms::callers_mode(bool is_x87) {
  return intern({.kind = TermKind::CallersMode, .value = is_x87 ? 1 : 0, .element = {.bytes = 4}});
}

const Term* Terms::peek(const Term* pointer, const ir::Type& type, const Term* fence) {
  Term term{.kind = TermKind::Peek, .operands = {pointer}, .text = spelling_of(pointer)};
  if (fence != nullptr) term.operands.push_back(fence);
  if (type.is(ir::TypeKind::Pointer)) return as_root(term, type);
  term.element = Element::of(type);
  return intern(term);
}

const Term* Terms::root(const std::string& text, const ir::Type& pointer) {
  return as_root({.text = text}, pointer);
}

const Term* Terms::made_root(const std::string& text, const Term* address,
                             const ir::Type& pointer) {
  const Term* place = intern({.kind = TermKind::Pointer, .operands = {constant(0), address}});
  return as_root({.operands = {place}, .text = text}, pointer);
}

// Pointers to vectors are cast from buffers of any alignment.
const Term* Terms::as_root(Term term, const ir::Type& pointer) {
  const ir::Type& target = *pointer.element;
  const bool is_integer_vector = target.is(ir::TypeKind::Vector) && target.element->is_integral();
  term.kind = TermKind::Root;
  term.value = is_integer_vector ? 1 : static_cast<std::int64_t>(target.alignment);
  return pointees_.emplace(intern(term), &target).first->first;
}

const Term* Terms::inspected(const Term* peek_or_root) {
  const Term& like = *peek_or_root;
  if (like.is_data) return &like;
  const Term* term =
      intern({like.kind, like.operation, like.value, like.operands, {1}, like.text, like.element});
  if (pointees_.contains(&like)) pointees_.emplace(term, pointees_.at(&like));
  return term;
}

const Term* Terms::object(const ir::Variable& variable) {
  return intern({.kind = TermKind::Object, .object = &variable});
}

const Term* Terms::foreign() { return intern({.kind = TermKind::Foreign}); }

const Term* Terms::host_variable(const ir::Variable& variable, std::int64_t offset, Element element,
                                 const TermList& bases, std::optional<std::int64_t> early) {
  return fresh({.kind = TermKind::HostVariable,
                .value = offset,
                .numbers = early ? std::vector{*early} : std::vector<std::int64_t>{},
                .text = variable.name,
                .element = element,
                .bases = bases});
}

const Term* Terms::carried(unsigned depth, Element element, const TermList& bases) {
  return fresh({.kind = TermKind::Carried, .value = depth, .element = element, .bases = bases});
}

const Term* Terms::opaque(const TermList& inputs, Element element) {
  TermList bases;
  for (const Term* input : inputs) unite(bases, input->bases);
  return opaque(inputs, element, bases);
}

const Term* Terms::opaque(const TermList& inputs, Element element, const TermList& bases) {
  Term term{.kind = TermKind::Opaque, .element = element, .bases = bases};
  for (const Term* input : inputs) unite(term.operands, input->carried);
  return fresh(term);
}

const Term* Terms::bounded(const TermList& inputs, const Term* highest) {
  Term term{.kind = TermKind::Opaque, .highest = highest};
  for (const Term* input : inputs) unite(term.operands, input->carried);
  return fresh(term);
}

const Term* Terms::operation(Operation operation, Element element, const TermList& operands,
                             std::int64_t detail) {
  return intern({TermKind::Operation, operation, detail, operands, {}, {}, element});
}

const Term* Terms::function(const std::string& name, Element element, const TermList& operands,
                            std::int64_t detail) {
  return intern({TermKind::Operation, Operation::Function, detail, operands, {}, name, element});
}

const Term* Terms::host_float(const Term& model, const TermList& operands) {
  return intern(
      {TermKind::HostFloat, model.operation, model.value, operands, {}, model.text, model.element});
}

const Term* Terms::rebuild(const Term& term, const TermList& operands) {
  if (operands == term.operands) return &term;
  switch (term.kind) {
    case TermKind::Sum: {
      const Term* total = constant(term.value);
      for (size_t k = 0; k < operands.size(); ++k) {
        total = add(total, scale(operands[k], term.numbers[k]));
      }
      return total;
    }
    case TermKind::Product: {
      const Term* total = constant(1);
      for (const Term* factor : operands) total = multiply(total, factor);
      return total;
    }
    case TermKind::Opaque:
      return opaque(operands, term.element, term.bases);
    case TermKind::Select:
      return select(operands[0], operands[1], operands[2]);
    case TermKind::Wrap:
      return term.value == 1 ? wrap_undefined(operands[0], term.element)
                             : wrap(operands[0], term.element);
    case TermKind::Lookup:
      return lookup(term.numbers, operands[0]);
    case TermKind::Pointer:
      return advance(operands[0], operands[1]);
    case TermKind::Address:
      return address(operands[0]);
    case TermKind::Bundle:
      return bundle(operands, term.numbers);
    case TermKind::Operation:
    case TermKind::HostFloat:
      return intern({term.kind, term.operation, term.value, operands, {}, term.text, term.element});
    case TermKind::Peek:
    case TermKind::Root:
      if (!term.is_inspected_load()) return &term;
      return intern(
          {term.kind, term.operation, term.value, operands, {1}, term.text, term.element});
    default:
      return binary(term.kind, operands[0], operands[1]);
  }
}

const Term* Terms::rewrite(const Term* term,
                           const std::function<const Term*(const Term*)>& replacement) {
  std::map<const Term*, const Term*> done;
  const std::function<const Term*(const Term*)> visit = [&](const Term* current) {
    const Term*& result = done[current];
    if (result == nullptr) result = replacement(current);
    if (result == nullptr) {
      TermList operands;
      for (const Term* operand : current->operands) operands.push_back(visit(operand));
      result = rebuild(*current, operands);
    }
    return result;
  };
  return visit(term);
}

const Term* Terms::at_iteration(const Term* term, unsigned depth, const Term* iteration) {
  return rewrite(term, [&](const Term* part) -> const Term* {
    if (!part->counts_at(depth)) return part;
    return part->is(TermKind::Counter) ? iteration : nullptr;
  });
}

}  // namespace avx2cuda::analysis
