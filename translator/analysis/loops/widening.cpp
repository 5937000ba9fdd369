#include "analysis/loops/widening.h"

#include <llvm/ADT/STLExtras.h>

#include <optional>

namespace avx2cuda::analysis {
namespace {

class Widener {
 public:
  Widener(Terms& terms, const Footprint& loop, const TermList& written)
      : terms_(terms), loop_(loop), written_(written) {}

  // The same for all iterations of the loop at once.
  [[nodiscard]] std::optional<Footprint> across(Footprint part) const {
    TermList fixed = part.guard;
    fixed.insert(fixed.end(), {part.base, part.bytes, part.count, part.condition, part.other_base});
    if (llvm::any_of(fixed, [&](const Term* term) { return moves(term); })) return std::nullopt;
    for (Footprint& child : part.children) {
      std::optional<Footprint> whole = across(child);
      if (!whole) return std::nullopt;
      child = std::move(*whole);
    }
    if (!moves(part.offset)) return part;

    const Term* first = at(part.offset, 0);
    const Term* stride = terms_.subtract(at(part.offset, 1), first);
    const Term* moved = terms_.multiply(stride, terms_.counter(loop_.depth));
    if (terms_.add(first, moved) != part.offset || !is_dense_enough(part, stride))
      return std::nullopt;
    const Term* span = terms_.multiply(stride, terms_.add(loop_.count, -1));
    const Term* zero = terms_.constant(0);
    const Term* back = terms_.select(terms_.less(stride, zero), span, zero);
    part.offset = terms_.add(first, back);
    // An access of no bytes may be followed by a loop's worth of them, which does no harm.
    part.bytes = terms_.add(part.bytes, terms_.subtract(span, terms_.scale(back, 2)));
    return part;
  }

 private:
  [[nodiscard]] bool moves(const Term* term) const {
    return term != nullptr && term->counts_at(loop_.depth);
  }

  [[nodiscard]] const Term* at(const Term* term, std::int64_t iteration) const {
    return terms_.at_iteration(term, loop_.depth, terms_.constant(iteration));
  }

  [[nodiscard]] bool is_dense_enough(const Footprint& access, const Term* stride) const {
    constexpr std::int64_t kWidestStep = 256;
    const auto is_written = [&](const Term* root) { return llvm::is_contained(written_, root); };
    return llvm::none_of(access.base->bases, is_written) ||
           stride->range.within({-kWidestStep, kWidestStep});
  }

  Terms& terms_;
  const Footprint& loop_;
  const TermList& written_;
};

}  // namespace

Footprints straightened(Terms& terms, const Footprints& footprints) {
  Footprints result;
  for (Footprint loop : footprints) {
    loop.children = straightened(terms, loop.children);
    const auto at = [&](const Term* term, const Term* iteration) {
      return terms.at_iteration(term, loop.depth, iteration);
    };
    for (Footprint& access : loop.children) {
      if (access.kind != Footprint::Kind::Access || !access.offset->counts_at(loop.depth)) continue;
      const Term* bare = terms.unwrap(access.offset, 4);
      const Term* start = at(bare, terms.constant(0));
      const Term* stride = terms.subtract(at(bare, terms.constant(1)), start);
      const Term* moved = terms.multiply(stride, terms.counter(loop.depth));
      if (bare == access.offset || !stride->is_constant() || terms.add(start, moved) != bare)
        continue;
      const Term* line = terms.add(at(access.offset, terms.constant(0)), moved);
      const Term* last = terms.add(loop.count, -1);
      Footprint check{.kind = Footprint::Kind::Requirement,
                      .guard = loop.guard,
                      .condition = terms.equal(at(access.offset, last), at(line, last))};
      check.guard.push_back(terms.less(terms.constant(0), loop.count));
      result.push_back(check);
      access.offset = line;
    }
    result.push_back(loop);
  }
  return result;
}

Footprints widened(Terms& terms, const Footprints& footprints, const TermList& written) {
  Footprints result;
  for (Footprint footprint : footprints) {
    if (footprint.kind != Footprint::Kind::Loop) {
      result.push_back(footprint);
      continue;
    }
    const Widener widener(terms, footprint, written);
    Footprints kept;
    for (const Footprint& child : widened(terms, footprint.children, written)) {
      std::optional<Footprint> whole =
          footprint.is_independent ? std::nullopt : widener.across(child);
      if (!whole) {
        kept.push_back(child);
        continue;
      }
      TermList guard = footprint.guard;
      guard.push_back(terms.less(terms.constant(0), footprint.count));
      whole->guard.insert(whole->guard.begin(), guard.begin(), guard.end());
      result.push_back(std::move(*whole));
    }
    footprint.children = std::move(kept);
    if (!footprint.children.empty()) result.push_back(footprint);
  }
  return result;
}

}  // namespace avx2cuda::analysis
