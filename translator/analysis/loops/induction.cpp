#include "analysis/loops/induction.h"

#include <llvm/ADT/STLExtras.h>

#include <bit>
#include <cmath>
#include <numeric>

#include "analysis/terms/values.h"

namespace avx2cuda::analysis {
namespace {

using Role = LoopCell::Role;

constexpr std::int64_t kLongestPeriod = 8;

// Null unless the bits are a whole number, and not a negative zero.
const Term* whole_number(Terms& terms, const Term* bits, Element element) {
  constexpr double kLargest = 1 << 24;
  if (!bits->is_constant()) return nullptr;
  const double number = float_value(bits->value, element);
  const bool is_whole = std::abs(number) <= kLargest && number == std::trunc(number) &&
                        (number != 0 || !std::signbit(number));
  return is_whole ? terms.constant(static_cast<std::int64_t>(number)) : nullptr;
}

class StepFinder {
 public:
  StepFinder(Terms& terms, const std::vector<LoopCell>& cells, unsigned depth)
      : terms_(terms), depth_(depth) {
    for (const LoopCell& cell : cells) {
      if (cell.role == Role::Unchanged && !cell.start->is(TermKind::Pointer)) {
        unchanged_[cell.carried] = cell.initial;
      }
    }
  }

  // For a step that depends on where a counter stands in a short cycle, as `if (row % 2)` does.
  void find_period(LoopCell& cell, const std::vector<LoopCell>& cells) {
    const bool is_pointer = cell.type->is(ir::TypeKind::Pointer);
    if (!is_pointer && !cell.type->is(ir::TypeKind::Integer)) return;
    const Term* end = is_pointer ? terms_.as_pointer(cell.end) : cell.end;
    if (is_pointer && end->operands[0] != cell.carried) return;
    const Element element = Element::of(*cell.type);
    const Term* step = is_pointer ? end->operands[1]
                                  : terms_.subtract(unwrapped(end, element, true), cell.carried);
    step = invariant(terms_.rewrite(step, [&](const Term* part) -> const Term* {
      if (!part->is_carried_at(depth_)) return part;
      const auto counter = std::ranges::find(cells, part, &LoopCell::carried);
      if (cycles_.contains(part)) return cycles_.at(part);
      const bool counts = counter != cells.end() && counter->role == Role::Induction &&
                          counter->period.empty() && counter->type->is(ir::TypeKind::Integer);
      return counts ? value_after(terms_, *counter, terms_.counter(depth_)) : nullptr;
    }));
    if (step == nullptr) return;
    const Term* later_step = after_first_iteration(step, cell.needs_few_iterations);
    const std::int64_t length = period_of(later_step);
    if (length == 0) return;
    for (std::int64_t k = 0; k < length; ++k)
      cell.period.push_back(terms_.at_iteration(later_step, depth_, terms_.constant(k)));
    cell.first_extra =
        terms_.subtract(terms_.at_iteration(step, depth_, terms_.constant(0)), cell.period[0]);
    cell.role = Role::Induction;
    cell.element = element;
  }

  // For a number that soon comes back to its constant start by itself, as `odd = !odd` does.
  void find_cycle(LoopCell& cell) {
    if (!cell.type->is_integral() || !cell.initial->is_constant()) return;
    TermList values = {cell.initial};
    do {
      values.push_back(terms_.rewrite(cell.end, [&](const Term* part) -> const Term* {
        return part == cell.carried ? values.back() : nullptr;
      }));
      if (!values.back()->is_constant() || std::ssize(values) > kLongestPeriod + 1) return;
    } while (values.back() != cell.initial);
    const std::int64_t length = std::ssize(values) - 1;
    const Term* phase =
        terms_.binary(TermKind::Remainder, terms_.counter(depth_), terms_.constant(length));
    const Term*& value = cycles_[cell.carried] = cell.initial;
    for (std::int64_t k = 0; k < length; ++k) {
      cell.period.push_back(terms_.subtract(values[k + 1], values[k]));
      value = terms_.select(terms_.equal(phase, terms_.constant(k)), values[k], value);
    }
    cell.first_extra = terms_.constant(0);
    cell.role = Role::Induction;
    cell.element = Element::of(*cell.type);
  }

  void classify(LoopCell& cell) {
    if (cell.type->is(ir::TypeKind::Pointer)) {
      const Term* end = terms_.as_pointer(cell.end);
      if (end->operands[0] == cell.carried) adopt(cell, end->operands[1]);
    } else if (cell.type->is(ir::TypeKind::Integer)) {
      cell.element = Element::of(*cell.type);
      adopt(cell, terms_.subtract(unwrapped(cell.end, cell.element), cell.carried));
    } else {
      classify_elementwise(cell);
    }
  }

