// Chooses the sizes at which a port is timed.
#pragma once

#include "verify/model.h"
#include "verify/outcome.h"

namespace avx2cuda::detail::verify {

// Adds timings to the outcome, or says there why it cannot. Throws a std::exception if it gives up.
void time_port(const Model& model, const Settings& settings, Bits seed, Outcome& outcome);

}  // namespace avx2cuda::detail::verify
