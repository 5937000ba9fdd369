// Prints the kernels of a plan and the host code that launches them.
#pragma once

#include <string>

#include "analysis/planner.h"
#include "emit/device_code.h"

namespace avx2cuda::emit {

// Defines `struct NAME`, a port in the sense of <avx2cuda/port.h>. Its `Arguments` are the
// function's parameters in order; a batch's go on with `results`, if any, and `count`.
std::string print_port(const analysis::Schedule& schedule, const std::string& name,
                       const DeviceCode& device_code);

}  // namespace avx2cuda::emit
