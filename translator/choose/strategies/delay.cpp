// Loops that keep a value for the next iteration, as in `previous = x[i]`. Each iteration works the
// value out again. It reads what the one before it read, so the usual check that no other iteration
// writes those bytes shows that it gets the same value.
#include <llvm/ADT/STLExtras.h>

#include "choose/loop_code.h"
#include "choose/strategies/list.h"
#include "ir/jumps.h"

namespace avx2cuda::choose {
namespace {

using analysis::Effects;
using analysis::LocalUse;
using ir::Statements;

// Whether an iteration leaves a value there that owes nothing to earlier ones.
bool starts_afresh(const LoopCell& cell, const LoopSummary& summary) {
  return cell.role == LoopCell::Role::Other && cell.type != nullptr &&
         !cell.end->is_carried_at(summary.depth);
}

bool has_any_jump(const ir::Stmt& body) {
  return has_jump(body, ir::StmtKind::Break) || has_jump(body, ir::StmtKind::Continue) ||
         contains(body, [](const ir::Stmt& stmt) {
           return stmt.kind == ir::StmtKind::Goto || stmt.kind == ir::StmtKind::Return;
         });
}

// Whether running the code once more would take long, or could show in anything but temporaries and
// counters.
bool leaves_traces(const Effects& effects, const LoopSummary& summary) {
  const auto is_harmed = [&](const LoopCell& cell) {
    return !cell.counts() && !starts_afresh(cell, summary) &&
           llvm::any_of(effects.writes, [&](const LocalUse& write) {
             return write.variable == cell.variable && write.bytes.overlaps(cell.bytes);
           });
  };
  return effects.writes_memory || effects.workload.has_loop || !effects.failures.empty() ||
         llvm::any_of(summary.cells, is_harmed);
}

// The statements of an iteration that lead to the last values of the variables. Empty if one of
// them cannot be run again.
Statements slice_of(const Site& site, std::set<const ir::Variable*> needed) {
  const LoopSummary& summary = *site.summary;
  Statements iteration = site.stmt.body->children;
  if (site.stmt.step != nullptr) iteration.push_back(site.pass.scratch.discard(site.stmt.step));
  analysis::Executor& executor = site.pass.executor_at({summary.iteration_start, Nest{}});
  std::vector<Effects> all_effects;
  for (const ir::Stmt* stmt : iteration) all_effects.push_back(executor.execute(*stmt));

  Statements slice;
  for (const auto& [stmt, effects] : llvm::reverse(llvm::zip(iteration, all_effects))) {
    const auto is_needed = [&](const LocalUse& write) { return needed.contains(write.variable); };
    if (llvm::none_of(effects.writes, is_needed)) continue;
    if (leaves_traces(effects, summary)) return {};
    slice.insert(slice.begin(), stmt);
    for (const LocalUse& read : effects.reads) needed.insert(read.variable);
    ir::walk(*stmt, {.on_expr = [&](const ir::Expr& expr) { needed.insert(expr.variable); }});
  }
  return slice;
}

Verdict judge_delay(const Site& site) {
  const LoopSummary& summary = *site.summary;
  const auto is_kept = [&](const LoopCell& cell) {
    return starts_afresh(cell, summary) &&
           summary.body.reads_older(*cell.variable, cell.bytes, summary.began);
  };
  const auto has_fixed_steps = [](const LoopCell& cell) {
    return cell.period.empty() && llvm::all_of(cell.steps, std::mem_fn(&Term::is_constant));
  };
  if (llvm::none_of(summary.cells, is_kept))
    return Verdict::no("it keeps no fresh value for later");
  if (!llvm::all_of(summary.cells, has_fixed_steps)) return Verdict::no("a step is not constant");
  if (has_any_jump(*site.stmt.body)) return Verdict::no("it holds a jump");
  if (auto reason = site.hindrance_to_rewriting(); !reason.empty()) return Verdict::no(reason);

  Pass& pass = site.pass;
  ir::Builder& make = pass.scratch;
  make.here = site.stmt.location;
  Workshop shop(make, pass.terms);
  Path path = site.start;
  Statements in_first;
  Statements in_others;
  std::set<const ir::Variable*> kept;
  for (const LoopCell& cell : summary.cells) {
    if (cell.counts()) in_others.push_back(shop.advance(cell, pass.terms.constant(-1)));
    if (!is_kept(cell)) continue;
    const ir::Node place = place_of(make, cell);
    const ir::Variable* first = make.variable("first_" + cell.variable->source().name, place->type);
    run_whole(pass, *make.declare(first, make.load(place)), path);
    in_first.push_back(make.store(place, make.load(first)));
    kept.insert(cell.variable);
  }
  const Statements slice = slice_of(site, kept);
  if (slice.empty()) return Verdict::no("what gives the value cannot run twice");
  llvm::append_range(in_others, slice);

  const ir::Type* index = make.types().integer(8, true);
  const ir::Variable* rounds = make.variable("rounds", index);
  run_whole(pass, *make.declare(rounds, make.zero(index)), path);
  ir::Stmt* stmt = resumed(make, site.stmt);
  stmt->body = make.block(
      {make.branch(make.binary(ir::Op::Less, make.zero(index), make.load(rounds)),
                   keeping_counters(make, summary, *make.block(in_others)), in_first),
       make.evaluate(make.update(ir::Op::Add, make.local(rounds), make.integer(index, 1), index)),
       site.stmt.body});
  Verdict verdict = judge_rewritten(site, *stmt, std::move(path));
  verdict.objection.reset();  // It would name the variables that were added.
  return verdict;
}

}  // namespace

const Strategy kDelay{.name = "delay", .judge = judge_delay};

}  // namespace avx2cuda::choose
