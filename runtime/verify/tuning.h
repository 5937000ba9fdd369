// What `tune` keeps of its measurements, and the file that it keeps that in.
#pragma once

#include "verify/outcome.h"

namespace avx2cuda::detail::verify {

// The width to keep: auto, unless a fixed one is clearly faster.
const Variant& best_width(const Subject& subject, const Timing& timing);
// For each kernel, the form that is clearly faster than every width, if there is one.
std::vector<const Variant*> best_forms(const Subject& subject, const Timing& timing);

// Both throw std::runtime_error if the file is there, and holds something else.
void check_tuning_file(const std::string& path);
// Leaves the lines of other functions as they are.
void store_tuning(const std::string& path, const Subject& subject, const Timing& timing);

}  // namespace avx2cuda::detail::verify
