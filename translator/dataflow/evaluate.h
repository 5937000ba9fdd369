// Runs a kernel's function once, for any iteration, and keeps what it computes.
#pragma once

#include <memory>

#include "dataflow/dataflow.h"

namespace avx2cuda::dataflow {

// What the host can compute when it launches the kernel.
struct Surroundings {
  TermList counts{};  // Of the nest's levels.
  TermList peeks{};   // Those that still tell what is in memory.
};

// Throws Declined.
std::unique_ptr<Dataflow> evaluate_kernel(ir::Program& program, Terms& terms,
                                          const KernelFunction& kernel,
                                          const Surroundings& surroundings);

}  // namespace avx2cuda::dataflow
