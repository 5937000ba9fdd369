// Library functions that the runtime supplies, by their name in Expr::builtin.
//
// From `in_default_modes` on, they are pure functions of their operands, and take no pointer.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace avx2cuda::ir::builtin {

inline constexpr std::string_view kCopy = "memcpy";     // (to, from, bytes), gives `to`
inline constexpr std::string_view kMove = "memmove";    // (to, from, bytes), gives `to`
inline constexpr std::string_view kFill = "memset";     // (to, byte, bytes), gives `to`
inline constexpr std::string_view kCompare = "memcmp";  // (a, b, bytes)
// No operands, and never returns: a failed assertion, or abort. Expr::spelling says which.
inline constexpr std::string_view kFail = "fail";

// (mxcsr), gives it: float operations follow its modes from here on, in this kernel.
inline constexpr std::string_view kUseMxcsr = "use_mxcsr";

// The heap. Expr::bits is the avx2cuda::Allocator. The first two give a `void*`, which may be null.
inline constexpr std::string_view kAllocate = "allocate";      // (bytes, alignment)
inline constexpr std::string_view kReallocate = "reallocate";  // (block, bytes)
inline constexpr std::string_view kRelease = "release";        // (block, alignment)

// (address, inputs...): runs code on the host. Expr::spelling names it, and Expr::bits has these.
inline constexpr std::string_view kHostCall = "call";
inline constexpr std::uint64_t kMayThrow = 1;
inline constexpr std::uint64_t kAlwaysThrows = 2;
inline constexpr std::uint64_t kIsUnlikely = 4;  // As the standard library's errors are.
inline constexpr std::uint64_t kReachesAll = 8;  // Not only what its inputs point to.
inline constexpr std::uint64_t kKeepsPointers = 16;
inline constexpr std::uint64_t kConstructs = 32;  // An object, where its first input points.
inline constexpr std::uint64_t kWritesAfar = 64;  // Through pointers other than its inputs.
// No operands. Of the last such call.
inline constexpr std::string_view kHasThrown = "has_thrown";

// Marks where an object's life begins or ends, until the front end has placed its destructor.
inline constexpr std::string_view kLife = "life";

// Gives its operand, which it evaluates under the default rounding and flush modes.
inline constexpr std::string_view kInDefaultModes = "in_default_modes";

// Of floats and vectors of them. Only a Speculate has these. The second gives its operand, and
// asks for a second run if that has a NaN.
inline constexpr std::string_view kAnyNan = "any_nan";
inline constexpr std::string_view kWatch = "watch";

// (a, b) of one complex record of float or double, as x86 Clang computes them: with the recovery
// of infinities that C's Annex G asks for.
inline constexpr std::string_view kComplexMultiply = "complex_multiply";
inline constexpr std::string_view kComplexDivide = "complex_divide";

// libm, under the name of the double function. The operands' type says whether it is the float one.
// `ldexp` and `scalbn` take an int second; `ilogb` and the `l` forms give integers.
inline constexpr std::string_view kMath[] = {
    "acos",      "acosh",    "asin",   "asinh",     "atan",   "atan2",     "atanh",     "cbrt",
    "ceil",      "copysign", "cos",    "cosh",      "erf",    "erfc",      "exp",       "exp10",
    "exp2",      "expm1",    "fabs",   "fdim",      "floor",  "fma",       "fmax",      "fmin",
    "fmod",      "hypot",    "ilogb",  "ldexp",     "llrint", "llround",   "log",       "log10",
    "log1p",     "log2",     "logb",   "lrint",     "lround", "nearbyint", "nextafter", "pow",
    "remainder", "rint",     "round",  "roundeven", "scalbn", "sin",       "sinh",      "sqrt",
    "tan",       "tanh",     "tgamma", "trunc"};

// Likewise for <complex.h>, on complex records. `cabs` and `carg` give a real.
inline constexpr std::string_view kComplexMath[] = {"cabs", "carg", "cexp", "clog", "csqrt"};

// Of one unsigned integer, whose type gives the width. `bswap` and `bitreverse` give that type, the
// rest an int. `clz` and `ctz` of zero give the width.
inline constexpr std::string_view kBits[] = {"bitreverse", "bswap", "clz", "ctz", "popcount"};

// Of one signed integer; gives its type. The most negative value stays as it is.
inline constexpr std::string_view kAbs = "abs";

// Only the stage `reuse` makes builtins that begin with this. The rest of the name is a function of
// <avx2cuda/reuse/idioms.h>, with its template arguments.
inline constexpr std::string_view kIdiom = "idioms::";

// How far a result may lie from glibc's, in units in the last place; 0 if it has the same bits. For
// a complex result the unit is that of the larger part.
struct ErrorBound {
  unsigned float_ulps = 0;
  unsigned double_ulps = 0;
};

ErrorBound error_bound(std::string_view name);

// GCC and Clang both leave out some float calls when they optimise, and with them glibc's rounding.
// The front end follows them, and so does the original that `verify` compares with.

// The nearest float to a call's result on constants. `name` is that of the double function.
std::optional<float> value_of_call(std::string_view name, std::span<const float> operands);

// What a power with this constant exponent becomes.
enum class Power : std::uint8_t { Call, Base, Square, Reciprocal };
Power form_of_power(float exponent);

}  // namespace avx2cuda::ir::builtin
