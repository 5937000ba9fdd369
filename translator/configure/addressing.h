// How each kernel reaches memory: see `Addressing` in <avx2cuda/config.h>.
#pragma once

#include "outline/port.h"

namespace avx2cuda::configure {

// The port's peeks are placed, and it is known whether its schedule runs on the device.
void choose_addressing(outline::Port& port);

}  // namespace avx2cuda::configure
