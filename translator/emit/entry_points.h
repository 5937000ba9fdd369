// Prints the part of STEM.cu that follows STEM_cuda.cuh: the ports and their entry points.
#pragma once

#include <span>
#include <string>

#include "analysis/planner.h"
#include "emit/device_code.h"

namespace avx2cuda::emit {

std::string print_entry_points(std::span<const analysis::Plan> plans, const std::string& suffix,
                               const DeviceCode& device_code);

// The port behind a plan's entry points, qualified, for code that is appended to STEM.cu.
std::string qualified_port_name(const analysis::Plan& plan, const DeviceCode& device_code,
                                bool is_batch = false);

}  // namespace avx2cuda::emit
