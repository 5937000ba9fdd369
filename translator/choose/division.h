// Divides a call's tasks among kernels, and lists the steps that launch them.
#pragma once

#include "choose/routes.h"

namespace avx2cuda::choose {

struct Division {
  std::vector<Step> steps{};  // Their footprints are as a run records them.
  std::vector<KernelPlan> kernels{};
  Demands demands{};
};

Division divide(const Pass& pass, const Tasks& tasks);

}  // namespace avx2cuda::choose
