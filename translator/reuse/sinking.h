// Moves all the stores in some code to its end. Until then, what they store stays in registers.
#pragma once

#include "dataflow/maker.h"
#include "reuse/separations.h"

namespace avx2cuda::reuse {

// The list lies in the loops `around`. Says whether that saves a load or a store.
bool sink_stores(dataflow::Maker& maker, Dataflow& flow, Nodes& list, const Nodes& around,
                 Separations& separations);

}  // namespace avx2cuda::reuse
