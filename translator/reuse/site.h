// A kernel that may get a form for blocks.
#pragma once

#include "dataflow/evaluate.h"
#include "ir/program.h"
#include "reuse/form.h"

namespace avx2cuda::reuse {

struct Site {
  ir::Program& program;
  Terms& terms;
  const outline::Kernel& kernel;
  dataflow::Surroundings surroundings;
  unsigned lanes = 0;               // 0 for any.
  std::optional<Form> wish{};       // From a tuning file.
  std::vector<Form>& alternatives;  // Takes those that are worth timing.

  [[nodiscard]] const outline::Settings& settings() const { return kernel.settings.value(); }
  [[nodiscard]] const ir::Function& function() const { return *kernel.functions[0].function; }
  [[nodiscard]] std::shared_ptr<Dataflow> evaluate() const {
    return evaluate_kernel(program, terms, kernel.functions[0], surroundings);
  }
};

}  // namespace avx2cuda::reuse
