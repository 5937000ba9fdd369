#include "choose/strategies/coverage.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/loops/sampling.h"

namespace avx2cuda::choose {
namespace {

constexpr std::size_t kMostFills = 8;

// Bytes that are sure to have been written if `when` holds. With a stride, they repeat.
struct Fill {
  const Term* when = nullptr;
  const Term* begin = nullptr;
  const Term* end = nullptr;
  const Term* stride = nullptr;
  const Term* repeats = nullptr;
};
using Fills = std::vector<Fill>;

// Samples only suggest which fills touch. Each result is right whether or not they do.
class Coverer {
 public:
  Coverer(Pass& pass, const Term* root) : pass_(pass), terms_(pass.terms), root_(root) {}

  std::optional<Coverage> run(const LoopSummary& summary, const Footprints& resolved) {
    Coverage found;
    found.filled = stretches_of(
        follow_in_order(with_plain_bases(terms_, summary.body.footprints), {}, found.requirements));
    if (found.filled.empty() || found.filled.size() > kMostFills) return std::nullopt;
    const auto [before_last, last] = last_two_iterations(terms_, summary);
    std::vector<Stretch> later;
    for (const auto& [begin, end] : found.filled) {
      later.push_back({terms_.at_iteration(begin, summary.depth, before_last),
                       terms_.at_iteration(end, summary.depth, before_last)});
      const Term* is_within =
          terms_.both(at_most(later.back().begin, begin), at_most(end, later.back().end));
      require(terms_.either(terms_.equal(terms_.counter(summary.depth), last), is_within), {}, {},
              found.requirements);
    }
    require_within(resolved, found.filled, true, found.requirements);
    return is_hopeless_ ? std::nullopt : std::optional(found);
  }

 private:
  const Term* at_most(const Term* a, const Term* b) { return terms_.negation(terms_.less(b, a)); }

  void require(const Term* condition, const TermList& guard, const ir::Location& location,
               Footprints& requirements) {
    if (condition->equals(1)) return;
    is_hopeless_ |= condition->equals(0) || !analysis::may_hold_early(terms_.either(
                                                terms_.negation(terms_.all(guard)), condition));
    requirements.push_back(parallel_requirement(
        condition, location, "an iteration may need what another has left in a buffer", guard));
  }

  static void add_loop(const Footprint& loop, Footprints inside, Footprints& requirements) {
    if (inside.empty()) return;
    requirements.push_back({.kind = Footprint::Kind::Loop,
                            .location = loop.location,
                            .guard = loop.guard,
                            .depth = loop.depth,
                            .count = loop.count,
                            .children = std::move(inside)});
  }

  // For the reads, or else the writes.
  void require_within(const Footprints& resolved, const std::vector<Stretch>& filled, bool writes,
                      Footprints& requirements) {
    for (const Footprint& each : resolved) {
      if (each.kind == Footprint::Kind::Loop) {
        Footprints inside;
        require_within(each.children, filled, writes, inside);
        add_loop(each, std::move(inside), requirements);
      } else if (each.kind == Footprint::Kind::Access && each.base == root_ &&
                 each.writes == writes) {
        is_hopeless_ |= each.offset == nullptr || filled.empty() || filled.size() > kMostFills;
        if (is_hopeless_) return;
        const Term* past = terms_.add(each.offset, each.bytes);
        const Term* is_within = at_most(past, each.offset);
        for (const auto& [begin, end] : filled) {
          is_within = terms_.either(is_within,
                                    terms_.both(at_most(begin, each.offset), at_most(past, end)));
        }
        require(is_within, each.guard, each.location, requirements);
      }
    }
  }

