// Guards a call that launches before it has seen all its steps, and so cannot start again.
#pragma once

#include "choose/schedule.h"

namespace avx2cuda::choose {

// Requirements that fail where the host reads sizes from an array or a struct that the steps write
// through another pointer. The footprints must be resolved.
Footprints peeks_apart_from_writes(Terms& terms, const std::vector<Step>& steps,
                                   const ir::Location& location);

}  // namespace avx2cuda::choose
