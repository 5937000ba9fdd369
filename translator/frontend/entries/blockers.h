// Gathers what a chosen function reaches: its intrinsics and libm calls, and all that stops its
// port.
#pragma once

#include "frontend/lower/unit.h"

namespace avx2cuda::frontend {

void gather_findings(const LoweredFunction& root, ir::Entry& entry);

void gather_warnings(const LoweredFunction& root, ir::Entry& entry);

// Refuses what a function may do for another in the port, but not for a caller on the host.
void check_boundary(Unit& unit, const ir::Function& function, ir::Entry& entry);

}  // namespace avx2cuda::frontend
