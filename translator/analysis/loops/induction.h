// Recognises counters, and solves a loop's conditions for its trip count.
#pragma once

#include "analysis/loops/loop_summary.h"

namespace avx2cuda::analysis {

// Gives each cell its role, from a run in which every cell started as a Carried term.
void find_inductions(Terms& terms, std::vector<LoopCell>& cells, unsigned depth);

// How far so many iterations move a scalar counter.
const Term* distance_after(Terms& terms, const LoopCell& cell, const Term* iterations);

// What a cell that is not `Other` holds after so many iterations.
const Term* value_after(Terms& terms, const LoopCell& cell, const Term* iterations);

struct TripCount {
  const Term* count = nullptr;  // The first iteration in which one of `solved` fails, or null.
  TermList solved{};
  TermList requirements{};
  TermList refuted{};  // Conditions in the iterations at which they first fail.
};

// `conditions` are what must hold for an iteration to complete, in terms of the loop's counter.
// Terms from `first_id` on were made during the iteration.
TripCount solve_trip_count(Terms& terms, const TermList& conditions, unsigned depth,
                           unsigned first_id);

}  // namespace avx2cuda::analysis
