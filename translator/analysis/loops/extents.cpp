#include "analysis/loops/extents.h"

#include <llvm/ADT/STLExtras.h>

#include <tuple>
#include <utility>

#include "analysis/loops/sampling.h"

namespace avx2cuda::analysis {
namespace {

using Kind = Footprint::Kind;

// The indices whose type or mask is taken for a bound on a table's size.
constexpr Range kWindow{-(std::int64_t{1} << 16), std::int64_t{1} << 16};

// A clamp beyond this, such as INT_MAX, stands for none. Within it, no offset overflows.
constexpr std::int64_t kFarthestClamp = std::int64_t{1} << 30;
// No buffer has this many elements.
constexpr std::int64_t kFarthestIndex = std::int64_t{1} << 44;
// The runtime takes an access of this size for one that may reach anywhere.
constexpr std::int64_t kAllOfMemory = std::int64_t{1} << 60;

// Generated code nests once for each condition, which a long `else if` chain would make too deep.
constexpr std::size_t kMaxGuards = 12;
// Each choice in an offset doubles the paths through it. Beyond this many steps it has no limit.
constexpr unsigned kMaxSteps = 4096;

std::int64_t constant_part(const Term* term) { return term->is(TermKind::Sum) ? term->value : 0; }

class Resolver {
 public:
  Resolver(Terms& terms, const UserExtents& extents) : terms_(terms), extents_(extents) {}

  Footprints resolve(const Footprints& footprints) {
    Footprints resolved;
    const std::size_t outer_clamps = clamps_.size();
    for (const Footprint& footprint : footprints) {
      for (const Term* condition : footprint.guard) assume(condition);
      add(footprint, resolved);
      clamps_.resize(outer_clamps);
    }
    return tidied(resolved);
  }

 private:
  // What a comparison with a known term says of data.
  struct Clamp {
    const Term* value = nullptr;
    bool is_upper = false;
    const Term* end = nullptr;
    const Term* premise = nullptr;  // A known condition, without which it says nothing.
  };

  [[nodiscard]] bool is_usable(const Term* term) const {
    return term != nullptr && term->is_known() && (term->counters & endless_counters_) == 0;
  }

  void add(Footprint footprint, Footprints& resolved) {
    steps_ = 0;
    const bool has_data_guard = std::erase_if(footprint.guard, [&](const Term* condition) {
                                  return !is_usable(condition);
                                }) != 0;
    footprint.is_uncertain |= is_uncertain_ || has_data_guard;
    if (footprint.kind == Kind::Access && footprint.guard.size() > kMaxGuards) {
      footprint.guard.erase(footprint.guard.begin() + (kMaxGuards / 2),
                            footprint.guard.end() - (kMaxGuards / 2));
      footprint.is_uncertain = true;
    }
    if (footprint.kind == Kind::Access) return add_access(footprint, resolved);
    if (footprint.kind == Kind::Span) return add_span(footprint, resolved);
    if (footprint.kind == Kind::Requirement) {
      const bool is_data = footprint.condition->is_data;
      footprint.condition = sufficient(footprint.condition);
      // Its worst case would put every call on one group, as after `if (found) i -= 64;`.
      if (is_data && footprint.condition != nullptr && !may_hold(footprint.condition))
        footprint.condition = nullptr;
      if (footprint.condition != nullptr) resolved.push_back(footprint);
      is_count_unchecked_ |= footprint.condition == nullptr;
      return;
    }
    if (std::exchange(is_count_unchecked_, false) && !is_usable(footprint.count))
      footprint.count = nullptr;
    const bool is_counted = is_usable(footprint.count);
    Resolver inner = *this;
    inner.is_uncertain_ = footprint.is_uncertain || !is_counted;
    if (!is_counted) {
      inner.endless_counters_ |= std::uint64_t{1} << footprint.depth;
      inner.data_counts_[footprint.depth] = footprint.count;
    }
    footprint.children = inner.resolve(footprint.children);
    if (is_counted) {
      if (!footprint.children.empty() && !footprint.count->equals(0)) resolved.push_back(footprint);
      return;
    }
    for (Footprint& child : footprint.children) {
      child.guard.insert(child.guard.begin(), footprint.guard.begin(), footprint.guard.end());
      resolved.push_back(child);
    }
  }

  // One that cannot be followed leaves both pointers with no extent.
  void add_span(const Footprint& span, Footprints& resolved) {
    if (is_usable(span.base) && is_usable(span.other_base)) return resolved.push_back(span);
    for (const Term* base : {span.base, span.other_base})
      add_access({.guard = span.guard, .base = base}, resolved);
  }

