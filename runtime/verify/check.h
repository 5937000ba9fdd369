// Compares one port with its original on all cases.
#pragma once

#include "verify/fit.h"
#include "verify/outcome.h"

namespace avx2cuda::detail::verify {

Outcome check_port(const Model& model, Bits seed);

// The verdict on a function for which the original accepted no call of any substance.
Outcome without_inputs(const Model& model, const Fit& fit);

}  // namespace avx2cuda::detail::verify
