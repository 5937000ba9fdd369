// Prints a port's host code: the body of its function `schedule`.
#pragma once

#include <span>

#include "emit/kernel_printer.h"

namespace avx2cuda::emit {

std::string print_schedule(const outline::Port& port, std::span<const PrintedKernel> kernels);

}  // namespace avx2cuda::emit
