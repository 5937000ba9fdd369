// The stage `reuse`.
#pragma once

#include "ir/program.h"
#include "outline/port.h"

namespace avx2cuda::reuse {

struct Options {
  unsigned lanes = 0;  // 0 leaves it to the cost model.
};

// The port is configured.
outline::Port plan_reuse(ir::Program& program, outline::Port port, const Options& options);

}  // namespace avx2cuda::reuse
