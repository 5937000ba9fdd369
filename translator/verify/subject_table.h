// The translation unit that describes the functions to runtime/verify, and holds `main`.
#pragma once

#include "verify/givens.h"

namespace avx2cuda::verify {

std::string print_subject_table(const std::vector<Target>& targets, const Givens& givens,
                                const driver::Options& options, driver::Backend backend);

}  // namespace avx2cuda::verify
