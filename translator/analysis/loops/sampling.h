// Tries a loop on made-up arguments, to see what is worth spreading over the GPU.
//
// Nothing here bears on correctness: every call checks its own loops again.
#pragma once

#include "analysis/terms/effects.h"

namespace avx2cuda::analysis {

// Whether the trip count stays small however large the arguments are, as a tail's does.
bool is_short(const Term* count);

// Whether the condition holds for some of the arguments tried.
bool may_hold(const Term* condition);
// The same in an early round of each loop that the host runs.
bool may_hold_early(const Term* condition);

// With a large size, which every usual vector and block divides, for all that it depends on.
std::int64_t likely_value(Terms& terms, const Term* count);

// A measure of the work in a resolved loop, for comparing it with others. Null counts are unknown.
double weight_of(const Term* count, const Footprints& body, const Workload& workload);

// An access by which one iteration depends on another for all the arguments tried, or null.
const Footprint* find_dependence(const Term* count, unsigned depth, const Footprints& body);

}  // namespace avx2cuda::analysis
