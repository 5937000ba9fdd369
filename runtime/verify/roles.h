// Learns what a function's integers and pointers are for, by watching its survey as they change.
#pragma once

#include "verify/model.h"

namespace avx2cuda::detail::verify {

void discover_roles(Model& model);

}  // namespace avx2cuda::detail::verify
