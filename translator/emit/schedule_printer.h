// Prints a port's host code: the function's own loops and branches, around its steps.
#pragma once

#include <span>

#include "emit/kernel_printer.h"

namespace avx2cuda::emit {

// The members of the port `name` that follow its kernels.
std::string print_schedule(const outline::Port& port, const std::string& name,
                           std::span<const PrintedKernel> kernels);

}  // namespace avx2cuda::emit
