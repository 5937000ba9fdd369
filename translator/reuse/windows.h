// Sorts an iteration's accesses into windows.
#pragma once

#include "reuse/plan.h"

namespace avx2cuda::reuse {

// Those that are sure to happen, and have fixed strides.
std::vector<Window> find_windows(Terms& terms, const Dataflow& flow);

// Whether it misses the 16-byte boundaries even if its buffer and its rows begin on one.
bool is_skewed(const Window& window);
std::int64_t fixed_offset(const Window& window);

// Whether its stores cover all its bytes, each once.
bool is_fully_written(const Window& window);

}  // namespace avx2cuda::reuse
