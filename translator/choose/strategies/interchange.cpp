// Loops that must run in order for what they do to memory, around loops that need not, as `k` is
// around `j` in `z[j] += x[k] * y[k][j]`. The outer loop moves inside each inner one. Every element
// keeps its order of operations, because each call checks that the new iterations do not meet.
#include <llvm/ADT/STLExtras.h>

#include "analysis/loops/sampling.h"
#include "choose/inspection.h"
#include "choose/loop_code.h"
#include "choose/strategies/list.h"
#include "choose/strategies/loop_parts.h"

namespace avx2cuda::choose {
namespace {

// The outer loop with what varies in it, and with the body of at most one inner loop.
const ir::Stmt* outer_loop(const Site& site, const std::vector<LoopPart>& parts,
                           const LoopPart* inner) {
  ir::Builder& make = site.pass.scratch;
  ir::Statements iteration;
  make.here = site.stmt.location;
  ir::Statements guarded;
  for (const auto [k, part] : llvm::enumerate(parts)) {
    ir::Statements& list = part.flag != nullptr ? guarded : iteration;
    if (part.kind == LoopPart::Kind::Varying) list.push_back(part.stmt);
    if (&part == inner) list.push_back(inner->stmt->body);
    if (!guarded.empty() && (k + 1 == parts.size() || parts[k + 1].flag != part.flag))
      iteration.push_back(make.branch(make.load(part.flag), std::exchange(guarded, {})));
  }
  ir::Stmt* outer = make.statement(ir::StmtKind::While, site.stmt.expr);
  outer->body = make.block(iteration);
  return outer;
}

const ir::Stmt* turned_round(const Site& site, const std::vector<LoopPart>& parts,
                             const LoopPart& inner) {
  ir::Builder& make = site.pass.scratch;
  ir::Stmt* loop = resumed(make, *inner.stmt);
  loop->promise = {};  // It held for one iteration of the outer loop.
  loop->body = make.block(keeping_counters(make, *site.summary, *outer_loop(site, parts, &inner)));
  return loop;
}

// Each inner loop now ends before the next begins, so no two of them may meet either.
Verdict follow_parts(const Site& site, const std::vector<LoopPart>& parts, Path path) {
  std::vector<Footprints> loops;
  for (const LoopPart& part : parts) {
    if (part.kind == LoopPart::Kind::Fixed) run_whole(site.pass, *part.stmt, path);
    if (part.given != nullptr) site.pass.give(path, *part.stmt->variable, part.given);
    if (part.kind != LoopPart::Kind::Loop) continue;
    Site inner = site;
    inner.outcome.location = part.stmt->location;
    Verdict verdict = judge_rewritten(inner, *turned_round(site, parts, part), path.fork());
    if (!verdict.path) return Verdict::no("with this loop inside it, " + verdict.why_not);
    const ParallelLoop& loop = *verdict.path->outcomes.back().loop;
    loops.push_back(footprints_of(*loop.summary, part.stmt->location, loop.guard));
    path.append(std::move(*verdict.path));
  }
  if (loops.size() == 1) return {std::move(path)};
  if (!path.nest) return Verdict::no("it holds several loops, and lies in no nest");
  Terms& terms = site.pass.terms;
  const Footprint check = kept_apart(terms, loops);
  if (find_dependence(check.count, check.depth, resolve(terms, check.children, site.pass.extents)))
    return Verdict::no("its inner loops meet in memory");
  path.tasks.push_back({Require{{check}}});
  return {std::move(path)};
}

// Inside the outer loop of a nest, this one would keep the inner loop on one group.
bool holds_wide_nest(const Site& site) {
  if (site.start.nest || site.levels_of_long_loops() < 2) return false;
  if (site.holds_large_nest()) return true;
  const std::optional<Path> rounds = kRounds.judge(site).path;
  return rounds && llvm::any_of(rounds->decisions,
                                [](const Decision& each) { return each.strategy == kNest.name; });
}

Verdict judge_interchange(const Site& site) {
  Pass& pass = site.pass;
  const LoopSummary& summary = *site.summary;
  if (!summary.body.workload.has_loop) return Verdict::no("it holds no loop");
  if (!site.independence.meets_in_memory || !site.independence.reductions.empty())
    return Verdict::no("memory is not all that keeps it serial");
  if (!summary.ends_at_header || summary.is_full_strip != nullptr || !summary.body.failures.empty())
    return Verdict::no("it may end in the middle of an iteration");
  bool is_placed = true;
  for_each_access(site.accesses, [&](const Footprint& access) {
    if (site.start.nest && is_through(access, site.start.nest->inspected_roots)) return;
    is_placed &= !access.base->is(TermKind::Foreign) && !(access.writes && access.is_indirect);
  });
  if (!is_placed) return Verdict::no("its addresses depend on data");
  const std::vector<LoopPart> parts = parts_of(site);
  if (parts.empty())
    return Verdict::no("its inner loops, or the values around them, depend on its order");

  if (holds_wide_nest(site)) return Verdict::no("the nest in it fills more of the GPU in rounds");

  // What has moved out of the loop must not run if that has no iteration.
  ir::Builder& make = pass.scratch;
  make.here = site.stmt.location;
  Path path = site.start;
  const ir::Variable* runs = make.variable("has_iterations", make.types().boolean());
  const ir::Stmt* negation =
      make.declare(make.variable("has_none", runs->type), make.unary(ir::Op::Not, make.load(runs)));
  run_whole(pass, *make.declare(runs, site.stmt.expr), path);
  Branch branch{.location = site.stmt.location, .sides = {}};
  std::array<Path, 2> sides = fork_on(pass, *runs, *negation, branch, path);
  Verdict inside = follow_parts(site, parts, sides[0]);
  if (!inside.path) return inside;
  // This moves the counters on, and has the reads that the original makes around empty inner loops.
  run_whole(pass, *outer_loop(site, parts, nullptr), *inside.path);
  join(pass, std::move(branch), {std::move(*inside.path), std::move(sides[1])}, path);
  return {std::move(path)};
}

}  // namespace

const Strategy kInterchange{.name = "interchange",
                            .judge = judge_interchange,
                            .keeps_iterations_whole = false,
                            .falls_back_to_rounds = true};

}  // namespace avx2cuda::choose
