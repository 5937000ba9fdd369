// Nests whose iterations share their loads, and passes that could be fused.
#pragma once

#include <string>

#include "random_kernels/body.h"

namespace avx2cuda::random_kernels {

std::string code_with_reuse(Shared& shared, Element element);

}  // namespace avx2cuda::random_kernels
