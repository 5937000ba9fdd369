// Lets an inspector, which tells a loop's iterations apart, do so for the loops inside them too.
#pragma once

#include <optional>

#include "analysis/terms/effects.h"

namespace avx2cuda::analysis {

// For the resolved footprints of one iteration: requirements, under which no two iterations of any
// innermost loop that writes meet, also if it is turned round with the loop that holds it. Nothing
// if those loops do not write at constant strides.
std::optional<Footprints> inner_loop_checks(Terms& terms, const Footprints& iteration,
                                            const TermList& written);

}  // namespace avx2cuda::analysis
