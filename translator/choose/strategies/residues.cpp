// Loops that carry a few integers modulo one constant, as Adler's checksum does, with or without
// inner loops. Each call guesses their values as if they were linear, and then proves the guesses
// by running the iterations. So nothing here has to show that no sum overflows. See
// <avx2cuda/residues.h>.
#include <llvm/ADT/STLExtras.h>

#include "choose/loop_code.h"
#include "choose/strategies/list.h"

namespace avx2cuda::choose {
namespace {

constexpr std::size_t kMostResidues = 4;

// Of `x % m`, or of `x < m ? x : x - m`; else 0.
std::int64_t modulus_of(Terms& terms, const Term* value) {
  while (value->is(TermKind::Wrap)) value = value->operands[0];
  const bool divides = value->is(TermKind::Remainder) || value->is(TermKind::UnsignedRemainder);
  if (!divides && !value->is(TermKind::Select)) return 0;
  const Term* modulus =
      divides ? value->operands[1]
              : terms.unwrap(terms.subtract(value->operands[1], value->operands[2]), 4);
  return modulus->is_constant() &&
                 modulus->range.within({-(std::int64_t{1} << 32), std::int64_t{1} << 32})
             ? std::abs(modulus->value)
             : 0;
}

// As far as its terms show. They do not follow vectors or inner loops.
bool seems_linear(Terms& terms, const Term* end, const LoopSummary& summary, std::int64_t modulus) {
  const auto is_carried = [&](const Term* term) { return term->is_carried_at(summary.depth); };
  const bool is_hidden = summary.body.workload.has_loop || summary.body.workload.widest_vector > 0;
  bool holds = true;
  analysis::for_each_term({end}, [&](const Term* term) {
    if (!is_carried(term)) return;
    switch (term->kind) {
      case TermKind::Product:
        holds &= llvm::any_of(term->operands, std::mem_fn(&Term::is_for_host));
        return;
      case TermKind::Select:
      case TermKind::Remainder:
      case TermKind::UnsignedRemainder:
        holds &= modulus_of(terms, term) == modulus;
        return;
      case TermKind::Opaque:
      case TermKind::Operation:
      case TermKind::Bundle:
        holds &= is_hidden;
        return;
      default:
        holds &= llvm::is_contained({TermKind::Sum, TermKind::Wrap, TermKind::Carried,
                                     TermKind::Less, TermKind::UnsignedLess},
                                    term->kind);
    }
  });
  return holds;
}

// A run from a wrong state must touch the bytes that the right one does, and no others.
bool is_foreseen(const Footprints& footprints) {
  return llvm::all_of(footprints, [](const Footprint& each) {
    const auto is_carried = [](const Term* term) {
      return term != nullptr && !term->carried.empty();
    };
    const bool is_sure = !each.writes || (!each.is_uncertain &&
                                          llvm::all_of(each.guard, std::mem_fn(&Term::is_known)));
    return is_sure && llvm::none_of(each.guard, is_carried) &&
           llvm::none_of(TermList{each.base, each.offset, each.bytes, each.count}, is_carried) &&
           is_foreseen(each.children);
  });
}

LoopCode build_residues(const ParallelLoop& loop, Workshop& shop) {
  ir::Builder& make = shop.make;
  LoopCode code;
  InFrameCode& own = code.in_frame.emplace();
  const ir::Type* word = make.types().integer(8, false);
  ir::Statements finish;
  for (const auto [k, residue] : llvm::enumerate(loop.reductions)) {
    const ir::Node place = place_of(make, *residue.cell);
    const ir::Variable* state =
        reference_to(make, residue.cell->variable->source().name + "_state", word);
    own.values.emplace_back(state, "state[" + std::to_string(k) + "]");
    const ir::Node held = make.deref(make.load(state));
    const LoopCode::Share share =
        code.add_share(make, residue.cell->variable->source().name, place->type);
    own.start.push_back(make.store(held, make.convert(make.load(place), word)));
    code.iteration.push_back(make.store(place, make.convert(make.load(held), place->type)));
    finish.push_back(
        make.store(make.deref(make.load(share.own)), make.convert(make.load(held), place->type)));
    code.totals.push_back(make.store(place, make.load(share.later)));
  }
  code.iteration.push_back(iteration_of(make, *loop.stmt, loop.summary->cells));
  llvm::append_range(code.iteration, own.start);
  own.functions = {{"_finish", finish}};
  return code;
}

Verdict judge_residues(const Site& site) {
  if (!site.independence.objection) return Verdict::no("nothing keeps it serial");
  if (auto reason = site.hindrance_to_passes(); !reason.empty()) return Verdict::no(reason);
  Terms& terms = site.pass.terms;
  const LoopSummary& summary = *site.summary;
  ParallelLoop loop{.iteration = {}, .build = build_residues};
  std::int64_t modulus = 0;
  for (const LoopCell& cell : summary.cells) {
    if (!site.hands_on(cell)) continue;
    const bool is_integer = cell.type != nullptr && cell.type->is(ir::TypeKind::Integer);
    const std::int64_t own = is_integer ? modulus_of(terms, cell.end) : 0;
    if (own < 2 || (modulus != 0 && own != modulus) || !seems_linear(terms, cell.end, summary, own))
      return Verdict::no("not all that it carries is linear modulo one constant");
    modulus = own;
    loop.reductions.push_back({.cell = &cell});
  }
  if (loop.reductions.empty() || loop.reductions.size() > kMostResidues)
    return Verdict::no("it carries no integers, or too many");
  const analysis::Hazards& hazards = summary.body.hazards;
  if (!is_foreseen(summary.body.footprints) || !summary.body.failures.empty() || hazards.divides ||
      hazards.may_never_end || !hazards.overrun.empty())
    return Verdict::no("a run from a wrong guess could do harm");
  Site checked = site;
  if (summary.body.writes_memory)
    llvm::append_range(checked.checks, reads_apart_from_writes(terms, summary.body.footprints));
  Footprints accesses = resolve(terms, checked.checks, site.pass.extents);
  llvm::append_range(accesses, site.accesses);
  if (const auto objection = objection_beyond_values(site.stmt, summary, accesses))
    return Verdict::no(objection->message);
  checked.inspection = {};
  // A thread reads whole lines.
  constexpr std::int64_t kLeafBytes = 128;
  loop.accesses = site.accesses;
  loop.summary = site.summary;
  const std::int64_t bytes = data_bytes_of(terms, loop);
  loop.residues = {modulus,
                   std::clamp<std::int64_t>(kLeafBytes / std::max<std::int64_t>(bytes, 4), 1, 32)};
  return {in_parallel(checked, std::move(loop), site.start)};
}

}  // namespace

const Strategy kResidues{.name = "residues", .judge = judge_residues};

}  // namespace avx2cuda::choose
