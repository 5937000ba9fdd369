// Library functions that the runtime supplies, by their name in Expr::builtin.
//
// Those not listed here are pure functions of their operands, and take no pointer.
#pragma once

#include <string_view>

namespace avx2cuda::ir::builtin {

inline constexpr std::string_view kCopy = "memcpy";     // (to, from, bytes), gives `to`
inline constexpr std::string_view kMove = "memmove";    // (to, from, bytes), gives `to`
inline constexpr std::string_view kFill = "memset";     // (to, byte, bytes), gives `to`
inline constexpr std::string_view kCompare = "memcmp";  // (a, b, bytes)
// No operands, and never returns: a failed assertion, or abort. Expr::spelling says which.
inline constexpr std::string_view kFail = "fail";

}  // namespace avx2cuda::ir::builtin
