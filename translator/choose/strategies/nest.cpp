// Parallel loops that hold others. An iteration is divided as the whole call is, so that the inner
// loops' kernels take both counters.
#include "choose/strategies/list.h"

namespace avx2cuda::choose {
namespace {

Verdict judge_nest(const Site& site) {
  Pass& pass = site.pass;
  const LoopSummary& summary = *site.summary;
  if (!summary.body.workload.has_loop) return Verdict::no("it holds no loop");
  if (auto reason = site.hindrance(); !reason.empty()) return Verdict::no(reason);
  if (!site.independence.reductions.empty()) return Verdict::no("it accumulates");
  if (!summary.ends_at_header || site.region.flag == nullptr || site.region.has_left != nullptr)
    return Verdict::no("it may end in the middle of an iteration");
  const bool writes_rows = site.inspection.writes && site.rests_on_inspection;
  if (writes_rows && site.inspection.with_inner_loops.empty())
    return Verdict::no("only an inspector can tell where its rows lie");
  if (pass.needs.whole_iterations.contains(&site.stmt))
    return Verdict::no("a value would have to pass between the kernels of an iteration, or out");

  const std::optional<Nest>& outer = site.start.nest;
  Path inner{
      .state = summary.iteration_start,
      .nest = Nest{.rank = outer ? outer->rank + 1 : 1,
                   .vouched_levels = std::max(site.vouched_levels, 1U) - 1,
                   .rests_on_promise =
                       outer ? outer->rests_on_promise : site.independence.rests_on_promise,
                   .written_roots = written_roots(site.accesses),
                   .inspected_roots = outer                      ? outer->inspected_roots
                                      : site.rests_on_inspection ? site.inspection.roots
                                                                 : TermList{},
                   .writes_inspected_roots = outer ? outer->writes_inspected_roots : writes_rows},
      .fence = site.start.fence,
      .stands_for = site.start.stands_for};
  // What the iterations only seem to carry is never read.
  for (const LoopCell& cell : summary.cells) {
    if (cell.role != LoopCell::Role::Other) continue;
    pass.set(inner, *cell.variable, cell.bytes,
             pass.terms.opaque({}, cell.carried->element, cell.carried->bases));
  }
  const bool is_tested_last = site.stmt.kind == ir::StmtKind::DoWhile;
  follow(pass, is_tested_last ? site.region.body : site.region.test, inner);
  follow(pass, is_tested_last ? site.region.test : site.region.body, inner);
  if (!inner.has_long_parallel_loop) return Verdict::no("no long loop in it is parallel");

  repeat(site, inner);
  Path path = site.start;
  ParallelLoop loop{.iteration = path.absorb(std::move(inner))};
  Site whole = site;
  if (writes_rows) {
    whole.inspection.footprints = site.inspection.with_inner_loops;
  } else if (site.inspection.writes) {
    whole.inspection = {};
  }
  return {in_parallel(whole, std::move(loop), std::move(path))};
}

}  // namespace

const Strategy kNest{.name = "nest", .judge = judge_nest, .keeps_iterations_whole = false};

}  // namespace avx2cuda::choose
