// The numbers that a case puts in scalars and buffers.
#pragma once

#include "verify/case.h"

namespace avx2cuda::detail::verify {

// One for each knob. Pitches get `pitch_factor` times the largest size, plus `pitch_padding`.
std::vector<std::int64_t> draw_knobs(const Model& model, const Case& recipe,
                                     std::int64_t pitch_factor, std::int64_t pitch_padding);

// A number for a leaf without a knob. Narrowed integers lie below `index_limit`.
Bits draw_leaf(const Leaf& leaf, const Case& recipe, unsigned inexact, std::int64_t index_limit,
               Bits random);

}  // namespace avx2cuda::detail::verify
