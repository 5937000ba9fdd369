// The program's commands.
#pragma once

#include "driver/options.h"

namespace avx2cuda::driver {

llvm::Expected<ExitStatus> run_scan(const Options& options);
// Also `build`.
llvm::Expected<ExitStatus> run_translate(const Options& options);

}  // namespace avx2cuda::driver