  // Gives what the code fills.
  Fills follow_in_order(const Footprints& footprints, const std::vector<Stretch>& earlier,
                        Footprints& requirements) {
    Fills own;
    const auto so_far = [&] {
      std::vector<Stretch> all = stretches_of(own);
      llvm::append_range(all, earlier);
      return all;
    };
    for (const Footprint& each : footprints) {
      bool is_concerned = false;
      analysis::for_each_access({each}, [&](const Footprint& access) {
        is_concerned |= llvm::is_contained(access.base->bases, root_);
      });
      if (!is_concerned || is_hopeless_) continue;
      const Term* when = terms_.all(each.guard);
      const bool is_sure = when->is_known() && !each.is_uncertain;
      if (is_sure && each.count != nullptr && each.count->is_known()) {
        Footprints inside;
        for (const Fill& fill : simplified(follow_in_order(each.children, so_far(), inside))) {
          if (const std::optional<Fill> whole = over_loop(fill, each, inside)) add(*whole, own);
        }
        add_loop(each, std::move(inside), requirements);
      } else if (is_sure && each.writes && each.base == root_ && each.offset->is_known() &&
                 each.bytes->is_known()) {
        const Term* begin = terms_.without_overflow(each.offset);
        add({when, begin, terms_.add(begin, each.bytes)}, own);
      } else {
        require_within(resolve(terms_, {each}, pass_.extents), so_far(), false, requirements);
      }
    }
    return own;
  }

  // Joins it to one that it is seen to touch.
  void add(Fill fill, Fills& fills) {
    const auto joins = [&](const Fill& other) {
      if (other.stride != fill.stride || other.repeats != fill.repeats) return false;
      if (other.begin == fill.begin && other.end == fill.end) {
        const bool is_either = other.when == terms_.negation(fill.when);
        fill.when = is_either ? terms_.constant(1) : terms_.either(fill.when, other.when);
        return true;
      }
      if (other.when != fill.when || !touch(fill, other)->equals(1)) return false;
      fill.begin = terms_.minimum(fill.begin, other.begin);
      fill.end = terms_.maximum(fill.end, other.end);
      return true;
    };
    if (const auto joined = llvm::find_if(fills, joins); joined != fills.end()) {
      fills.erase(joined);
      return add(fill, fills);
    }
    fills.push_back(fill);
  }

  const Term* touch(const Fill& a, const Fill& b) {
    return terms_.both(at_most(a.begin, b.end), at_most(b.begin, a.end));
  }

  // Without conditions, and with those joined that probably touch.
  Fills simplified(const Fills& fills) {
    Fills result;
    for (Fill fill : fills) {
      fill.end = terms_.select(fill.when, fill.end, fill.begin);
      fill.when = terms_.constant(1);
      const auto may_touch = [&](const Fill& other) {
        return other.stride == fill.stride && other.repeats == fill.repeats &&
               analysis::may_hold_early(touch(fill, other));
      };
      for (auto other = llvm::find_if(result, may_touch); other != result.end();
           other = llvm::find_if(result, may_touch)) {
        fill = joined(*other, fill);
        result.erase(other);
      }
      result.push_back(without_gaps(fill));
    }
    return result;
  }

  // If they do not touch, the first, unless that is empty.
  Fill joined(const Fill& a, const Fill& b) {
    const Term* touches = touch(a, b);
    const Term* is_empty = at_most(a.end, a.begin);
    Fill both = a;
    both.begin = terms_.select(touches, terms_.minimum(a.begin, b.begin),
                               terms_.select(is_empty, b.begin, a.begin));
    both.end =
        terms_.select(touches, terms_.maximum(a.end, b.end), terms_.select(is_empty, b.end, a.end));
    return both;
  }

  Fill without_gaps(const Fill& fill) {
    if (fill.stride == nullptr) return fill;
    const Term* is_dense = terms_.all({at_most(fill.stride, terms_.subtract(fill.end, fill.begin)),
                                       terms_.less(terms_.constant(0), fill.stride),
                                       terms_.less(terms_.constant(0), fill.repeats)});
    if (!analysis::may_hold_early(is_dense)) return fill;
    const Term* end =
        terms_.add(fill.end, terms_.multiply(fill.stride, terms_.add(fill.repeats, -1)));
    return {fill.when, fill.begin, terms_.select(is_dense, end, fill.begin)};
  }

