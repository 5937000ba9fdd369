#include "dataflow/affine.h"

#include <llvm/ADT/STLExtras.h>

namespace avx2cuda::dataflow {
namespace {

// The counters in the set `pinned` count as constants.
std::optional<Affine> split(Terms& terms, const Term* term, unsigned depths, std::uint64_t pinned) {
  const bool is_pointer = term->is(TermKind::Pointer);
  if (is_pointer && term->operands[0]->counters != 0) return std::nullopt;
  const Term* whole = is_pointer ? term->operands[1] : term;
  Affine form{whole, TermList(depths, terms.constant(0))};
  const bool is_sum = whole->is(TermKind::Sum);
  for (const auto [k, part] : llvm::enumerate(is_sum ? whole->operands : TermList{whole})) {
    if ((part->counters & ~(pinned | kLapCounter)) == 0) continue;
    const Term* stride = terms.constant(is_sum ? whole->numbers[k] : 1);
    const Term* counter = nullptr;
    for (const Term* factor : part->is(TermKind::Product) ? part->operands : TermList{part}) {
      if (factor->counters == 0) {
        stride = terms.multiply(stride, factor);
      } else if (!factor->is(TermKind::Counter) || std::exchange(counter, factor) != nullptr) {
        return std::nullopt;
      }
    }
    if (counter->value >= depths) return std::nullopt;
    form.strides[counter->value] = terms.add(form.strides[counter->value], stride);
    form.start = terms.subtract(form.start, terms.scale(part, is_sum ? whole->numbers[k] : 1));
  }
  if (is_pointer) form.start = terms.pointer(term->operands[0], form.start);
  return form;
}

}  // namespace

std::optional<Affine> affine_form(Terms& terms, const Term* term, unsigned depths) {
  return split(terms, term, depths, 0);
}

std::optional<Affine> affine_in_plane(Terms& terms, const Term* term, unsigned depths,
                                      unsigned rank) {
  const std::optional<Affine> form = split(terms, term, depths, 0);
  return form || rank < 3 ? form : split(terms, term, depths, 1);
}

}  // namespace avx2cuda::dataflow
