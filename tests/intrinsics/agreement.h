// When a result counts as x86's: the last column of the table, as code.
#pragma once

#include <avx2cuda/config.h>

#include "intrinsics/operands.h"

namespace avx2cuda::differential {

// `expected` and `actual` hold the first `bytes` bytes of a result.
bool agrees(const Row& row, Math math, const Call& call, const std::uint8_t* expected,
            const std::uint8_t* actual, std::size_t bytes);

}  // namespace avx2cuda::differential
