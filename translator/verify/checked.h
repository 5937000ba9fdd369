// `--checked`: the copies of the originals that a library holds, as assembly.
#pragma once

#include "driver/units.h"

namespace avx2cuda::verify {

llvm::Expected<std::string> print_checked_originals(const driver::Unit& unit);

}  // namespace avx2cuda::verify
