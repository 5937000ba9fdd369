// About how many instructions a node takes in one thread.
#pragma once

#include "reuse/plan.h"

namespace avx2cuda::reuse {

struct Work {
  double instructions = 0;
  double integer = 0;   // Those of them that run at half the rate.
  double shuffles = 0;  // Likewise, that pass through shared memory's data path.

  void add(const Work& other, double times = 1);
};

Work work_of(const Node& node, unsigned lanes);

}  // namespace avx2cuda::reuse
