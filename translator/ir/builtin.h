// Library functions that the runtime supplies, by their name in Expr::builtin.
//
// Only the four memory functions take pointers. The rest are pure functions of their operands,
// and are overloaded on the operands' types: `sinf` and `sin` are both "sin".
#pragma once

#include <array>
#include <string_view>

namespace avx2cuda::ir {

namespace builtin {

inline constexpr std::string_view kCopy = "memcpy";     // (to, from, bytes), gives `to`
inline constexpr std::string_view kMove = "memmove";    // (to, from, bytes), gives `to`
inline constexpr std::string_view kFill = "memset";     // (to, byte, bytes), gives `to`
inline constexpr std::string_view kCompare = "memcmp";  // (a, b, bytes)
// No operands, and never returns: a failed assertion, or abort. Expr::spelling says which.
inline constexpr std::string_view kFail = "fail";

// On complex records, integer ones too. One operand may instead be a real of the parts' type.
inline constexpr std::string_view kComplexAdd = "complex_add";
inline constexpr std::string_view kComplexSub = "complex_sub";
inline constexpr std::string_view kComplexMul = "complex_mul";
inline constexpr std::string_view kComplexDiv = "complex_div";
// (a)
inline constexpr std::string_view kComplexNegate = "complex_negate";
inline constexpr std::string_view kConjugate = "conj";

}  // namespace builtin

struct BuiltinInfo {
  std::string_view name;  // Also the function's name in avx2cuda::scalar.
  unsigned operands = 0;

  // How far a result may lie from glibc's, in units in the last place. 0 is exact. For a complex
  // result the unit is that of the larger part.
  unsigned float_ulps = 0;
  unsigned double_ulps = 0;

  // The C function takes one pointer more for each name here, and stores through it what that
  // builtin gives for the same operands. The front end spells those stores out. Each of the
  // builtins then has the type pointed to as its Expr::operation_type.
  std::array<std::string_view, 2> outputs{};
  bool has_result = true;  // If not, the outputs are all there is, and `name` is never called.

  [[nodiscard]] bool is_exact() const { return float_ulps == 0 && double_ulps == 0; }
};

// Looks up an Expr::builtin, or a function of the C library or of Clang under any of its names
// (`sinf`, `__builtin_sin`, `llabs`, `__builtin_ctzll`, `__builtin_uadd_overflow`). Null if the
// runtime lacks it.
const BuiltinInfo* find_builtin(std::string_view name);

}  // namespace avx2cuda::ir
