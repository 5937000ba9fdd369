// The command that repeats a run for one function.
#pragma once

#include "verify/target.h"

namespace avx2cuda::verify {

std::string repeat_command(const Target& target, const driver::Options& options,
                           driver::Backend backend);

}  // namespace avx2cuda::verify
