// Which loops of a call run in order, although they have kernels, and why.
#pragma once

#include <string>
#include <vector>

#include "schedule/queue.h"

namespace avx2cuda::detail {

std::string cause_of(const Setback& setback, const Queue& queue);

// If the whole call falls back, the loop that is to blame comes first.
std::vector<FallenLoop> fallbacks_in(const Queue& queue);

std::string describe(const FallenLoop& loop);

}  // namespace avx2cuda::detail
