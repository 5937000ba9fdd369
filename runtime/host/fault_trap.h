// Turns a bad access by an emulated kernel into a Failure, as a GPU reports one.
#pragma once

#include <avx2cuda/port/function_ref.h>

namespace avx2cuda::detail {

// Frames between here and the fault are not unwound. Faults anywhere else go to whatever handled
// them before. Under a sanitizer, whose report says more, nothing is trapped.
void trap_memory_faults(FunctionRef<void()> kernels);

}  // namespace avx2cuda::detail
