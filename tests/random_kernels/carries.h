// Loops that hand values on: recurrences, float sums, running positions, tables and exits.
#pragma once

#include <string>

#include "random_kernels/body.h"

namespace avx2cuda::random_kernels {

std::string code_with_carries(Shared& shared, Element element);

}  // namespace avx2cuda::random_kernels
