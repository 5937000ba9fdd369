// What a port's schedule looks at, and so where it can run and when its decisions hold again.
#pragma once

#include "outline/port.h"

namespace avx2cuda::configure {

// Sets `runs_on_device` and `ignores_addresses`. The port's peeks are placed.
void describe_host_code(outline::Port& port);

}  // namespace avx2cuda::configure
