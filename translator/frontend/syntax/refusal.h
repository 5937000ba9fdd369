// Each reason for which the front end refuses code, and what the user can do about it.
#pragma once

#include <string>
#include <string_view>

#include "ir/diagnostic.h"

namespace avx2cuda::frontend {

struct Refusal {
  std::string_view id;
  std::string_view remedy;

  [[nodiscard]] ir::Diagnostic at(ir::Location location, std::string message) const {
    return {.id = std::string(id),
            .location = location,
            .message = std::move(message),
            .remedy = std::string(remedy)};
  }
};

// Limits far above real code, which keep the later passes within their stack and time.
inline constexpr unsigned kMaxNesting = 1000;
inline constexpr unsigned kMaxCallDepth = 300;
inline constexpr unsigned kMaxInlinedNodes = 5'000'000;
inline constexpr unsigned kMaxExpandedElements = 4096;
inline constexpr unsigned kMaxNestedFields = 100'000;

namespace refusal {

inline constexpr Refusal kInlineAssembly{.id = "inline-assembly",
                                         .remedy = "write it with intrinsics or in plain C"};
inline constexpr Refusal kNoDefinition{
    .id = "no-definition",
    .remedy = "name the file that defines it too, or move its use out of the ported function"};
inline constexpr Refusal kRecursion{.id = "recursion",
                                    .remedy = "make that call in an ordinary statement"};
inline constexpr Refusal kVirtualCall{
    .id = "virtual-call",
    .remedy = "name the files that define its classes, or call the function by its qualified name"};
inline constexpr Refusal kIndirectCall{
    .id = "indirect-call",
    .remedy =
        "name the files that define its targets and that take their addresses, or call directly"};
inline constexpr Refusal kException{.id = "exception", .remedy = "catch it in the caller"};
inline constexpr Refusal kHostCode{
    .id = "host-code",
    .remedy = "move that into a function of another file, and leave it out of the sources"};
inline constexpr Refusal kOwnThreads{
    .id = "own-threads",
    .remedy = "port the function that the threads run, and start them in the caller"};
inline constexpr Refusal kMutableGlobal{
    .id = "mutable-global",
    .remedy = "make it const or extern, pass it as an argument, or port all that reaches it"};
inline constexpr Refusal kFloatEnvironment{
    .id = "float-environment",
    .remedy =
        "move it out of the ported function: a port follows the rounding and flush modes, but "
        "keeps no exception flags"};
inline constexpr Refusal kUnsupportedIntrinsic{
    .id = "unsupported-intrinsic",
    .remedy = "choose a version of the function that uses only SSE to AVX2, FMA, F16C and BMI"};
inline constexpr Refusal kImmediate{
    .id = "bad-immediate",
    .remedy = "pass a literal, a macro or a template argument within the instruction's range"};
inline constexpr Refusal kUnsupportedType{
    .id = "unsupported-type",
    .remedy = "use integers of up to 64 bits, float, double, or vectors of 128 or 256 bits"};
inline constexpr Refusal kVolatile{
    .id = "volatile-or-atomic",
    .remedy = "synchronise in the caller, and give the ported function plain memory"};
inline constexpr Refusal kDestructor{
    .id = "destructor",
    .remedy = "declare the object in a statement of its own, in an ordinary block"};
inline constexpr Refusal kKeptAddress{
    .id = "kept-address", .remedy = "keep an index or a copy of the value instead of a pointer"};
inline constexpr Refusal kVariableLengthArray{
    .id = "variable-length-array", .remedy = "give the array a constant size, or pass in a buffer"};
inline constexpr Refusal kUnsupportedConstruct{
    .id = "unsupported-construct",
    .remedy = "write it another way, or move it out of the ported function"};
inline constexpr Refusal kLimit{.id = "limit-exceeded",
                                .remedy = "split the code into smaller statements or functions"};
inline constexpr Refusal kCompilerDependent{
    .id = "compiler-dependent",
    .remedy = "write it so that it means the same to Clang as to the compiler that builds it"};
inline constexpr Refusal kAssumedInstructions{
    .id = "assumed-instructions",
    .remedy = "give the caller's flags, such as -mavx2 -mfma, or -march=x86-64 if it has none"};
inline constexpr Refusal kOpenMpTeam{
    .id = "openmp-team",
    .remedy = "divide the work with 'omp for' in the ported function, or pass the number in"};
inline constexpr Refusal kTemplateArguments{.id = "template-arguments",
                                            .remedy = "name an instance, as in --function 'f<4>'"};

}  // namespace refusal
}  // namespace avx2cuda::frontend
