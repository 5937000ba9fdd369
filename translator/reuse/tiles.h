// Tiles: a block runs neighbouring iterations, loads what they share once, and gives several to
// each group.
#pragma once

#include "reuse/site.h"

namespace avx2cuda::reuse {

// Throws Declined.
std::shared_ptr<Blocks> plan_tiles(const Site& site);

}  // namespace avx2cuda::reuse
