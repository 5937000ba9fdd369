#include "dataflow/interior.h"

#include <llvm/ADT/STLExtras.h>

#include "dataflow/affine.h"

namespace avx2cuda::dataflow {
namespace {

constexpr std::int64_t kLarge = 1024;
constexpr std::int64_t kSmall = 3;

bool is_leaf(const Term* term) {
  return term->kind < TermKind::Product || term->kind > TermKind::Lookup;
}

}  // namespace

Interior::Interior(Terms& terms, const TermList& level_counts)
    : counts(level_counts), terms_(terms), rank_(level_counts.size()) {
  // A size is what makes a count grow. One that it shrinks by stays small.
  for (const Term* count : counts) {
    TermList leaves;
    analysis::for_each_term({count}, [&](const Term* part) {
      if (!part->is(TermKind::Sum) && is_leaf(part) && sizes_.try_emplace(part, kLarge).second)
        leaves.push_back(part);
    });
    for (const Term* leaf : leaves) {
      const std::int64_t before = sample(count);
      sizes_[leaf] = kSmall;
      if (sample(count) <= before && (before > 0 || leaves.size() == 1)) sizes_[leaf] = kLarge;
    }
    for (const Term* leaf : leaves) {
      if (sample(count) < kSmall) sizes_[leaf] = kLarge;
    }
  }
}

std::int64_t Interior::sample(const Term* term) {
  const Term* value = terms_.rewrite(term, [&](const Term* part) -> const Term* {
    if (part->is(TermKind::Sum) || !is_leaf(part)) return nullptr;
    if (part->is(TermKind::Address)) return terms_.constant(0);
    return terms_.constant(sizes_.contains(part) ? sizes_[part] : kSmall);
  });
  return value->value;
}

bool Interior::is_likely(const Term* term) {
  const auto form = affine_in_plane(terms_, term, counts.size(), rank_);
  if (!form) return false;
  double lowest = static_cast<double>(sample(form->start));
  for (const auto [depth, stride, count] : llvm::enumerate(form->strides, counts)) {
    const std::int64_t last = std::max<std::int64_t>(sample(count) - 1, 0);
    const std::int64_t margin = depth < rank_ ? last / 4 : 0;
    const std::int64_t step = sample(stride);
    lowest += static_cast<double>(step) * static_cast<double>(step < 0 ? last - margin : margin);
  }
  return lowest >= 0;
}

// Of an affine term, in all steps of the inner loops.
const Term* Interior::lowest_in_loops(const Term* term) {
  const Term* zero = terms_.constant(0);
  const TermList strides = affine_in_plane(terms_, term, counts.size(), rank_).value().strides;
  for (unsigned depth = rank_; depth < counts.size(); ++depth) {
    const Term* goes_down =
        terms_.both(terms_.less(strides[depth], zero), terms_.less(zero, counts[depth]));
    term = terms_.at_iteration(term, depth,
                               terms_.select(goes_down, terms_.add(counts[depth], -1), zero));
  }
  return term;
}

// For a term whose operands are simple. It gives the term itself if nothing is likely.
const Term* Interior::decide(const Term* term, bool must_hold) {
  const auto holds = [&](const TermList& all) {
    if (!llvm::all_of(all, [&](const Term* each) { return is_likely(each); })) return false;
    for (const Term* each : all) {
      const Term* lowest = lowest_in_loops(each);
      if (lowest->range.low < 0 && !llvm::is_contained(assumptions, lowest))
        assumptions.push_back(lowest);
    }
    return true;
  };
  const auto gap = [&](const Term* a, const Term* b) { return terms_.subtract(b, a); };
  const auto is_less = [&](const Term* a, const Term* b) { return terms_.add(gap(a, b), -1); };
  const TermList& operands = term->operands;
  if (term->is(TermKind::Wrap)) {
    const analysis::Range range = analysis::Range::of(term->element);
    const Term* value = operands[0];
    if (term->value == 1) fitting_.emplace(value, term->element);
    if (value->is(TermKind::Quotient) && value->operands[1]->range.low > 0)
      value = value->operands[0];
    const bool fits =
        term->value == 1 || fitting_.contains({value, term->element}) ||
        holds({gap(terms_.constant(range.low), value), gap(value, terms_.constant(range.high))});
    return fits ? operands[0] : term;
  }
  // What only a step of an inner loop decides has nothing to do with the nest's edges.
  if ((term->counters & ((1U << rank_) - 1)) == 0 && !must_hold) return term;
  const bool is_unsigned = term->is(TermKind::UnsignedLess);
  if (term->is(TermKind::Less) || is_unsigned) {
    const auto with_signs = [&](const Term* order) {
      return is_unsigned ? TermList{order, operands[0], operands[1]} : TermList{order};
    };
    if (holds(with_signs(is_less(operands[0], operands[1])))) return terms_.constant(1);
    if (holds(with_signs(gap(operands[1], operands[0])))) return terms_.constant(0);
  }
  if (term->is(TermKind::Equal) &&
      (holds({is_less(operands[0], operands[1])}) || holds({is_less(operands[1], operands[0])}))) {
    return terms_.constant(0);
  }
  return term;
}

const Term* Interior::simplify(const Term* term, bool must_hold) {
  std::map<const Term*, const Term*> done;
  const std::function<const Term*(const Term*)> visit = [&](const Term* current) {
    if (current->counters == 0) return current;
    if (const auto found = done.find(current); found != done.end()) return found->second;
    // The side that is not taken must leave no assumptions.
    if (current->is(TermKind::Select)) {
      if (const Term* choice = visit(current->operands[0]); choice->is_constant())
        return done[current] = visit(current->operands[choice->value != 0 ? 1 : 2]);
    }
    TermList operands;
    for (const Term* operand : current->operands) operands.push_back(visit(operand));
    const Term* rebuilt = terms_.rebuild(*current, operands);
    const Term* decided = rebuilt->counters != 0 ? decide(rebuilt, must_hold) : rebuilt;
    has_edges |= decided != rebuilt && !must_hold && !rebuilt->is(TermKind::Wrap);
    return done[current] = decided;
  };
  return visit(term);
}

void Interior::assume(const Term* flag) {
  flag = simplify(flag, true);
  if ((flag->counters & ~kLapCounter) != 0 || flag->equals(0))
    throw Declined{"it rests on a condition that varies"};
  if (!flag->equals(1)) assumptions.push_back(terms_.add(flag, -1));
}

}  // namespace avx2cuda::dataflow
