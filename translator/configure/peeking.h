// Decides where the host code reads each size and pointer that it needs from memory.
#pragma once

#include "outline/port.h"

namespace avx2cuda::configure {

// A read comes as soon as its address is known: by a later step, kernels may have overwritten it.
// The kernels must have their settings.
void place_peeks(outline::Port& port);

}  // namespace avx2cuda::configure