  void assume(const Term* condition) {
    if (is_usable(condition)) return;
    const bool is_negated = condition->is(TermKind::Sum);
    const Term* relation = is_negated ? terms_.negation(condition) : condition;
    if (relation->is(is_negated ? TermKind::BitOr : TermKind::BitAnd) &&
        llvm::all_of(relation->operands, std::mem_fn(&Term::is_flag))) {
      for (const Term* part : relation->operands) assume(is_negated ? terms_.negation(part) : part);
    }
    const bool is_unsigned = relation->is(TermKind::UnsignedLess);
    if (!is_unsigned && !relation->is(TermKind::Less)) return;
    const Term* low = relation->operands[is_negated ? 1 : 0];
    const Term* high = relation->operands[is_negated ? 0 : 1];
    const std::int64_t gap = is_negated ? 0 : 1;
    const Term* premise = is_unsigned ? terms_.less(terms_.constant(-1), high) : terms_.constant(1);
    if (is_usable(high)) {
      low = terms_.without_overflow(low);
      clamps_.push_back({low, true, terms_.add(high, -gap), premise});
      if (is_unsigned) clamps_.push_back({low, false, terms_.constant(0), premise});
    } else if (is_usable(low) && !is_unsigned) {
      clamps_.push_back({terms_.without_overflow(high), false, terms_.add(low, gap), premise});
    }
  }

  // The multiple of `part` that could account for all the data in `whole`.
  [[nodiscard]] std::int64_t times_in(const Term* whole, const Term* part) const {
    const auto leading_factor = [&](const Term* term) -> std::int64_t {
      if (!term->is(TermKind::Sum)) return 1;
      for (const auto& [operand, factor] : llvm::zip(term->operands, term->numbers)) {
        if (!is_usable(operand)) return std::clamp(factor, -kFarthestClamp, kFarthestClamp);
      }
      return 1;
    };
    return leading_factor(whole) / leading_factor(part);
  }

  // Gives the term, and makes it a premise that it is near zero.
  const Term* if_near(const Term* term, std::int64_t distance = kFarthestClamp) {
    const Term* is_near = terms_.both(terms_.less(terms_.constant(-distance), term),
                                      terms_.less(term, terms_.constant(distance)));
    premises_ = terms_.both(premises_, is_near);
    return term;
  }

  // A limit that no data reaches may be INT64_MAX, which would wrap around as an offset.
  const Term* if_finite(const Term* end) {
    return end != nullptr && premises_ != nullptr ? if_near(end, kFarthestIndex) : end;
  }

  [[nodiscard]] const Term* known_part(const Term* value) const {
    if (!value->is(TermKind::Sum)) return terms_.constant(0);
    const Term* known = terms_.share_of(*value, [&](const Term* part) { return is_usable(part); });
    return terms_.add(known, value->value);
  }

  // A known term that the value cannot go above, or below; else null.
  const Term* limit(const Term* value, bool is_upper) {
    if (++steps_ > kMaxSteps) return nullptr;
    if (is_usable(value)) return value;
    value = terms_.without_overflow(value);
    if (is_usable(value)) return value;
    const Term* own = value->is(TermKind::Sum) ? limit_of_sum(value, is_upper)
                                               : if_finite(limit_of_part(value, is_upper));
    if (own != nullptr || premises_ == nullptr) return own;
    for (const Clamp& clamp : llvm::reverse(clamps_)) {
      const std::int64_t factor = times_in(value, clamp.value);
      const Term* rest = terms_.subtract(value, terms_.scale(clamp.value, factor));
      if (!is_usable(rest) || (factor > 0) != (clamp.is_upper == is_upper)) continue;
      premises_ = terms_.both(premises_, clamp.premise);
      if_finite(known_part(clamp.value));
      return terms_.add(rest, terms_.scale(if_near(clamp.end), factor));
    }
    return !is_upper && value->range.low == 0 ? terms_.constant(0) : nullptr;
  }

  const Term* limit_under(const Term* condition, const Term* value, bool is_upper) {
    const std::size_t outer_clamps = clamps_.size();
    assume(condition);
    const Term* end = limit(value, is_upper);
    clamps_.resize(outer_clamps);
    return end;
  }

  const Term* limit_of_sum(const Term* value, bool is_upper) {
    // A loop that starts at data may still end at a known place, so its counter goes first.
    for (const auto& [part, factor] : llvm::zip(value->operands, value->numbers)) {
      if (!part->is(TermKind::Counter) || is_usable(part)) continue;
      const Term* reach = (factor > 0) == is_upper ? reach_of(part, factor) : terms_.constant(0);
      if (reach == nullptr) return nullptr;
      if (!reach->equals(0)) if_finite(limit_of_part(part, true));
      return limit(terms_.add(terms_.subtract(value, terms_.scale(part, factor)), reach), is_upper);
    }
    const Term* total = terms_.constant(value->value);
    for (const auto& [part, factor] : llvm::zip(value->operands, value->numbers)) {
      const Term* end = limit(part, (factor > 0) == is_upper);
      if (end == nullptr) return nullptr;
      total = terms_.add(total, terms_.scale(end, factor));
    }
    return total;
  }

