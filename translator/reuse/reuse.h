// The stage `reuse`.
#pragma once

#include "ir/program.h"
#include "reuse/form.h"

namespace avx2cuda::reuse {

struct Options {
  unsigned lanes = 0;                   // 0 leaves it to the cost model.
  std::map<std::size_t, Form> forms{};  // Likewise, but for these kernels.
};

// The port is configured. Replaces any earlier forms.
outline::Port plan_reuse(ir::Program& program, outline::Port port, const Options& options);

}  // namespace avx2cuda::reuse
