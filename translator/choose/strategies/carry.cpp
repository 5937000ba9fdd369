// Loops that hand values from one iteration to the next: scans, linear recurrences and float sums
// in their order. Passes that store nothing find those values first. See <avx2cuda/carry.h>.
#include <llvm/ADT/STLExtras.h>

#include "analysis/loops/sampling.h"
#include "carry/plan.h"
#include "choose/strategies/carry_code.h"
#include "choose/strategies/list.h"

namespace avx2cuda::choose {
namespace {

// Those passes read what is there before the iteration, so it must not read back what it stores.
Footprints reads_apart_from_earlier_writes(Terms& terms, const Footprints& footprints) {
  Footprints checks;
  Footprints writes;
  for (const Footprint& footprint : footprints) {
    llvm::append_range(writes, analysis::only_accesses({footprint}, true));
    const Footprints reads = analysis::only_accesses({footprint}, false);
    bool has_read = false;
    for_each_access(reads, [&](const Footprint&) { has_read = true; });
    if (has_read && !written_roots(writes).empty())
      checks.push_back(kept_apart(terms, {writes, reads}));
  }
  return checks;
}

std::string hindrance_to_passes(const Site& site) {
  const Pass& pass = site.pass;
  if (!site.independence.objection || site.independence.objection->id != "loop-carried-value")
    return "no carried value is what keeps it serial";
  if (site.start.nest) return "it lies in a nest";
  if (site.is_short) return "it is short";
  if (site.vouched_levels != 0) return "the user vouches for it";
  if (pass.call.sets_modes) return "the function sets the floating-point modes";
  return pass.needs.last_values.contains(site.region.stmt) ? site.hindrance() : "";
}

Verdict near_miss(const Site& site, const dataflow::Declined& declined) {
  Verdict verdict = Verdict::no(declined.cause);
  verdict.objection = site.independence.objection;
  const bool is_near = declined.location.file == site.stmt.location.file;
  const std::string place = is_near ? " at line " + std::to_string(declined.location.line) : "";
  if (verdict.objection) {
    verdict.objection->remedy = "what prevents a parallel form is that" + place +
                                (is_near ? ", " : " ") + declined.cause + "; " +
                                verdict.objection->remedy;
  }
  return verdict;
}

Verdict judge_carry(const Site& original) {
  if (auto reason = hindrance_to_passes(original); !reason.empty()) return Verdict::no(reason);
  Site site = original;
  Pass& pass = site.pass;
  const LoopSummary& summary = *site.summary;
  Footprints checked = resolve(pass.terms, site.checks, pass.extents);
  llvm::append_range(checked, site.accesses);
  if (const auto objection = objection_beyond_values(site.stmt, summary, checked))
    return Verdict::no(objection->message);

  ParallelLoop loop{.iteration = {}, .build = build_carry};
  try {
    for_each_access(site.accesses, [](const Footprint& access) {
      if (access.offset == nullptr)
        throw dataflow::Declined{"it reads at places that only the data shows", access.location};
    });
    const Footprints checks = reads_apart_from_earlier_writes(pass.terms, summary.body.footprints);
    for (const Footprint& check : resolve(pass.terms, checks, pass.extents)) {
      if (const Footprint* culprit = find_dependence(check.count, check.depth, check.children))
        throw dataflow::Declined{"it reads back what it stores", culprit->location};
    }
    llvm::append_range(site.checks, checks);
    pass.scratch.here = site.stmt.location;
    loop.carries =
        carry::plan_carries(pass.scratch.program(), pass.terms,
                            *iteration_of(pass.scratch, site.stmt, summary.cells), summary);
  } catch (const dataflow::Declined& declined) {
    return near_miss(site, declined);
  }
  for (const carry::Cell* cell : loop.carries->cells)
    loop.reductions.push_back({.cell = cell->cell});
  site.inspection = {};
  return {in_parallel(site, std::move(loop), site.start)};
}

}  // namespace

const Strategy kCarry{.name = "carry", .judge = judge_carry};

}  // namespace avx2cuda::choose
