// Prints what calls a kernel's functions: a body in the sense of <avx2cuda/port/launcher.h>.
#pragma once

#include <string>

#include "emit/context.h"

namespace avx2cuda::emit {

// The members come in the order of these fields.
struct PrintedKernel {
  std::string type{};
  std::string guarded_type{};  // Of its twin, if it has one.
  std::string definition;
  bool takes_arguments = false;
  bool takes_frame = false;
  bool takes_result = false;
  analysis::TermList given;
};

PrintedKernel print_kernel(const Context& context, const outline::Port& port,
                           const outline::Kernel& kernel);

}  // namespace avx2cuda::emit
