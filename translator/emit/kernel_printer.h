// Prints what calls a kernel's functions: a body in the sense of <avx2cuda/port/launcher.h>.
#pragma once

#include <string>

#include "emit/body_printer.h"

namespace avx2cuda::emit {

struct PrintedKernel {
  std::string definition;
  PrintedBody plain;
  std::optional<PrintedBody> guarded;
  std::optional<PrintedBody> in_blocks;
};

PrintedKernel print_kernel(const Context& context, const outline::Port& port,
                           const outline::Kernel& kernel);

}  // namespace avx2cuda::emit