 private:
  // What each iteration adds to it, if that is a constant; else null.
  const Term* slope_of(const Term* term) {
    const Term* first = terms_.at_iteration(term, depth_, terms_.constant(0));
    const Term* slope =
        terms_.subtract(terms_.at_iteration(term, depth_, terms_.constant(1)), first);
    const bool is_even = slope->is_constant() &&
                         terms_.add(first, terms_.multiply(slope, terms_.counter(depth_))) == term;
    return is_even ? slope : nullptr;
  }

  // Without its tests of whether a counter is still at zero, as in `row > 0 && row % 2 == 0`.
  const Term* after_first_iteration(const Term* step, bool& may_wrap) {
    const auto starts_at_zero = [&](const Term* term) {
      const bool wraps = terms_.without_overflow(term) != terms_.counter(depth_);
      if (wraps && terms_.unwrap(term, 4) != terms_.counter(depth_)) return false;
      may_wrap = may_wrap || wraps;
      return true;
    };
    return terms_.rewrite(step, [&](const Term* part) -> const Term* {
      if (!part->counts_at(depth_)) return part;
      if (part->is(TermKind::Less) && part->operands[0]->equals(0) &&
          starts_at_zero(part->operands[1]))
        return terms_.constant(1);
      if (part->is(TermKind::Equal) && part->operands[1]->equals(0) &&
          starts_at_zero(part->operands[0]))
        return terms_.constant(0);
      return nullptr;
    });
  }

  // After how many iterations the term repeats; 0 if not after a few.
  std::int64_t period_of(const Term* term, bool may_change_sign = false) {
    if (!term->counts_at(depth_)) return 1;
    const bool has_small_constant = term->operands.size() == 2 &&
                                    term->operands[1]->is_constant() &&
                                    term->operands[1]->range.within({1, kLongestPeriod});
    const std::int64_t constant = has_small_constant ? term->operands[1]->value : 0;
    if (term->is(TermKind::BitAnd) && constant != 0 && constant < kLongestPeriod &&
        slope_of(terms_.unwrap(term->operands[0], 1)) != nullptr) {
      return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(constant) + 1));
    }
    if (term->is(TermKind::Remainder) && constant != 0) {
      // Wrapping an unsigned number keeps its low bits.
      const bool takes_low_bits = term->operands[0]->range.low >= 0 &&
                                  std::has_single_bit(static_cast<std::uint64_t>(constant));
      if (takes_low_bits && slope_of(terms_.unwrap(term->operands[0], 1)) != nullptr)
        return constant;
      const Term* dividend = terms_.without_overflow(term->operands[0]);
      const Term* slope = slope_of(dividend);
      const Term* first = terms_.at_iteration(dividend, depth_, terms_.constant(0));
      if (slope != nullptr && (may_change_sign || (slope->value > 0 && first->range.low >= 0)))
        return constant;
    }
    const bool tests_for_zero = term->is(TermKind::Equal) && term->operands[1]->equals(0);
    std::int64_t length = term->is(TermKind::Counter) ? 0 : 1;
    for (const Term* operand : term->operands) {
      if (length != 0) length = std::lcm(length, period_of(operand, tests_for_zero));
    }
    return length <= kLongestPeriod ? length : 0;
  }

  // Also looks into a choice, which must be the same in every iteration unless it `may_vary`.
  const Term* unwrapped(const Term* term, Element element, bool may_vary = false) {
    term = terms_.unwrap(term, element.bytes);
    if (!term->is(TermKind::Select) || (!may_vary && term->operands[0]->varies_at(depth_)))
      return term;
    const Term* a = unwrapped(term->operands[1], element, may_vary);
    const Term* b = unwrapped(term->operands[2], element, may_vary);
    return terms_.add(b,
                      terms_.select(term->operands[0], terms_.subtract(a, b), terms_.constant(0)));
  }

  // Null unless it is the same in every iteration.
  const Term* invariant(const Term* step) {
    step = terms_.rewrite(step, [&](const Term* part) -> const Term* {
      if (!part->is_carried_at(depth_)) return part;
      return unchanged_.contains(part) ? unchanged_.at(part) : nullptr;
    });
    return step->is_data || step->is_carried_at(depth_) ? nullptr : step;
  }

  void adopt(LoopCell& cell, const Term* difference) {
    if (const Term* step = invariant(difference)) {
      cell.role = Role::Induction;
      cell.steps = {step};
    }
  }

