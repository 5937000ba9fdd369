// Prints a step's inspector: see <avx2cuda/port/inspector.h>.
#pragma once

#include <span>

#include "analysis/terms/effects.h"
#include "emit/host_code.h"

namespace avx2cuda::emit {

// Defines it, and gives what `Schedule::serial` or `parallel` takes for it.
std::string print_inspector(HostCode& code, const analysis::Terms& terms,
                            const analysis::Footprints& footprints, const std::string& wish,
                            bool is_parallel);

// Visits footprints in order. Those that share a condition go together to `open`.
void for_each_guarded(
    std::span<const analysis::Footprint> footprints,
    const std::function<void(const analysis::Term*, const std::function<void()>&)>& open,
    const std::function<void(const analysis::Footprint&)>& print, std::size_t settled = 0);

}  // namespace avx2cuda::emit