  // How far `factor` times the counter of a loop with a data count gets from zero.
  const Term* reach_of(const Term* counter, std::int64_t factor) {
    const Term* count = data_counts_.at(counter->value);
    if (count == nullptr || count->counts_at(counter->value)) return nullptr;
    const bool is_stepped = count->is(TermKind::Steps) && count->operands[1]->is_constant() &&
                            count->operands[1]->value > 0 &&
                            factor % count->operands[1]->value == 0;
    return is_stepped ? terms_.scale(terms_.add(count->operands[0], -1),
                                     factor / count->operands[1]->value)
                      : terms_.scale(terms_.add(count, -1), factor);
  }

  const Term* limit_of_part(const Term* part, bool is_upper) {
    if (part->range.within(kWindow))
      return terms_.constant(is_upper ? part->range.high : part->range.low);
    if (part->is(TermKind::Counter) || part->highest != nullptr) {
      if (!is_upper) return terms_.constant(0);
      const Term* reach = part->highest != nullptr ? part->highest : reach_of(part, 1);
      return reach != nullptr ? limit(reach, true) : nullptr;
    }
    if (part->is(TermKind::Steps)) {
      const Term* distance = is_upper ? limit(part->operands[0], true) : terms_.constant(0);
      return distance != nullptr ? terms_.binary(TermKind::Steps, distance, terms_.constant(1))
                                 : nullptr;
    }
    if (part->is(TermKind::Wrap)) return limit_of_wrap(*part, is_upper);
    if (part->is(TermKind::Product) && premises_ != nullptr)
      return limit_of_product(*part, is_upper);
    if (!part->is(TermKind::Select)) return nullptr;
    const Term* a = limit_under(part->operands[0], part->operands[1], is_upper);
    const Term* b = limit_under(terms_.negation(part->operands[0]), part->operands[2], is_upper);
    return a != nullptr && b != nullptr ? outermost(a, b, is_upper) : nullptr;
  }

  const Term* outermost(const Term* a, const Term* b, bool is_upper) {
    return terms_.select(terms_.less(a, b), is_upper ? b : a, is_upper ? a : b);
  }

  // A row's number times a pitch.
  const Term* limit_of_product(const Term& product, bool is_upper) {
    const Term* pitch = terms_.constant(1);
    TermList data;
    for (const Term* factor : product.operands) {
      if (is_usable(factor)) pitch = terms_.multiply(pitch, factor);
      if (!is_usable(factor)) data.push_back(factor);
    }
    const Term* low = data.size() == 1 ? limit(data[0], false) : nullptr;
    const Term* high = low != nullptr ? limit(data[0], true) : nullptr;
    if (high == nullptr) return nullptr;
    const Term* first = terms_.multiply(if_near(low), if_near(pitch));
    return if_near(outermost(first, terms_.multiply(if_near(high), pitch), is_upper));
  }

  const Term* limit_of_wrap(const Term& wrap, bool is_upper) {
    const Term* low = limit(wrap.operands[0], false);
    const Term* high = limit(wrap.operands[0], true);
    if (low == nullptr || high == nullptr) return nullptr;
    const Term* fits = terms_.both(terms_.less(terms_.constant(wrap.range.low - 1), low),
                                   terms_.less(high, terms_.constant(wrap.range.high + 1)));
    return terms_.select(fits, is_upper ? high : low,
                         terms_.constant(is_upper ? wrap.range.high : wrap.range.low));
  }

  // A known condition that implies this one; else null.
  const Term* sufficient(const Term* condition) {
    if (is_usable(condition)) return condition;
    if (!condition->is(TermKind::Less)) return nullptr;
    const Term* low = limit(condition->operands[0], true);
    const Term* high = limit(condition->operands[1], false);
    return low != nullptr && high != nullptr ? terms_.less(low, high) : nullptr;
  }