  // Peels additions off the cell's last value until its first is left.
  void classify_elementwise(LoopCell& cell) {
    Element element = cell.end->element;
    if (element.bytes == 0) return;
    element.is_signed = !element.is_float;
    TermList steps(cell.bytes.size / element.bytes, terms_.constant(0));
    std::int64_t direction = 0;
    for (const Term* rest = cell.end; rest != cell.carried;) {
      const bool subtracts = rest->is(Operation::Sub);
      if ((!subtracts && !rest->is(Operation::Add)) || rest->element != cell.end->element) return;
      const bool is_first = subtracts || rest->operands[0]->depends_on(cell.carried);
      const TermList lanes =
          lanes_of(terms_, rest->operands[is_first ? 1 : 0], cell.bytes.size, element);
      for (auto [step, lane] : llvm::zip(steps, lanes)) {
        const Term* part = element.is_float ? whole_number(terms_, lane, element) : invariant(lane);
        if (part == nullptr) return;
        part = terms_.scale(part, subtracts ? -1 : 1);
        // A float that goes up and down again could pass through inexact values unseen.
        if (element.is_float && part->value * direction < 0) return;
        if (element.is_float && part->value != 0) direction = part->value;
        step = terms_.add(step, part);
      }
      rest = rest->operands[is_first ? 0 : 1];
    }
    if (element.is_float) {
      for (const Term* lane : lanes_of(terms_, cell.initial, cell.bytes.size, element)) {
        const Term* number = whole_number(terms_, lane, element);
        if (number == nullptr) return;
        cell.largest_initial = std::max(cell.largest_initial, std::abs(number->value));
      }
    }
    cell.role = element.is_float ? Role::FloatInduction : Role::Induction;
    cell.element = element;
    cell.steps = steps;
  }

  Terms& terms_;
  unsigned depth_;
  std::map<const Term*, const Term*> unchanged_;
  std::map<const Term*, const Term*> cycles_;
};

}  // namespace

void find_inductions(Terms& terms, std::vector<LoopCell>& cells, unsigned depth) {
  for (LoopCell& cell : cells) cell.role = cell.end == cell.start ? Role::Unchanged : Role::Other;
  StepFinder finder(terms, cells, depth);
  for (LoopCell& cell : cells) {
    if (cell.role == Role::Other && cell.type != nullptr) finder.classify(cell);
    if (cell.role == Role::Other && cell.type != nullptr) finder.find_cycle(cell);
  }
  for (LoopCell& cell : cells) {
    if (cell.role == Role::Other && cell.type != nullptr) finder.find_period(cell, cells);
  }
}

const Term* distance_after(Terms& terms, const LoopCell& cell, const Term* iterations) {
  if (cell.period.empty()) return terms.multiply(cell.steps[0], iterations);
  const Term* length = terms.constant(std::ssize(cell.period));
  const Term* distance =
      terms.select(terms.less(terms.constant(0), iterations), cell.first_extra, terms.constant(0));
  for (std::int64_t k = 0; k < length->value; ++k) {
    const Term* turns =
        terms.binary(TermKind::Quotient, terms.add(iterations, length->value - 1 - k), length);
    distance = terms.add(distance, terms.multiply(cell.period[k], turns));
  }
  return distance;
}

const Term* value_after(Terms& terms, const LoopCell& cell, const Term* iterations) {
  if (cell.role == Role::Unchanged) return cell.initial;
  if (cell.role == Role::FloatInduction) return terms.opaque({iterations}, cell.element, {});
  const auto advanced = [&](const Term* initial, const Term* step) {
    return terms.add(initial, terms.multiply(step, iterations));
  };
  if (cell.type->is(ir::TypeKind::Pointer)) {
    return terms.advance(cell.initial, distance_after(terms, cell, iterations));
  }
  if (cell.type->is(ir::TypeKind::Bool))
    return terms.truth(terms.add(cell.initial, distance_after(terms, cell, iterations)));
  if (cell.type->is(ir::TypeKind::Integer)) {
    const bool never_wraps =
        cell.end->is(TermKind::Wrap) && cell.end->value == 1 &&
        terms.without_overflow(cell.end) == terms.unwrap(cell.end, cell.element.bytes);
    const Term* value = terms.add(cell.initial, distance_after(terms, cell, iterations));
    return never_wraps ? terms.wrap_undefined(value, cell.element)
                       : terms.wrap(value, cell.element);
  }
  TermList lanes = lanes_of(terms, cell.initial, cell.bytes.size, cell.element);
  for (auto [lane, step] : llvm::zip(lanes, cell.steps)) {
    lane = terms.wrap(advanced(lane, step), cell.element);
  }
  return vector_of(terms, lanes, cell.element);
}

}  // namespace avx2cuda::analysis
