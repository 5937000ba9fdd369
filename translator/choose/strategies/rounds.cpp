// Loops that must run in order, such as time steps, but that hold parallel ones. The host runs
// them.
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "analysis/terms/values.h"
#include "choose/strategies/list.h"

namespace avx2cuda::choose {
namespace {

using Cells = std::vector<const LoopCell*>;

// The integers and pointers that the host can compute from one round to the next.
Cells host_cells(const std::vector<LoopCell>& cells) {
  Cells owned;
  for (const LoopCell& cell : cells) {
    const bool is_pointer = cell.type != nullptr && cell.type->is(ir::TypeKind::Pointer);
    const bool is_number =
        cell.type != nullptr && cell.type->is_integral() && cell.carried->bases.empty();
    if ((is_pointer || is_number) && cell.initial->is_for_host() && !cell.end->is_data)
      owned.push_back(&cell);
  }
  for (Cells candidates; candidates != owned;) {
    candidates = owned;
    const auto is_owned = [&](const Term* carried) {
      return llvm::any_of(candidates,
                          [&](const LoopCell* cell) { return cell->carried == carried; });
    };
    std::erase_if(
        owned, [&](const LoopCell* cell) { return !llvm::all_of(cell->end->carried, is_owned); });
  }
  return owned;
}

// In the second round, if the cell moves by a constant.
std::optional<std::int64_t> early_value(Terms& terms, const LoopCell& cell) {
  if (!cell.type->is(ir::TypeKind::Integer) || !cell.initial->is_constant()) return std::nullopt;
  const Term* step = terms.subtract(terms.without_overflow(cell.end), cell.carried);
  return step->is_constant() ? std::optional(cell.initial->value + step->value) : std::nullopt;
}

Verdict judge_rounds(const Site& site) {
  Pass& pass = site.pass;
  Terms& terms = pass.terms;
  const wrap::Region& region = site.region;
  if (!site.summary->body.workload.has_loop) return Verdict::no("it holds no loop");
  if (site.start.nest) return Verdict::no("it lies in a nest");
  if (region.flag == nullptr) return Verdict::no("it may end in the middle of an iteration");

  Path path = site.start;
  std::vector<LoopCell> cells = [&] {
    analysis::Executor& executor = pass.executor_at(path);
    const llvm::SaveAndRestore sketching(executor.is_sketching,
                                         find_host_work(site.summary->body.footprints) != nullptr);
    return executor.written_cells(site.stmt);
  }();
  const ir::Variable* has_left = region.has_left != nullptr ? region.has_left->variable : nullptr;
  if (has_left != nullptr) {
    run_whole(pass, *region.has_left, path);
    cells.push_back({.variable = has_left,
                     .bytes = analysis::Bytes::all_of(*has_left),
                     .type = has_left->type,
                     .initial = terms.constant(0),
                     .end = terms.constant(0),
                     .carried = terms.carried(0, analysis::Element::of(*has_left->type), {})});
  }
  const Cells owned = host_cells(cells);
  pass.peeks.forget_foreign_writes(site.peeks_before);
  const analysis::Peeks::Mark mark{site.peeks_before.writes, pass.peeks.mark().peeks};
  Rounds rounds{.location = site.stmt.location,
                .carried = variables_of(cells),
                .before_test = {},
                .after_test = {}};
  Path first = path.fork();
  first.has_left = has_left;
  for (const LoopCell& cell : cells) {
    const Term* value = terms.opaque({}, cell.carried->element, cell.carried->bases);
    if (llvm::is_contained(owned, &cell)) {
      value = terms.host_variable(cell.variable->source(), cell.bytes.offset, cell.carried->element,
                                  cell.carried->bases, early_value(terms, cell));
      rounds.host_variables.push_back({value, cell.variable->source().name, cell.initial});
      rounds.host_variables.back().stands_for_break = cell.variable == has_left;
    }
    pass.set(first, *cell.variable, cell.bytes,
             cell.type != nullptr ? as_type(terms, value, *cell.type) : value);
  }
  rounds.start = first.state;

  const bool is_tested_last = site.stmt.kind == ir::StmtKind::DoWhile;
  if (is_tested_last) follow(pass, region.body, first);
  follow(pass, region.test, first);
  if (!fetch(pass, *region.flag, site.stmt.location, first))
    return Verdict::no("the host cannot tell when it ends");
  rounds.condition = value_of(terms, first.state, *region.flag);
  Path second = first.fork();
  if (has_left != nullptr) pass.give(second, *has_left, terms.constant(0));
  if (!is_tested_last) follow(pass, region.body, second);
  for (const LoopCell* cell : owned) fetch(pass, *cell->variable, site.stmt.location, second);
  for (auto [variable, cell] : llvm::zip(rounds.host_variables, owned)) {
    variable.next =
        as_type(terms, second.state.read(terms, *cell->variable, cell->bytes).value, *cell->type);
    if (!variable.next->is_for_host()) return Verdict::no("the host cannot follow its counters");
  }
  if (pass.peeks.may_be_stale(mark)) return Verdict::no("it may write what the host has read");

  for (const LoopCell& cell : cells)
    unite(pass.carried_blocks, second.state.read(terms, *cell.variable, cell.bytes).value->bases);

  path.state = first.state;
  rounds.before_test = path.absorb(std::move(first));
  rounds.after_test = path.absorb(std::move(second));
  if (!path.has_long_parallel_loop) return Verdict::no("no long loop in it is parallel");
  repeat(site, path);
  path.tasks.push_back({std::move(rounds)});
  return {std::move(path)};
}

}  // namespace

const Strategy kRounds{.name = "rounds",
                       .judge = judge_rounds,
                       .keeps_iterations_whole = false,
                       .is_one_attempt = false};

}  // namespace avx2cuda::choose
