// Times a port on the GPU, against the original and against a copy of as many bytes.
#pragma once

#include "verify/model.h"
#include "verify/outcome.h"

namespace avx2cuda::detail::verify {

// Adds timings to the outcome, or else says there why it cannot.
void time_port(const Model& model, const Settings& settings, Bits seed, Outcome& outcome);

}  // namespace avx2cuda::detail::verify
