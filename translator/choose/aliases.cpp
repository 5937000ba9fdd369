#include "choose/aliases.h"

#include <llvm/ADT/MapVector.h>

namespace avx2cuda::choose {
namespace {

using Starts = llvm::MapVector<const Term*, analysis::Range>;

// Two pointers into one array start near each other, so of an array it notes only the start.
void note(Starts& starts, const Term* base, const Term* offset, const Term* bytes) {
  constexpr std::int64_t kNear = 64;
  constexpr std::int64_t kFar = std::int64_t{1} << 40;
  const bool is_fixed = offset != nullptr && offset->is_constant() && bytes->is_constant();
  const bool has_start = offset != nullptr && offset->is(TermKind::Sum);
  const std::int64_t low = has_start ? std::clamp(offset->value, -kFar, kFar) : 0;
  const std::int64_t high = low + (is_fixed ? std::min(bytes->value, kFar) : kNear);
  for (const Term* root : base->bases) {
    if (!root->is(TermKind::Root) || root->has_host_variable) continue;
    analysis::Range& range = starts.insert({root, {low, high}}).first->second;
    range = {std::min(range.low, low), std::max(range.high, high)};
  }
}

}  // namespace

Footprints peeks_apart_from_writes(Terms& terms, const std::vector<Step>& steps,
                                   const ir::Location& location) {
  Starts peeked;
  Starts written;
  TermList uses;
  for_each_step(steps, [&](const Step& step) {
    add_all_terms(step, uses);
    for_each_access(step.footprints, [&](const Footprint& access) {
      if (access.writes) note(written, access.base, access.offset, access.bytes);
    });
  });
  for_each_term(uses, [&](const Term* term) {
    const bool is_peek = term->is(TermKind::Peek) || term->is(TermKind::Root);
    if (!is_peek || term->operands.empty() || term->has_inspected_load) return;
    const Term* at = term->operands[0];
    note(peeked, at->operands[0], at->operands[1],
         terms.constant(term->is(TermKind::Root) ? 8 : term->element.bytes));
  });

  Footprints requirements;
  const auto address = [&](const Term* root, std::int64_t offset) {
    return terms.add(terms.address(terms.as_pointer(root)), offset);
  };
  for (const auto& [source, read] : peeked) {
    for (const auto& [target, changed] : written) {
      if (source == target) continue;
      const Term* meet =
          terms.both(terms.less(address(source, read.low), address(target, changed.high)),
                     terms.less(address(target, changed.low), address(source, read.high)));
      const Term* exists = terms.truth(address(source, 0));
      requirements.push_back(
          parallel_requirement(terms.negation(terms.both(exists, meet)), location,
                               "the call may overwrite a size or a pointer that it depends on"));
    }
  }
  return requirements;
}

}  // namespace avx2cuda::choose