  std::vector<Stretch> stretches_of(const Fills& fills) {
    std::vector<Stretch> dense;
    for (const Fill& fill : simplified(fills)) {
      if (fill.stride == nullptr) dense.push_back({fill.begin, fill.end});
    }
    return dense;
  }

  // What all iterations fill, given what one does.
  std::optional<Fill> over_loop(const Fill& fill, const Footprint& loop, Footprints& inside) {
    const auto at = [&](const Term* term, const Term* iteration) {
      return terms_.at_iteration(term, loop.depth, iteration);
    };
    const Term* zero = terms_.constant(0);
    const Term* last = terms_.add(loop.count, -1);
    const Term* next = terms_.add(terms_.counter(loop.depth), 1);
    const TermList has_next = {terms_.less(next, loop.count)};
    Fill whole = fill;
    whole.when = terms_.both(terms_.all(loop.guard), terms_.less(zero, loop.count));
    if (fill.stride != nullptr &&
        (fill.stride->counts_at(loop.depth) || fill.repeats->counts_at(loop.depth)))
      return std::nullopt;
    if (!fill.begin->counts_at(loop.depth) && !fill.end->counts_at(loop.depth)) return whole;

    const Fill following{.begin = at(fill.begin, next), .end = at(fill.end, next)};
    if (const Term* touches = touch(fill, following); analysis::may_hold_early(touches)) {
      require(touches, has_next, loop.location, inside);
      const bool rises = analysis::may_hold_early(terms_.either(
          terms_.less(fill.begin, following.begin), terms_.less(fill.end, following.end)));
      whole.begin = at(fill.begin, rises ? zero : last);
      whole.end = terms_.maximum(at(fill.end, rises ? last : zero), whole.begin);
      return whole;
    }
    // A later loop may fill the gaps, as in a transposition.
    const Term* stride = terms_.subtract(following.begin, fill.begin);
    if (fill.stride != nullptr || stride->counts_at(loop.depth) ||
        terms_.subtract(following.end, fill.end) != stride)
      return std::nullopt;
    return Fill{whole.when, at(fill.begin, zero), at(fill.end, zero), stride, loop.count};
  }

  Pass& pass_;
  Terms& terms_;
  const Term* root_;
  bool is_hopeless_ = false;
};

}  // namespace

std::optional<Coverage> coverage_of(const Site& site, const Term* root) {
  return Coverer(site.pass, root)
      .run(*site.summary, with_plain_bases(site.pass.terms, site.accesses));
}

Footprints with_plain_bases(Terms& terms, const Footprints& footprints) {
  Footprints plain;
  for (Footprint each : footprints) {
    each.children = with_plain_bases(terms, each.children);
    if (each.kind != Footprint::Kind::Access || !each.base->is(TermKind::Select) ||
        each.offset == nullptr) {
      plain.push_back(each);
      continue;
    }
    const TermList& choice = each.base->operands;
    for (const bool is_first : {true, false}) {
      const Term* pointer = terms.advance(choice[is_first ? 1 : 2], each.offset);
      Footprint side = each;
      side.guard.push_back(is_first ? choice[0] : terms.negation(choice[0]));
      side.base = pointer->operands[0];
      side.offset = pointer->operands[1];
      if (!side.base->is_constant()) llvm::append_range(plain, with_plain_bases(terms, {side}));
    }
  }
  return plain;
}

std::array<const Term*, 2> last_two_iterations(Terms& terms, const LoopSummary& summary) {
  return {terms.maximum(terms.add(summary.count, -2), terms.constant(0)),
          terms.add(summary.count, -1)};
}

}  // namespace avx2cuda::choose
