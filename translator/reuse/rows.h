// Rows: a block runs one iteration. It shares out the steps of the inner loops, and keeps in shared
// memory what a later loop would load again.
#pragma once

#include "reuse/site.h"

namespace avx2cuda::reuse {

// Throws Declined.
std::shared_ptr<Blocks> plan_rows(const Site& site);

}  // namespace avx2cuda::reuse
