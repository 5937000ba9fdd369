// Loops that store, and keep an extreme that a NaN can lead astray. To notice one or to
// recover, an iteration may run twice, which does no harm if it reads nothing that it writes.
#include "analysis/loops/sampling.h"
#include "choose/loop_code.h"
#include "choose/strategies/list.h"

namespace avx2cuda::choose {
namespace {

Verdict judge_probe(const Site& site) {
  if (!site.independence.repeats_stores)
    return Verdict::no("no iteration with stores must run twice");
  if (auto reason = site.hindrance_to_rewriting(); !reason.empty()) return Verdict::no(reason);
  bool is_placed = true;
  for_each_access(site.accesses,
                  [&](const Footprint& access) { is_placed &= !access.is_indirect; });
  if (!is_placed) return Verdict::no("its addresses depend on data");
  Pass& pass = site.pass;
  const Footprint check = reads_apart_from_writes(pass.terms, site.accesses)[0];
  if (find_dependence(check.count, check.depth, check.children) != nullptr)
    return Verdict::no("an iteration reads what it stores");
  const auto checks = [&](const LoopSummary& summary) {
    return reads_apart_from_writes(pass.terms, summary.body.footprints);
  };
  Verdict verdict = judge_rewritten(site, *resumed(pass.scratch, site.stmt), site.start,
                                    {.checks = checks, .is_repeatable = true});
  verdict.objection.reset();
  return verdict;
}

}  // namespace

const Strategy kProbe{.name = "probe", .judge = judge_probe, .falls_back_to_rounds = true};

}  // namespace avx2cuda::choose
