// Traces a pointer that a kernel returned back to the caller's memory.
#pragma once

#include "host/stage.h"

namespace avx2cuda::detail {

// `stage` is null if the kernel has had none. Throws a Failure if it cannot be traced.
Address pointer_for_caller(const Call& call, const Stage* stage, Address result);

}  // namespace avx2cuda::detail
