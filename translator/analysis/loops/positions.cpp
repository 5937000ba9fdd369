#include "analysis/loops/positions.h"

#include <llvm/ADT/STLExtras.h>

#include <optional>

namespace avx2cuda::analysis {
namespace {

constexpr Range kForward{0, 1 << 16};

// How far the value may lie past the carried one, if it never lies before it.
std::optional<std::int64_t> most_past(Terms& terms, const Term* value, const Term* carried,
                                      unsigned depth = 0) {
  constexpr unsigned kMostDepth = 12;
  if (value == carried) return 0;
  if (depth == kMostDepth) return std::nullopt;
  const auto of = [&](const Term* part) { return most_past(terms, part, carried, depth + 1); };
  if (value->is(TermKind::Wrap))
    return value->value == 1 || value->element.bytes == 8 ? of(value->operands[0]) : std::nullopt;
  if (value->is(TermKind::Select)) {
    const auto a = of(value->operands[1]);
    const auto b = a ? of(value->operands[2]) : a;
    return a && b ? std::optional(std::max(*a, *b)) : std::nullopt;
  }
  const Term* base = value->is(TermKind::Pointer) ? value->operands[0] : nullptr;
  const Term* step = value->is(TermKind::Pointer) ? value->operands[1] : nullptr;
  if (value->is(TermKind::Sum)) {
    const auto link =
        llvm::find_if(value->operands, [&](const Term* part) { return part->depends_on(carried); });
    if (link != value->operands.end()) step = terms.subtract(value, base = *link);
  }
  const auto before = step != nullptr && step->range.within(kForward) ? of(base) : std::nullopt;
  return before ? std::optional(*before + step->range.high) : before;
}

void replace_in(Terms& terms, Footprints& footprints, const LoopCell& cell, const Term* moved) {
  const auto replaced = [&](const Term* part) -> const Term* {
    return part == cell.carried             ? terms.add(cell.initial, moved)
           : part->depends_on(cell.carried) ? nullptr
                                            : part;
  };
  for (Footprint& each : footprints) {
    replace_in(terms, each.children, cell, moved);
    if (each.kind != Footprint::Kind::Access || each.offset == nullptr) continue;
    if (!cell.initial->is(TermKind::Pointer)) {
      each.offset = terms.rewrite(each.offset, replaced);
    } else if (each.base == cell.carried) {
      each.base = cell.initial->operands[0];
      each.offset = terms.add(each.offset, terms.add(cell.initial->operands[1], moved));
    }
  }
}

}  // namespace

Footprints with_bounded_positions(Terms& terms, const LoopSummary& summary) {
  Footprints footprints = summary.body.footprints;
  for (const LoopCell& cell : summary.cells) {
    if (cell.role != LoopCell::Role::Other || cell.type == nullptr) continue;
    const bool is_pointer =
        cell.type->is(ir::TypeKind::Pointer) && cell.initial->is(TermKind::Pointer);
    const auto step = is_pointer || cell.type->is(ir::TypeKind::Integer)
                          ? most_past(terms, cell.end, cell.carried)
                          : std::nullopt;
    if (step)
      replace_in(terms, footprints, cell,
                 terms.bounded({cell.carried}, terms.scale(summary.count, *step)));
  }
  return footprints;
}

}  // namespace avx2cuda::analysis
