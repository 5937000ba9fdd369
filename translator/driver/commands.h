// The program's commands.
#pragma once

#include "driver/units.h"

namespace avx2cuda::driver {

llvm::Expected<ExitStatus> run_scan(const Options& options);
// Gives the text that `--checked` adds to a generated source.
using OriginalPrinter = llvm::function_ref<llvm::Expected<std::string>(const Unit&)>;
// Also `build`.
llvm::Expected<ExitStatus> run_translate(const Options& options, OriginalPrinter print_originals);

}  // namespace avx2cuda::driver
