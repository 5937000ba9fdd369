// Prints an inspector: host code on plain integers that says what each iteration touches.
#pragma once

#include <span>

#include "analysis/terms/effects.h"
#include "emit/term_printer.h"

namespace avx2cuda::emit {

// The body of a lambda that takes `inspector`.
void print_inspector(HostCode& code, const analysis::Footprints& footprints);

// Gives neighbours that have a condition in common one block. `open` is to print that block.
void for_each_guarded(
    std::span<const analysis::Footprint> footprints,
    const std::function<void(const analysis::Term*, const std::function<void()>&)>& open,
    const std::function<void(const analysis::Footprint&)>& print, std::size_t settled = 0);

}  // namespace avx2cuda::emit
