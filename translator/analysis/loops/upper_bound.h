// Bounds for sizes that vary between iterations, as where the last block is cut short.
#pragma once

#include "analysis/terms/term.h"

namespace avx2cuda::analysis {

// What the host can compute, and the value exceeds in no iteration. Null if there is no such term.
const Term* upper_bound_for_host(Terms& terms, const Term* value);

}  // namespace avx2cuda::analysis
