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

// These two keep the loops around the accesses. The first drops requirements, spans and idle loops.
Footprints without_conditions(Footprints footprints);
Footprints only_accesses_through(Footprints footprints, const TermList& roots);
Footprint all_iterations(const LoopSummary& summary, const Footprints& body, bool is_independent);

// Those that are written, and where iterations seem to meet.
TermList crowded_roots(const Footprints& accesses, const LoopSummary& summary);

// Throws dataflow::Declined.
CarryFootprints footprints_with(const Site& site, const carry::Plan& plan);

// A pass that stores nothing reads what was there before the iteration, which therefore must not
// read back what it stores.
Footprints reads_apart_from_earlier_writes(Terms& terms, const Footprints& footprints);

}  // namespace avx2cuda::choose
