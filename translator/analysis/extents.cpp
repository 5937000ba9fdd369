#include "analysis/extents.h"

#include <llvm/ADT/STLExtras.h>

#include <tuple>

namespace avx2cuda::analysis {
namespace {

using Kind = Footprint::Kind;

// Wide enough for a table that a 16-bit value indexes.
constexpr Range kWindow{-(std::int64_t{1} << 20), std::int64_t{1} << 20};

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
    if (footprint.kind == Kind::Access) return add_access(footprint, resolved);
    if (footprint.kind == Kind::Requirement) {
      if (is_usable(footprint.condition)) resolved.push_back(footprint);
      return;
    }
    const bool is_counted = is_usable(footprint.count);
    Resolver inner = *this;
    inner.is_uncertain_ = footprint.is_uncertain || !is_counted;
    if (!is_counted) inner.endless_counters_ |= std::uint64_t{1} << footprint.depth;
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

  // Replaces the part of the offset that is data by its range, if that is small.
  bool bound(Footprint& access) {
    if (!is_usable(access.base) || !is_usable(access.bytes) || access.offset == nullptr)
      return false;
    if (is_usable(access.offset)) return true;
    const Term* data = access.offset;
    if (data->is(TermKind::Sum)) {
      data = terms_.constant(0);
      for (const auto& [part, factor] :
           llvm::zip(access.offset->operands, access.offset->numbers)) {
        if (!is_usable(part)) data = terms_.add(data, terms_.scale(part, factor));
      }
    }
    if (!data->range.within(kWindow) || llvm::any_of(access.base->bases, [&](const Term* root) {
          return extents_.contains(root);
        })) {
      return false;
    }
    access.offset = terms_.add(terms_.subtract(access.offset, data), data->range.low);
    access.bytes = terms_.add(access.bytes, data->range.high - data->range.low);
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
  bool is_uncertain_ = false;
};

}  // namespace

Footprints resolve(Terms& terms, const Footprints& footprints, const UserExtents& extents) {
  return Resolver(terms, extents).resolve(footprints);
}

}  // namespace avx2cuda::analysis
