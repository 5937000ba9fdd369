#include "ir/builtin.h"

#include <functional>
#include <map>
#include <string>

namespace avx2cuda::ir {
namespace {

// Also spelt with `f` for float.
constexpr auto kFloatFunctions = std::to_array<BuiltinInfo>({
    {"fabs", 1},
    {"copysign", 2},
    {"sqrt", 1},
    {"fma", 3},
    {"floor", 1},
    {"ceil", 1},
    {"trunc", 1},
    {"round", 1},
    {"roundeven", 1},
    {"rint", 1},
    {"nearbyint", 1},
    {"lrint", 1},
    {"llrint", 1},
    {"lround", 1},
    {"llround", 1},
    {"fmin", 2},
    {"fmax", 2},
    {"fdim", 2},
    {"fmod", 2},
    {"remainder", 2},
    {"ldexp", 2},
    {"scalbn", 2},
    {"scalbln", 2},
    {"ilogb", 1},
    {"logb", 1},
    {"nextafter", 2},
    {"frexp", 1, 0, 0, {"frexp_exponent"}},
    {"modf", 1, 0, 0, {"trunc"}},
    {"signbit", 1},
    {"isnan", 1},
    {"isinf", 1},

    // The bounds are CUDA's documented error plus glibc's. Floats are computed as doubles.
    {"exp", 1, 1, 2},
    {"exp2", 1, 1, 2},
    {"exp10", 1, 1, 3},
    {"expm1", 1, 1, 2},
    {"log", 1, 1, 2},
    {"log2", 1, 1, 3},
    {"log10", 1, 2, 3},
    {"log1p", 1, 1, 2},
    {"pow", 2, 1, 3},
    {"cbrt", 1, 1, 5},
    {"hypot", 2, 1, 3},
    {"sin", 1, 1, 3},
    {"cos", 1, 1, 3},
    {"tan", 1, 1, 3},
    {"sincos", 1, 1, 3, {"sin", "cos"}, false},
    {"asin", 1, 1, 3},
    {"acos", 1, 1, 3},
    {"atan", 1, 1, 3},
    {"atan2", 2, 2, 3},
    {"sinh", 1, 2, 4},
    {"cosh", 1, 2, 3},
    {"tanh", 1, 2, 3},
    {"asinh", 1, 2, 5},
    {"acosh", 1, 2, 5},
    {"atanh", 1, 2, 4},
    {"erf", 1, 1, 3},
    {"erfc", 1, 3, 10},
    {"tgamma", 1, 8, 19},

    {"creal", 1},
    {"cimag", 1},
    {builtin::kConjugate, 1},
    {"cabs", 1, 1, 3},
    {"carg", 1, 2, 3},
    {"cexp", 1, 3, 8},
    {"csqrt", 1, 3, 8},
});

// Also spelt with a suffix for the operand's type.
constexpr auto kBitFunctions = std::to_array<BuiltinInfo>({
    {"popcount", 1},
    {"parity", 1},
    {"clz", 1},
    {"ctz", 1},
    {"clrsb", 1},
    {"ffs", 1},
    {"bswap", 1},
    {"bitreverse", 1},
    {"rotateleft", 2},
    {"rotateright", 2},
});

constexpr auto kOtherFunctions = std::to_array<BuiltinInfo>({
    {builtin::kCopy, 3},
    {builtin::kMove, 3},
    {builtin::kFill, 3},
    {builtin::kCompare, 3},
    {builtin::kFail, 0},
    {builtin::kComplexAdd, 2},
    {builtin::kComplexSub, 2},
    {builtin::kComplexMul, 2},
    {builtin::kComplexDiv, 2},
    {builtin::kComplexNegate, 1},
    {"abs", 1},
    {"frexp_exponent", 1},
    {"isinf_sign", 1},
    {"isfinite", 1},
    {"isnormal", 1},
    {"issubnormal", 1},
    {"iszero", 1},
    {"fpclassify", 6},  // Clang's: the five answers, then the value.
    {"isgreater", 2},
    {"isgreaterequal", 2},
    {"isless", 2},
    {"islessequal", 2},
    {"islessgreater", 2},
    {"isunordered", 2},
    {"add_overflow", 2, 0, 0, {"add_wrapped"}},
    {"sub_overflow", 2, 0, 0, {"sub_wrapped"}},
    {"mul_overflow", 2, 0, 0, {"mul_wrapped"}},
    {"add_wrapped", 2},
    {"sub_wrapped", 2},
    {"mul_wrapped", 2},
});

using Names = std::map<std::string, const BuiltinInfo*, std::less<>>;

Names collect_names() {
  Names names;
  const auto add = [&](const auto& functions, std::initializer_list<const char*> suffixes) {
    for (const BuiltinInfo& info : functions) {
      for (const char* suffix : suffixes) names[std::string(info.name) + suffix] = &info;
    }
  };
  add(kFloatFunctions, {"", "f"});
  add(kBitFunctions, {"", "s", "l", "ll", "8", "16", "32", "64"});
  add(kOtherFunctions, {""});
  names["labs"] = names["llabs"] = names["imaxabs"] = names["abs"];
  names["finite"] = names["finitef"] = names["isfinite"];
  for (const std::string operation : {"add", "sub", "mul"}) {
    for (const char* sign : {"s", "u"}) {
      for (const char* suffix : {"_overflow", "l_overflow", "ll_overflow"}) {
        names[sign + operation + suffix] = names[operation + "_overflow"];
      }
    }
  }
  return names;
}

}  // namespace

const BuiltinInfo* find_builtin(std::string_view name) {
  static const Names kNames = collect_names();
  constexpr std::string_view kPrefix = "__builtin_";
  if (name.starts_with(kPrefix)) name.remove_prefix(kPrefix.size());
  const auto found = kNames.find(name);
  return found == kNames.end() ? nullptr : found->second;
}

}  // namespace avx2cuda::ir
