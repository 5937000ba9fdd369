// Replaces runs of integer intrinsics by the GPU's dot products and distances, where the bits are
// the same. ptxas finds the DPX instructions by itself.
#pragma once

#include "dataflow/maker.h"
#include "reuse/plan.h"

namespace avx2cuda::reuse {

// Says whether it found any.
bool use_idioms(dataflow::Maker& maker, Dataflow& flow);

}  // namespace avx2cuda::reuse
