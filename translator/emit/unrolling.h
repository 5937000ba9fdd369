// Finds the loops that must be unrolled for a local array to stay in registers.
#pragma once

#include "emit/context.h"

namespace avx2cuda::emit {

// nvcc weighs a loop before the runtime's tests have folded away, and so leaves many rolled.
bool should_unroll(const Context& context, const Instance& instance, const ir::Stmt& loop);

}  // namespace avx2cuda::emit
