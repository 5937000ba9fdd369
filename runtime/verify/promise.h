// Checks the user's word that a loop's iterations are independent.
#pragma once

#include "verify/compare.h"

namespace avx2cuda::detail::verify {

// Runs the iterations of promised loops one at a time, and describes two that change the same byte.
// Comparing results cannot show that: in any order, a histogram comes out right unless it races.
std::optional<std::string> find_write_conflict(const Trial& trial);

// `file.c:12`, for the first loop that rests on a promise.
std::string promised_loop(const Call& call);

}  // namespace avx2cuda::detail::verify
