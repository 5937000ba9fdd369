// Moves all of an iteration's stores to its end. Until then, what they store stays in registers.
#pragma once

#include "dataflow/maker.h"
#include "reuse/plan.h"

namespace avx2cuda::reuse {

// Says whether that saves a load or a store. Adds what the host must check to `blocks`.
bool sink_stores(dataflow::Maker& maker, Dataflow& flow, Blocks& blocks);

}  // namespace avx2cuda::reuse
