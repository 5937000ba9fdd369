// Gathers what a chosen function reaches: its intrinsics, and all that stops its port.
#pragma once

#include "frontend/unit.h"

namespace avx2cuda::frontend {

void gather_findings(const LoweredFunction& root, ir::Entry& entry);

}  // namespace avx2cuda::frontend
