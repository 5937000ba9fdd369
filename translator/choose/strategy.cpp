#include "choose/strategy.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "analysis/loops/sampling.h"
#include "analysis/loops/upper_bound.h"
#include "choose/inspection.h"
#include "choose/loop_code.h"
#include "choose/strategies/list.h"
#include "ir/effects.h"
#include "ir/walk.h"

namespace avx2cuda::choose {
namespace {

constexpr std::int64_t kFewIterations = 16;
constexpr std::int64_t kMinorIterations = 1024;
constexpr std::uint64_t kLargeEffort = 16'000;

const Term* known_count(const LoopSummary& summary) {
  return summary.count != nullptr && summary.count->is_known() ? summary.count : nullptr;
}

bool runs_at_most(const LoopSummary& summary, std::int64_t most) {
  const Term* count = known_count(summary);
  return count != nullptr && count->is_constant() &&
         count->value <= (summary.body.workload.has_loop ? 0 : most);
}

bool may_be_tail(const LoopSummary& summary) {
  return summary.has_other_exits && summary.body.workload.widest_vector == 0 &&
         llvm::any_of(summary.cells,
                      [](const LoopCell& cell) { return cell.counts() && cell.initial->is_data; });
}

int levels_in(const Footprints& footprints) {
  int levels = 0;
  for (const Footprint& each : footprints) {
    const bool is_long = each.kind == Footprint::Kind::Loop && !is_short(each.count);
    levels = std::max(levels, levels_in(each.children) + (is_long ? 1 : 0));
  }
  return levels;
}

// A float counts exactly while it stays within the width of its significand.
const Term* counts_exactly(Terms& terms, const LoopCell& cell, const Term* count) {
  const std::int64_t room =
      (std::int64_t{1} << (cell.element.bytes == 4 ? 24 : 53)) - cell.largest_initial;
  std::int64_t step = 1;
  for (const Term* lane : cell.steps) step = std::max(step, std::abs(lane->value));
  return terms.less(count, terms.constant((room / step) + 1));
}

void judge_independence(Site& site) {
  Pass& pass = site.pass;
  site.accesses = resolve(pass.terms, site.summary->body.footprints, pass.extents);
  Footprints checked = resolve(pass.terms, site.checks, pass.extents);
  llvm::append_range(checked, site.accesses);
  const auto judge = [&](const TermList& inspected) {
    return judge_loop(pass.terms, site.stmt, *site.summary,
                      without_accesses_through(checked, inspected), pass.may_reassociate,
                      site.vouched_levels > 0, site.is_repeatable);
  };
  // The nest's inspector vouches only for the innermost loops that write, or for what they become.
  const std::optional<Nest>& nest = site.start.nest;
  const auto writes_inside = [](const Footprint& each) {
    return !written_roots(each.children).empty();
  };
  const bool is_vouched_for =
      nest && (!nest->writes_inspected_roots || &site.stmt != site.region.stmt ||
               llvm::none_of(site.accesses, writes_inside));
  site.independence = judge(is_vouched_for ? nest->inspected_roots : TermList{});
  const bool meets = site.independence.meets_in_memory;
  // The host is better off running the outer loop of a few planes.
  const Term* count = known_count(*site.summary);
  const bool is_few = count != nullptr && count->is_constant() && count->value <= kFewIterations;
  if ((!site.independence.objection || (meets && !is_few)) && !pass.needs.stays_whole)
    site.inspection = inspect_loop(pass, site.start, site.stmt, *site.summary);
  if (meets && !site.inspection.roots.empty()) {
    site.independence = judge(site.inspection.roots);
    site.rests_on_inspection = !site.independence.objection;
  }
  // The counter of an inner loop, if it is declared outside, would pass for such a flag.
  std::erase_if(site.independence.reductions, [&](const analysis::Reduction& each) {
    return each.operation == analysis::Operation::Mark &&
           !site.summary->builds_on_itself(*each.cell) &&
           !pass.needs.marks.contains(site.region.stmt);
  });
  if (const auto name = pass.needs.last_values.find(site.region.stmt);
      name != pass.needs.last_values.end() && site.part != Part::BesideChain) {
    site.independence.objection = conditional_write_objection(name->second, site.stmt.location);
  }
}

using Strategies = std::span<const Strategy* const>;

Verdict decide(const Site& site, Strategies strategies, bool only_whole_iterations,
               Decision& decision);

Path either(const Site& site, Path first, Path second, bool is_quiet) {
  report_only(first, second);
  second.decisions.clear();
  Path path = site.start;
  join(site.pass, {.location = site.stmt.location, .is_quiet = is_quiet, .sides = {}},
       {std::move(first), std::move(second)}, path);
  return path;
}

bool may_fall_back(const Site& site) {
  return site.pass.needs.attempts() && !site.start.nest && site.start.stands_for == nullptr;
}

Path with_fallback(const Site& site, Strategies strategies, Path spread) {
  if (strategies[0]->falls_back_to_others && may_fall_back(site)) {
    Decision unheard;
    if (std::optional<Path> other = decide(site, strategies.subspan(1), false, unheard).path)
      return either(site, std::move(spread), std::move(*other), true);
  }
  return or_in_order(site, std::move(spread), strategies[0]->falls_back_to_rounds);
}

Verdict decide(const Site& site, Strategies strategies, bool only_whole_iterations,
               Decision& decision) {
  decision.location = site.stmt.location;
  std::optional<ir::Diagnostic> objection = site.independence.objection;
  for (const auto [number, strategy] : llvm::enumerate(strategies)) {
    if (only_whole_iterations && !strategy->keeps_iterations_whole) continue;
    Verdict verdict = strategy->judge(site);
    if (verdict.path) {
      // Earlier strategies may have found a closer cause for a loop that is only fed.
      for (LoopOutcome& outcome : verdict.path->outcomes) {
        if (outcome.is_fed && outcome.location.line == site.stmt.location.line)
          outcome.objection = objection;
      }
      if (strategy->is_one_attempt && !only_whole_iterations)
        verdict.path = with_fallback(site, strategies.subspan(number), std::move(*verdict.path));
      decision.strategy = strategy->name;
      verdict.path->decisions.insert(verdict.path->decisions.begin(), decision);
      return verdict;
    }
    decision.refusals.emplace_back(strategy->name, verdict.why_not);
    if (verdict.objection) objection = verdict.objection;
  }
  return {.why_not = objection ? objection->message : "no strategy keeps its iterations whole",
          .objection = objection};
}

// A loop whose bound a kernel has computed can be spread once the host has waited for that.
bool fetch_bounds(const Site& site, Path& path) {
  const LoopSummary& summary = *site.summary;
  if (summary.count == nullptr || summary.count->is_known() || summary.has_other_exits ||
      site.stmt.expr == nullptr) {
    return false;
  }
  const ir::Variables changed = variables_of(summary.cells);
  ir::walk(*site.pass.scratch.evaluate(site.stmt.expr), {.on_expr = [&](const ir::Expr& expr) {
    if (expr.kind == ir::ExprKind::Local && path.state.has(*expr.variable) &&
        !llvm::is_contained(changed, expr.variable)) {
      fetch(site.pass, *expr.variable, site.stmt.location, path);
    }
  }});
  return !path.tasks.empty();
}

// Nothing if its iterations do not need the host.
std::optional<bool> follow_loop_with_host_work(Pass& pass, const wrap::Region& loop, Path& path) {
  const bool may_need_host = contains(*loop.stmt, [](const ir::Expr& expr) {
    return expr.function != nullptr ? expr.function->needs_host : effect_of(expr).needs_host;
  });
  if (!may_need_host) return std::nullopt;
  Site site = [&] {
    const llvm::SaveAndRestore sketching(pass.executor_at(path).is_sketching, true);
    return site_at(pass, loop, *loop.stmt, path.fork());
  }();
  const LoopSummary& summary = *site.summary;
  const Footprint* work = find_host_work(summary.body.footprints);
  if (work == nullptr) return std::nullopt;
  site.outcome = {.location = loop.stmt->location,
                  .weight = weight_of(known_count(summary), {}, summary.body.workload),
                  .is_minor = runs_at_most(summary, kMinorIterations),
                  .holds_loop = summary.body.workload.has_loop};
  const Strategy* const strategies[] = {&kOwnBlocks, &kRounds};
  Decision decision;
  if (Verdict verdict = decide(site, strategies, false, decision); verdict.path) {
    path.append(std::move(*verdict.path));
    return true;
  }
  path.decisions.push_back(decision);
  site.outcome.objection = host_work_objection(loop.stmt->location, work->location);
  path.outcomes.push_back(site.outcome);
  return false;
}

}  // namespace

Site site_at(Pass& pass, const wrap::Region& region, const ir::Stmt& stmt, Path start) {
  const analysis::Peeks::Mark mark = pass.peeks.mark();
  analysis::Executor& executor = pass.executor_at(start);
  const std::uint64_t spent = executor.spent();
  const auto summary = std::make_shared<LoopSummary>(executor.summarize(stmt));
  return {pass, region, stmt, std::move(start), mark, summary, executor.spent() - spent};
}

bool Site::hands_on(const LoopCell& cell) const {
  if (cell.role != LoopCell::Role::Other) return false;
  return llvm::is_contained(summary->body.observed, cell.carried) ||
         summary->body.reads_older(*cell.variable, cell.bytes, summary->began) ||
         (cell.end->is_carried_at(summary->depth) && pass.needs.marks.contains(region.stmt));
}

int Site::levels_of_long_loops() const { return levels_in(accesses); }

bool Site::holds_large_nest() const { return effort > kLargeEffort && levels_of_long_loops() >= 2; }

std::string Site::hindrance() const {
  if (independence.objection) return independence.objection->message;
  if (!start.nest) return "";
  // The runtime takes a promise for all levels of a nest or for none.
  if (start.nest->rests_on_promise ? vouched_levels == 0 : independence.rests_on_promise)
    return "a promise covers only part of the nest";
  if (!independence.reductions.empty()) return "it accumulates within a nest";
  if (summary->count->counters != 0 &&
      (is_short || analysis::upper_bound_for_host(pass.terms, summary->count) == nullptr))
    return "its trip count varies within the nest";
  if (!summary->ends_at_header) return "it ends in the middle of an iteration, within a nest";
  return start.nest->rank == kMaxRank ? "the nest has no room for another level" : "";
}

// Rewriting covers complete iterations only, so only counters may change after the last of them.
// And it rests on each call's checks, which a promise would waive.
std::string Site::hindrance_to_rewriting() const {
  if (is_rewritten) return "it has been rewritten";
  if (start.nest || is_short) return start.nest ? "it lies in a nest" : "it is short";
  if (stmt.kind == ir::StmtKind::DoWhile) return "it is tested last";
  if (!summary->ends_at_header || does_more_than_count(*stmt.expr, summary->cells))
    return "the iteration in which it ends does more than count";
  if (llvm::is_contained(variables_of(summary->cells), pass.call.modes))
    return "it changes the floating-point modes";
  if (pass.needs.last_values.contains(region.stmt)) return hindrance();
  return vouched_levels != 0 ? "the user vouches for it" : "";
}

std::string Site::hindrance_to_passes() const {
  if (start.nest) return "it lies in a nest";
  if (is_short) return "it is short";
  if (holds_large_nest()) return "it holds a large nest";
  if (vouched_levels != 0) return "the user vouches for it";
  return pass.call.sets_modes ? "the function sets the floating-point modes" : "";
}

bool follow_loop(Pass& pass, const wrap::Region& loop, Path& path) {
  const ir::Stmt& stmt = *loop.stmt;
  if (auto followed = follow_loop_with_host_work(pass, loop, path)) return *followed;
  Site site = site_at(pass, loop, stmt, path.fork());
  const LoopSummary& summary = *site.summary;
  if (runs_at_most(summary, kFewIterations)) return false;
  if (Path fetched = path.fork(); fetch_bounds(site, fetched) && follow_loop(pass, loop, fetched) &&
                                  fetched.has_long_parallel_loop) {
    path.append(std::move(fetched));
    return true;
  }
  site.vouched_levels = std::max(stmt.promise.given ? stmt.promise.collapse : 0,
                                 path.nest ? path.nest->vouched_levels : 0);
  judge_independence(site);
  const Term* count = known_count(summary);
  site.is_short = count != nullptr && !summary.body.workload.has_loop && is_short(count);
  // Such a loop works out a number, as a power by squaring does.
  const bool is_arithmetic = count == nullptr && summary.body.footprints.empty() &&
                             summary.body.workload.widest_vector == 0;
  site.outcome = {.location = stmt.location,
                  .weight = weight_of(is_arithmetic ? pass.terms.constant(kFewIterations) : count,
                                      site.accesses, summary.body.workload),
                  .is_minor = is_arithmetic || runs_at_most(summary, kMinorIterations),
                  .holds_loop = summary.body.workload.has_loop,
                  .may_be_tail = may_be_tail(summary)};

  Decision decision;
  // What is left are the standard library's checks, which only one group can make.
  const Footprint* work = find_host_work(summary.body.footprints);
  if (work != nullptr)
    site.independence.objection = host_work_objection(stmt.location, work->location);
  const Strategy* const only_rounds[] = {&kRounds};
  Verdict verdict =
      decide(site, work != nullptr ? Strategies(only_rounds) : kStrategies, false, decision);
  if (verdict.path) {
    path.append(std::move(*verdict.path));
    return true;
  }
  path.decisions.push_back(decision);
  site.outcome.objection = verdict.objection;
  if (verdict.objection && !site.is_short && !path.nest) path.outcomes.push_back(site.outcome);
  return false;
}

Path or_in_order(const Site& site, Path spread, bool prefers_rounds) {
  Pass& pass = site.pass;
  if (!may_fall_back(site)) return spread;
  std::optional<Path> in_order;
  if (prefers_rounds || site.rests_on_inspection) in_order = kRounds.judge(site).path;
  if (!in_order) {
    pass.scratch.here = site.stmt.location;
    run_whole(pass, *resumed(pass.scratch, site.stmt), in_order.emplace(site.start));
  }
  return either(site, std::move(spread), std::move(*in_order), false);
}

Verdict judge_whole_iterations(const Site& site) {
  Decision decision;
  return decide(site, kStrategies, true, decision);
}

Verdict judge_as_nest_or_whole(Site& site) {
  site.is_rewritten = true;
  judge_independence(site);
  if (!site.pass.needs.whole_iterations.contains(site.region.stmt)) {
    if (Verdict nest = kNest.judge(site); nest.path) return nest;
  }
  return judge_whole_iterations(site);
}

Verdict judge_rewritten(const Site& original, const ir::Stmt& stmt, Path start,
                        const Rewriting& rewriting) {
  Site site = site_at(original.pass, original.region, stmt, std::move(start));
  site.checks = original.checks;
  if (rewriting.checks) llvm::append_range(site.checks, rewriting.checks(*site.summary));
  site.is_repeatable = rewriting.is_repeatable;
  site.is_rewritten = !rewriting.may_go_on;
  site.part = std::max(original.part, rewriting.part);
  site.outcome = original.outcome;
  judge_independence(site);
  return judge_whole_iterations(site);
}

Verdict near_miss(const Site& site, const std::string& cause, const ir::Location& location) {
  Verdict verdict = Verdict::no(cause);
  std::optional<ir::Diagnostic> objection = site.independence.objection;
  if (!objection || objection->id == "loop-carried-memory") return verdict;
  const bool is_near = location.file == site.stmt.location.file && location.line != 0;
  const std::string place = is_near ? "at line " + std::to_string(location.line) + ", " : "";
  objection->remedy = place + cause + "; " + objection->remedy;
  verdict.objection = objection;
  return verdict;
}

Path in_parallel(const Site& site, ParallelLoop loop, Path path) {
  Pass& pass = site.pass;
  const LoopSummary& summary = *site.summary;
  loop.is_rearranged = site.start.stands_for != nullptr;
  loop.source = loop.is_rearranged ? site.start.stands_for : site.region.stmt;
  loop.stmt = &site.stmt;
  loop.part = site.part;
  loop.summary = site.summary;
  loop.accesses = site.accesses;
  loop.checks = site.checks;
  loop.inspection = site.inspection;
  loop.guard = path.state.guard;
  loop.rests_on_promise = site.independence.rests_on_promise;
  if (site.start.nest && summary.count->counters != 0) {
    loop.most = analysis::upper_bound_for_host(pass.terms, summary.count);
    loop.is_within_count = pass.scratch.variable("is_within_count", pass.scratch.types().boolean());
  }
  analysis::Executor& executor = pass.executor_at(path);
  executor.skip_iterations(summary);
  for (const auto& [cell, value] : loop.final_values)
    executor.set(*cell->variable, cell->bytes, value);
  path.state = loop.after = executor.state;

  Footprints requirements = requirements_of(summary, site.stmt.location, loop.guard);
  for (const LoopCell& cell : summary.cells) {
    if (cell.role != LoopCell::Role::FloatInduction) continue;
    requirements.push_back(
        parallel_requirement(counts_exactly(pass.terms, cell, summary.count), site.stmt.location,
                             "a float counter would lose precision", loop.guard));
  }
  LoopOutcome outcome = site.outcome;
  outcome.reorders_floats =
      llvm::any_of(loop.reductions, std::mem_fn(&analysis::Reduction::reorders_floats));
  outcome.loop = std::make_shared<ParallelLoop>(std::move(loop));
  path.tasks.push_back({Require{requirements}});
  path.tasks.push_back({outcome.loop});
  if (outcome.loop->build != nullptr && !site.is_short) path.outcomes.push_back(outcome);
  path.has_parallel_loop = true;
  path.has_long_parallel_loop |= !site.is_short;

  if (summary.ends_at_header && site.stmt.kind == ir::StmtKind::DoWhile) return path;
  pass.scratch.here = site.stmt.location;
  run_whole(pass,
            summary.ends_at_header ? *pass.scratch.discard(site.stmt.expr)
                                   : *resumed(pass.scratch, site.stmt),
            path);
  return path;
}

void report_only(Path& heard, Path& other) {
  const bool reorders_floats =
      llvm::any_of(std::exchange(other.outcomes, {}), std::mem_fn(&LoopOutcome::reorders_floats));
  for (LoopOutcome& outcome : heard.outcomes) outcome.reorders_floats |= reorders_floats;
}

void repeat(const Site& site, Path& inner) {
  const double iterations = analysis::weight_of(known_count(*site.summary), {}, {.operations = 1});
  for (LoopOutcome& outcome : inner.outcomes) outcome.weight *= iterations;
}

}  // namespace avx2cuda::choose
