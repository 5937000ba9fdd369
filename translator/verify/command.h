// `avx2cuda verify` and `tune`. Both build a program from the ports, the originals and
// runtime/verify, and then run it or write it out.
#pragma once

#include "driver/options.h"

namespace avx2cuda::verify {

llvm::Expected<driver::ExitStatus> run(const driver::Options& options);

}  // namespace avx2cuda::verify
