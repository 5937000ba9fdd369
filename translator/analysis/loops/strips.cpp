#include "analysis/loops/strips.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/loops/induction.h"

namespace avx2cuda::analysis {
namespace {

using Replacements = std::map<const Term*, const Term*>;

const Term* with_replacements(Terms& terms, const Term* term, const Replacements& replacements) {
  return terms.rewrite(term, [&](const Term* part) -> const Term* {
    if (replacements.contains(part)) return replacements.at(part);
    return part->carried.empty() || part->is(TermKind::Opaque) ? part : nullptr;
  });
}

TermList deciding_comparisons(const std::vector<LoopCell>& cells, unsigned depth) {
  TermList ends;
  for (const LoopCell& cell : cells) {
    if (cell.role == LoopCell::Role::Other && !cell.end->is_data) ends.push_back(cell.end);
  }
  TermList comparisons;
  for_each_term(ends, [&](const Term* term) {
    const bool is_order = term->is(TermKind::Less) || term->is(TermKind::UnsignedLess);
    if (is_order && term->is_carried_at(depth)) comparisons.push_back(term);
  });
  return comparisons;
}

// Whether an iteration with this outcome of a comparison is always the last.
bool ends_loop(Terms& terms, const std::vector<LoopCell>& cells, const Continuation& continuation,
               const Replacements& outcome) {
  Replacements next;
  for (const LoopCell& cell : cells)
    next[cell.carried] = with_replacements(terms, cell.end, outcome);
  TermList refuted = {terms.constant(0)};
  for (const Term* condition : continuation.refuted)
    refuted.push_back(with_replacements(terms, condition, outcome));
  const auto one_fails = [&](const TermList& conditions, const Replacements& replacements) {
    return llvm::any_of(conditions, [&](const Term* condition) {
      return !condition->is_data &&
             llvm::is_contained(refuted, with_replacements(terms, condition, replacements));
    });
  };
  return one_fails(continuation.conditions, outcome) ||
         one_fails(continuation.header_conditions, next);
}

// Below a small constant, a count loses nothing in a narrower type.
Replacements outcome_of(const std::vector<LoopCell>& cells, Terms& terms, const Term* comparison,
                        int value) {
  Replacements outcome = {{comparison, terms.constant(value)}};
  const Term* count = comparison->operands[1 - value];
  const Term* limit = comparison->operands[value];
  if (!limit->is_constant() || (!comparison->is(TermKind::UnsignedLess) && count->range.low < 0))
    return outcome;
  for (const LoopCell& cell : cells) {
    for_each_term({cell.end}, [&](const Term* term) {
      if (term->is(TermKind::Wrap) && term->operands[0] == count && limit->value >= 0 &&
          limit->range.within(Range::of(term->element)))
        outcome[term] = count;
    });
  }
  return outcome;
}

// A comparison of a trip count with a constant, as one of distances, which can be solved.
const Term* by_distance(Terms& terms, const Term* comparison) {
  constexpr Range kSmall{1, std::int64_t{1} << 30};
  const auto is_small = [&](const Term* term) {
    return term->is_constant() && term->range.within(kSmall);
  };
  for (const int side : {0, 1}) {
    const Term* count = comparison->operands[side];
    const Term* most = comparison->operands[1 - side];
    if (!count->is(TermKind::Steps) || !is_small(count->operands[1]) || !is_small(most)) continue;
    const std::int64_t step = count->operands[1]->value;
    return side == 0
               ? terms.less(count->operands[0], terms.constant(((most->value - 1) * step) + 1))
               : terms.less(terms.constant(most->value * step), count->operands[0]);
  }
  return comparison;
}

}  // namespace

const Term* find_full_strips(Terms& terms, std::vector<LoopCell>& cells,
                             const Continuation& continuation, unsigned depth) {
  for (const Term* comparison : deciding_comparisons(cells, depth)) {
    for (const int if_full : {0, 1}) {
      if (!ends_loop(terms, cells, continuation, outcome_of(cells, terms, comparison, 1 - if_full)))
        continue;
      std::vector<LoopCell> full = cells;
      for (LoopCell& cell : full) {
        cell.end = with_replacements(terms, cell.end, {{comparison, terms.constant(if_full)}});
      }
      find_inductions(terms, full, depth);
      const auto others = [](const std::vector<LoopCell>& list) {
        return std::ranges::count(list, LoopCell::Role::Other, &LoopCell::role);
      };
      if (others(full) == others(cells)) continue;
      Replacements starts;
      for (const LoopCell& cell : full) {
        if (cell.role == LoopCell::Role::Other) continue;
        starts[cell.carried] = value_after(terms, cell, terms.counter(depth));
      }
      const Term* holds = with_replacements(terms, by_distance(terms, comparison), starts);
      const Term* is_full = if_full == 1 ? holds : terms.negation(holds);
      if (is_full->is_data || solve_trip_count(terms, {is_full}, depth, 0).count == nullptr)
        continue;
      cells = std::move(full);
      return is_full;
    }
  }
  return nullptr;
}

}  // namespace avx2cuda::analysis
