// Parallel loops that accumulate.
#include <llvm/ADT/STLExtras.h>

#include "analysis/scheduler.h"

namespace avx2cuda::analysis {
namespace {

using Part = ReductionCode::Part;

Actions transfers(const ReductionCode& code, Action::Kind kind, Home home,
                  const ir::Variable* Part::* which) {
  Actions actions;
  for (const Part& part : code.parts()) {
    actions.push_back(
        {.kind = kind, .variable = part.*which, .home = home, .field = part.own->name});
  }
  return actions;
}

Actions joined(std::initializer_list<Actions> lists) {
  Actions actions;
  for (const Actions& list : lists) llvm::append_range(actions, list);
  return actions;
}

}  // namespace

// A probe runs the iteration first on other accumulators, and then puts the counters back.
Actions Scheduler::accumulating(const ParallelLoop& loop, ReductionCode& code,
                                const ir::Stmt* iteration) {
  Statements statements;
  if (code.has_probe()) {
    Statements restores;
    for (const LoopCell& cell : loop.summary.cells) {
      if (!cell.counts()) continue;
      const ir::Expr* place = builder_.part(cell.variable, cell.bytes.offset, cell.type);
      const ir::Variable* saved = builder_.variable(cell.variable->name + "_saved", place->type);
      statements.push_back(builder_.declare(saved, builder_.load(place)));
      restores.push_back(builder_.assign(place, builder_.load(saved)));
    }
    Renaming renaming;
    llvm::append_range(statements, code.before_probe());
    statements.push_back(builder_.copy(*iteration, renaming));
    llvm::append_range(statements, code.after_probe());
    llvm::append_range(statements, restores);
  }
  llvm::append_range(statements, code.enter());
  statements.push_back(iteration);
  llvm::append_range(statements, code.leave());
  return joined({transfers(code, Action::Kind::Load, Home::Partial, &Part::own),
                 actions_of(statements),
                 transfers(code, Action::Kind::Store, Home::Partial, &Part::own)});
}

void Scheduler::plan_reduction(ParallelLoop& loop) {
  const LoopSummary& summary = loop.summary;
  ReductionCode code(builder_, loop.independence.reductions);
  loop.outcome.reorders_floats |=
      llvm::any_of(loop.independence.reductions, std::mem_fn(&Reduction::reorders_floats));
  const Definitions before = progress_.definitions;
  Kernel* kernel = loop_kernel(loop);
  const Piece* iteration = plan_iteration(loop, kernel, &code);
  const Definitions inside = std::exchange(progress_.definitions, before);
  add_parallel_step(loop, summary.body.footprints, {kernel});

  const Actions load_own = transfers(code, Action::Kind::Load, Home::Partial, &Part::own);
  const Actions store_own = transfers(code, Action::Kind::Store, Home::Partial, &Part::own);
  kernel->is_ordered = code.is_ordered();
  for (const Part& part : code.parts()) kernel->partials.push_back(part.own);
  kernel->identity = assembly_.declared(joined({actions_of(code.identity()), store_own}));
  kernel->combine = assembly_.declared(
      joined({load_own, transfers(code, Action::Kind::Load, Home::Later, &Part::later),
              actions_of(code.combine()), store_own}));
  for (const Part& part : code.parts()) fields_.reserve(part.own->name);
  kernel->finish = assembly_.declared(
      joined({load_own, transfers(code, Action::Kind::Store, Home::Frame, &Part::own)}));

  const Piece* totals = apply_reductions(loop, code, iteration);
  Variables accumulators;
  for (const Part& part : code.parts()) {
    if (part.cell != nullptr && !llvm::is_contained(accumulators, part.cell->variable))
      accumulators.push_back(part.cell->variable);
  }
  // A loop that runs again moves its counters too, so that work is kept out of later kernels.
  const State state = executor_.state;
  executor_.skip_iterations(summary);
  define_results(totals, accumulators, executor_.now());
  executor_.state = state;
  if (code.may_run_again()) progress_.open_kernel = nullptr;
  leave_loop(loop, iteration, inside);
}

// Joins the totals to the values from before the loop.
const Piece* Scheduler::apply_reductions(const ParallelLoop& loop, ReductionCode& code,
                                         const Piece* iteration) {
  const LoopSummary& summary = loop.summary;
  Piece piece{.actions = transfers(code, Action::Kind::Load, Home::Frame, &Part::later),
              .stores = {iteration}};
  const ir::Expr* has_run = expression_of(terms_.less(terms_.constant(0), summary.count),
                                          builder_.bool_type(), piece.actions);
  for (const Part& part : code.parts()) {
    if (part.cell != nullptr) piece.needs.push_back(progress_.definitions[part.cell->variable]);
  }
  Statements statements = code.apply();
  if (code.may_run_again()) {
    statements = {
        builder_.branch(code.must_run_again(), {builder_.resumed(loop.stmt)}, statements)};
    llvm::append_range(piece.needs, needs_of(summary.body, summary.began));
    llvm::append_range(piece.needs, progress_.guards);
    piece.home = serial_kernel(loop.stmt.location);
    add_footprints(footprints_of(summary, loop.stmt.location, executor_.state.guard));
  }
  piece.actions.push_back({.stmt = builder_.branch(has_run, statements)});
  return assembly_.add(piece);
}

}  // namespace avx2cuda::analysis
