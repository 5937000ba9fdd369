// A nest that cannot be spread has one group for each row, which is too few for a few long rows.
// So each call chooses between that and rounds of the host, which launch the inner loops.
#include <llvm/ADT/STLExtras.h>

#include "analysis/loops/sampling.h"
#include "choose/strategies/list.h"

namespace avx2cuda::choose {
namespace {

Verdict judge_shape(const Site& site) {
  const auto inner = llvm::find_if(site.accesses, [](const Footprint& footprint) {
    return footprint.kind == Footprint::Kind::Loop && footprint.count->counters == 0 &&
           !is_short(footprint.count);
  });
  if (inner == site.accesses.end()) return Verdict::no("it holds no long loop of a fixed length");
  if (site.start.nest) return Verdict::no("it lies in a nest");
  if (site.independence.rests_on_promise) return Verdict::no("the user vouches for it");
  if (site.rests_on_inspection) return Verdict::no("its inspector makes that choice");
  Verdict rows = judge_whole_iterations(site);
  if (!rows.path) return rows;
  Verdict rounds = kRounds.judge(site);
  if (!rounds.path) return rounds;

  report_only(*rows.path, *rounds.path);
  Terms& terms = site.pass.terms;
  const Term* has_long_rows =
      terms.less(terms.scale(site.summary->count, kIterationsPerRound), inner->count);
  Path path = site.start;
  join(site.pass, {.location = site.stmt.location, .condition = has_long_rows, .sides = {}},
       {std::move(*rounds.path),
        or_in_order(site, std::move(*rows.path), site.independence.repeats_stores)},
       path);
  return {std::move(path)};
}

}  // namespace

const Strategy kShape{.name = "shape",
                      .judge = judge_shape,
                      .keeps_iterations_whole = false,
                      .is_one_attempt = false};

}  // namespace avx2cuda::choose