  // Widens an access whose offset is data to all that it may reach.
  bool bound(Footprint& access) {
    if (!is_usable(access.base) || !is_usable(access.bytes) || access.offset == nullptr)
      return false;
    if (is_usable(access.offset)) return true;
    const auto has_extent = [&](const Term* root) { return extents_.contains(root); };
    premises_ = terms_.constant(1);
    const Term* low = limit(access.offset, false);
    const Term* high = limit(access.offset, true);
    const Term* holds = std::exchange(premises_, nullptr);
    if (low == nullptr || high == nullptr || holds->equals(0) ||
        llvm::any_of(access.base->bases, has_extent)) {
      return false;
    }
    access.offset = terms_.select(holds, low, terms_.constant(0));
    access.bytes = terms_.select(holds, terms_.add(access.bytes, terms_.subtract(high, low)),
                                 terms_.constant(kAllOfMemory));
    access.is_uncertain = access.is_indirect = true;
    return true;
  }

  void add_access(Footprint access, Footprints& resolved) {
    if (bound(access)) return resolved.push_back(access);
    const bool is_base_known = is_usable(access.base);
    const TermList roots =
        access.base->bases.empty() ? TermList{terms_.foreign()} : access.base->bases;
    const Term* base = access.base;
    access.is_uncertain = access.is_indirect = true;
    // Of two buffers that take turns, the host knows which this is.
    const auto is_plain_root = [&](const Term* root) {
      return root->is(TermKind::Root) && !extents_.contains(root);
    };
    if (is_base_known && base->counters == 0 && llvm::all_of(roots, is_plain_root)) {
      access.offset = access.bytes = nullptr;
      return resolved.push_back(access);
    }
    for (const Term* root : roots) {
      if (root->is(TermKind::Object)) continue;
      access.base = is_base_known && roots.size() == 1 && !extents_.contains(root) ? base : root;
      access.offset = access.bytes = nullptr;
      const auto start = access.extent_starts.find(root);
      const Term* offset =
          start == access.extent_starts.end() ? terms_.constant(0) : start->second->operands[1];
      if (extents_.contains(root) && is_usable(offset)) {
        access.offset = offset;
        access.bytes = extents_.at(root);
      }
      resolved.push_back(access);
    }
  }

  // Reads come first and writes last, since the host need not upload what is written before it is
  // read. That makes it safe to join accesses that touch.
  Footprints tidied(const Footprints& footprints) {
    using Likeness =
        std::tuple<const Term*, const Term*, const Term*, TermList, bool, bool, bool, bool, bool>;
    std::map<Likeness, std::size_t> numbers;
    std::vector<Footprints> families;
    Footprints result;
    for (const Footprint& footprint : footprints) {
      if (footprint.kind != Kind::Access) {
        result.push_back(footprint);
        continue;
      }
      const Term* offset = footprint.offset;
      const Likeness likeness{
          footprint.base,
          offset != nullptr ? terms_.add(offset, -constant_part(offset)) : nullptr,
          offset != nullptr && footprint.bytes->is_constant() ? nullptr : footprint.bytes,
          footprint.guard,
          footprint.writes,
          footprint.stores_address,
          footprint.needs_host,
          footprint.is_uncertain,
          footprint.is_inspected};
      const std::size_t number = numbers.emplace(likeness, numbers.size()).first->second;
      families.resize(numbers.size());
      families[number].push_back(footprint);
    }
    Footprints reads;
    for (Footprints& family : families) join(family, family[0].writes ? result : reads);
    result.insert(result.begin(), reads.begin(), reads.end());
    return result;
  }

  void join(Footprints& family, Footprints& result) {
    if (family[0].offset == nullptr) return result.push_back(family[0]);
    std::ranges::stable_sort(family, {},
                             [](const Footprint& access) { return constant_part(access.offset); });
    result.push_back(family[0]);
    for (const Footprint& access : llvm::drop_begin(family)) {
      Footprint& run = result.back();
      const std::int64_t gap = constant_part(access.offset) - constant_part(run.offset);
      if (access.bytes->is_constant() && gap <= run.bytes->value) {
        run.bytes = terms_.constant(std::max(run.bytes->value, gap + access.bytes->value));
      } else if (gap != 0) {
        result.push_back(access);
      }
    }
  }

  Terms& terms_;
  const UserExtents& extents_;
  std::uint64_t endless_counters_ = 0;  // Of the enclosing loops whose trip counts are unknown.
  std::map<unsigned, const Term*> data_counts_;  // What is known of those.
  std::vector<Clamp> clamps_;
  // What the limits found so far rest on. While it is null, they may rest on nothing.
  const Term* premises_ = nullptr;
  unsigned steps_ = 0;  // Spent on the current footprint.
  bool is_uncertain_ = false;
  bool is_count_unchecked_ = false;  // The next loop has a requirement that the host cannot test.
};

}  // namespace

Footprints resolve(Terms& terms, const Footprints& footprints, const UserExtents& extents) {
  return Resolver(terms, extents).resolve(footprints);
}

}  // namespace avx2cuda::analysis
