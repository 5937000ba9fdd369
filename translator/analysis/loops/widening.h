// Takes loops out of resolved footprints, so that an inspector need not run them.
#pragma once

#include "analysis/terms/effects.h"

namespace avx2cuda::analysis {

// Takes the wraps of unsigned counters out of offsets, and requires that none happens.
Footprints straightened(Terms& terms, const Footprints& footprints);

// An access that moves evenly through a loop becomes one that spans all its places. The loop stays
// if its iterations are to be told apart, or if a span of a `written` root would have wide gaps.
Footprints widened(Terms& terms, const Footprints& footprints, const TermList& written);

}  // namespace avx2cuda::analysis
