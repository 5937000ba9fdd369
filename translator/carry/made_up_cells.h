// Cells that are no variable's, and that passes keep beside those that are.
#pragma once

#include "carry/plan.h"
#include "dataflow/maker.h"

namespace avx2cuda::carry {

// See System and Plan.
Cell gain_of(dataflow::Maker& maker, const System& system);
Cell memory_of(dataflow::Maker& maker, const Extreme& extreme);
Cell store_count(dataflow::Maker& maker, const Walk& walk);

}  // namespace avx2cuda::carry
