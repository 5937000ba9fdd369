// The members of a body whose loop keeps its state in the frame, as its runner wants them.
#pragma once

#include "emit/body_printer.h"

namespace avx2cuda::emit {

// The header that has the kernel's runner, or empty if it has none.
std::string runner_header(const outline::Kernel& kernel);
std::string print_body_for_runner(const outline::Kernel& kernel, BodyPrinter& body);

}  // namespace avx2cuda::emit
