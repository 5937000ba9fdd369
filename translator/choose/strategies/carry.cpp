// Loops that hand values from one iteration to the next: scans, linear recurrences, float sums in
// their order and running positions. Passes that store nothing find those values first. Histograms
// run the same way. See <avx2cuda/carry.h>.
#include <llvm/ADT/STLExtras.h>

#include "carry/plan.h"
#include "choose/strategies/carry_code.h"
#include "choose/strategies/carry_footprints.h"
#include "choose/strategies/list.h"

namespace avx2cuda::choose {
namespace {

Verdict in_passes(const Site& original) {
  if (const auto objection = objection_beyond_values(original.stmt, *original.summary, {}))
    return Verdict::no(objection->message);
  if (auto reason = original.hindrance_to_passes(); !reason.empty()) return Verdict::no(reason);
  Site site = original;
  Pass& pass = site.pass;
  const LoopSummary& summary = *site.summary;
  ParallelLoop loop{.iteration = {}, .build = build_carry};
  Path path = site.start;
  try {
    pass.scratch.here = site.stmt.location;
    loop.carries = carry::plan_carries(pass.scratch.program(), pass.terms,
                                       *iteration_of(pass.scratch, site.stmt, summary.cells),
                                       summary, crowded_roots(site.accesses, summary),
                                       pass.needs.last_values.contains(site.region.stmt));
    const CarryFootprints footprints = footprints_with(site, *loop.carries);
    if (const auto objection = objection_beyond_values(site.stmt, summary, footprints.checked))
      return Verdict::no(objection->message);
    loop.footprints = footprints.all;
    loop.final_values = footprints.final_positions;
    path.tasks.push_back({Require{footprints.requirements}});
  } catch (const dataflow::Declined& declined) {
    return near_miss(site, declined.cause, declined.location);
  }
  for (const carry::Cell* cell : loop.carries->cells) {
    if (cell->cell != nullptr) loop.reductions.push_back({.cell = cell->cell});
  }
  site.inspection = {};
  site.rests_on_inspection = false;
  return {in_parallel(site, std::move(loop), std::move(path))};
}

Verdict judge_carry(const Site& site) {
  return site.independence.objection ? in_passes(site) : Verdict::no("nothing keeps it serial");
}

// An inspector would only find that the iterations meet.
Verdict judge_tables(const Site& site) {
  bool is_bounded = site.rests_on_inspection;
  for_each_access(site.accesses,
                  [&](const Footprint& access) { is_bounded &= access.offset != nullptr; });
  return is_bounded ? in_passes(site) : Verdict::no("no inspector keeps it out of a small table");
}

}  // namespace

const Strategy kTables{.name = "tables", .judge = judge_tables};
const Strategy kCarry{.name = "carry", .judge = judge_carry};

}  // namespace avx2cuda::choose
