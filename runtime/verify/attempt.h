// Runs the original on one call, and says what is wrong with the call if anything is.
#pragma once

#include "verify/fit.h"

namespace avx2cuda::detail::verify {

Fit attempt_call(Call call, std::int64_t fuel);

}  // namespace avx2cuda::detail::verify
