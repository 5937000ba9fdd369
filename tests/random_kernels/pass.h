// One pass over n elements: a main loop, and the tails that resume where it stops.
#pragma once

#include <string>

#include "random_kernels/body.h"

namespace avx2cuda::random_kernels {

// The elements at which a pass starts in its buffers.
struct Rows {
  std::string read = "0";
  std::string written = read;
};

std::string one_pass(Shared& shared, Scope& scope, Element element, const Rows& rows = {});

}  // namespace avx2cuda::random_kernels
