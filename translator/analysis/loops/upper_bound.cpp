#include "analysis/loops/upper_bound.h"

#include <llvm/ADT/STLExtras.h>

namespace avx2cuda::analysis {
namespace {

// Of a choice, times a positive factor, plus the rest.
const Term* bound_of_choice(Terms& terms, const Term& choice, std::int64_t factor,
                            const Term* rest) {
  const TermList& parts = choice.operands;
  const auto bound_of = [&](const Term* side) {
    return upper_bound_for_host(terms, terms.add(terms.scale(side, factor), rest));
  };
  const Term* first = bound_of(parts[1]);
  const Term* second = bound_of(parts[2]);
  if (first != nullptr && second != nullptr) return terms.maximum(first, second);
  const bool is_minimum = parts[0] == terms.less(parts[1], parts[2]) ||
                          parts[0] == terms.negation(terms.less(parts[2], parts[1]));
  return !is_minimum ? nullptr : first != nullptr ? first : second;
}

}  // namespace

const Term* upper_bound_for_host(Terms& terms, const Term* value) {
  value = terms.without_overflow(value);
  if (value->is_for_host()) return value;
  if (value->is(TermKind::Select)) return bound_of_choice(terms, *value, 1, terms.constant(0));
  if (value->is(TermKind::Steps) && value->operands[1]->is_for_host()) {
    const Term* span = upper_bound_for_host(terms, value->operands[0]);
    return span != nullptr ? terms.binary(TermKind::Steps, span, value->operands[1]) : nullptr;
  }
  if (!value->is(TermKind::Sum)) return nullptr;
  const auto is_open_choice = [](const Term* part) {
    return part->is(TermKind::Select) && !part->is_for_host();
  };
  const bool has_one_choice = llvm::count_if(value->operands, is_open_choice) == 1;
  const Term* total = terms.constant(value->value);
  for (const auto& [part, factor] : llvm::zip(value->operands, value->numbers)) {
    if (has_one_choice && is_open_choice(part) && factor > 0)
      return bound_of_choice(terms, *part, factor,
                             terms.subtract(value, terms.scale(part, factor)));
    const Term* most =
        factor > 0 || part->is_for_host() ? upper_bound_for_host(terms, part) : nullptr;
    total =
        total != nullptr && most != nullptr ? terms.add(total, terms.scale(most, factor)) : nullptr;
  }
  return total;
}

}  // namespace avx2cuda::analysis
