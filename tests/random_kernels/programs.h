// Loops that depend on data, or on each other.
#pragma once

#include <string>

#include "random_kernels/body.h"

namespace avx2cuda::random_kernels {

std::string part_of_program(Shared& shared, Scope& scope, Element element);

}  // namespace avx2cuda::random_kernels
