// What each call must check for a loop with carried values.
#pragma once

#include "carry/plan.h"
#include "choose/strategy.h"

namespace avx2cuda::choose {

struct CarryFootprints {
  // Of one iteration, as a run records them. The first iteration stands for all in tables and
  // walks.
  Footprints all{};
  Footprints checked{};  // Resolved, with the site's checks, and without the tables.
  Footprints requirements{};
  std::map<const LoopCell*, const Term*> final_positions{};
};

// Those that are written, and where iterations seem to meet.
TermList crowded_roots(const Site& site);

// Throws dataflow::Declined.
CarryFootprints footprints_with(const Site& site, const carry::Plan& plan);

// A pass that stores nothing reads what was there before the iteration, which therefore must not
// read back what it stores.
Footprints reads_apart_from_earlier_writes(Terms& terms, const Footprints& footprints);

}  // namespace avx2cuda::choose
