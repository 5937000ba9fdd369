// What the functions under test see of the program around them.
#pragma once

#include <string>

namespace avx2cuda::test {

inline constexpr int kWidth = 296;
inline constexpr int kRows = 5;

// All that they have logged since the last call, which also resets `library_count`.
std::string take_log();
// Of those from `new` that hold whole rows.
int live_blocks();

}  // namespace avx2cuda::test
