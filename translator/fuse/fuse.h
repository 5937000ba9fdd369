// The stage `fuse`.
#pragma once

#include "ir/program.h"
#include "outline/port.h"

namespace avx2cuda::fuse {

outline::Port fuse_loops(ir::Program& program, outline::Port port);

}  // namespace avx2cuda::fuse
