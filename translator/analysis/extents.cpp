#include "analysis/extents.h"

#include <llvm/ADT/STLExtras.h>

#include <tuple>
#include <utility>

namespace avx2cuda::analysis {
namespace {

using Kind = Footprint::Kind;

// The indices whose type or mask is taken for a bound on a table's size.
constexpr Range kWindow{-(std::int64_t{1} << 16), std::int64_t{1} << 16};

// Generated code nests once for each condition, which a long `else if` chain would make too deep.
constexpr std::size_t kMaxGuards = 12;

std::int64_t constant_part(const Term* term) { return term->is(TermKind::Sum) ? term->value : 0; }

class Resolver {
 public:
  Resolver(Terms& terms, const UserExtents& extents) : terms_(terms), extents_(extents) {}

  Footprints resolve(const Footprints& footprints) {
    Footprints resolved;
    for (const Footprint& footprint : footprints) add(footprint, resolved);
    return tidied(resolved);
  }

 private:
  [[nodiscard]] bool is_usable(const Term* term) const {
    return term != nullptr && term->is_known() && (term->counters & endless_counters_) == 0;
  }

  void add(Footprint footprint, Footprints& resolved) {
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
    if (footprint.kind == Kind::Requirement) {
      footprint.condition = sufficient(footprint.condition);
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

  // A known term that the value cannot go above, or below; else null.
  const Term* limit(const Term* value, bool is_upper) {
    if (is_usable(value)) return value;
    value = terms_.without_overflow(value);
    if (!value->is(TermKind::Sum)) return limit_of_part(value, is_upper);
    // A loop that starts at data may still end at a known place, so its counter goes first.
    for (const auto& [part, factor] : llvm::zip(value->operands, value->numbers)) {
      if (!part->is(TermKind::Counter) || is_usable(part)) continue;
      const Term* reach = (factor > 0) == is_upper ? reach_of(part, factor) : terms_.constant(0);
      if (reach == nullptr) return nullptr;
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
    if (is_usable(part)) return part;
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
    if (!part->is(TermKind::Select)) return nullptr;
    const Term* a = limit(part->operands[1], is_upper);
    const Term* b = limit(part->operands[2], is_upper);
    if (a == nullptr || b == nullptr) return nullptr;
    return terms_.select(terms_.less(a, b), is_upper ? b : a, is_upper ? a : b);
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
    const Term* low = limit(access.offset, false);
    const Term* high = limit(access.offset, true);
    if (low == nullptr || high == nullptr || llvm::any_of(access.base->bases, has_extent))
      return false;
    access.offset = low;
    access.bytes = terms_.add(access.bytes, terms_.subtract(high, low));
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
    using Likeness = std::tuple<const Term*, const Term*, const Term*, TermList, bool, bool>;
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
          footprint.is_uncertain};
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
  bool is_uncertain_ = false;
  bool is_count_unchecked_ = false;  // The next loop has a requirement that the host cannot test.
};

}  // namespace

Footprints resolve(Terms& terms, const Footprints& footprints, const UserExtents& extents) {
  return Resolver(terms, extents).resolve(footprints);
}

}  // namespace avx2cuda::analysis
