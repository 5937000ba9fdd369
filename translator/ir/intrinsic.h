// What the translator knows of each intrinsic, read from <avx2cuda/intrinsics.def>.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace avx2cuda::ir {

struct IntrinsicAccess {
  enum class Shape : std::uint8_t {
    Whole,   // All `bytes` at the pointer.
    Masked,  // Those of the elements in `bytes` whose sign bit is set in the argument `mask`.
    Gather,  // Anywhere, counted from the pointer.
  };
  Shape shape = Shape::Whole;
  unsigned pointer = 0;  // The argument's position.
  bool writes = false;
  unsigned bytes = 0;
  unsigned element_bytes = 0;
  unsigned mask = 0;
  bool is_aligned = false;  // The address must be a multiple of `bytes`.
};

// The type of a parameter or a result.
struct IntrinsicType {
  enum class Kind : std::uint8_t { Void, Integer, Float, Vector, Pointer, Immediate };
  enum class Element : std::uint8_t { Integer, Float, Double };
  Kind kind = Kind::Void;
  std::string spelling;  // In C, such as "const __m128i_u *". An immediate is an "int".
  unsigned bytes = 0;    // For a pointer, of what it points to; 0 for void.
  Element element = Element::Integer;  // Of a vector, a scalar, or what a pointer points to.
  int highest = 0;                     // An immediate runs from 0 to this,
  bool is_scale = false;               // or is 1, 2, 4 or 8.

  // Whether an immediate may have this value.
  [[nodiscard]] bool accepts(std::int64_t value) const;
};

// The part of the operands that a word of the result may depend on.
enum class Reach : std::uint8_t { Word, Pair, Half, Vector };

// How closely a result follows x86. <avx2cuda/intrinsics.def> explains each.
enum class Fidelity : std::uint8_t {
  Exact,
  Arithmetic,
  Commuting,
  Estimate,
  Undefined,
  UndefinedHigh
};

// What it does with floats. <avx2cuda/intrinsics.def> explains those that have no comment.
enum class FloatUse : std::uint8_t {
  Bits,
  Casts,  // Gives the same bits as another type.
  Moves,
  Blends,  // Moves, as the sign bits of its last operand say.
  Ands,    // These four are that bitwise operation.
  Andnots,
  Ors,
  Xors,
  Compares32,  // These two make masks of that size, from values alone.
  Compares64,
  Examines,
  Computes,
  Encodes
};

// How two numbers can be ordered. A comparison is the set of those for which it holds.
enum Outcome : std::uint8_t { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };

// For the immediate of `_mm_cmp_ps` and its kin.
unsigned outcomes_of_predicate(std::int64_t predicate);

// What the analysis may rely on. <avx2cuda/intrinsics.def> explains each kind.
struct Meaning {
  // clang-format off
  enum class Kind : std::uint8_t {
    None, Zero, Anything, Set, Setr, Set1, SetFirst, Cast, ExtractHalf, InsertHalf,
    And, Or, Xor, AndNot, Blend, Add, Sub, Mul, SaturatingAdd, Min, Max, Accumulate, AddProduct,
    Compare, CompareAsTold, Test, ShiftLeft, ShiftRight, Extend,
    Signs, LeadingZeros, TrailingZeros, Popcount,
    Copy, CopyLow, CopyEach, CopyHalves, ReplaceLow, ReplaceHigh, Gather
  };
  // clang-format on
  Kind kind = Kind::None;
  std::uint8_t bytes = 0;  // These three describe an element.
  bool is_float = false;
  bool is_signed = false;
  std::uint8_t extended_bytes = 0;
  unsigned outcomes = 0;
};

struct IntrinsicInfo {
  std::string_view name;          // As x86 spells it.
  std::string_view runtime_name;  // In namespace avx2cuda.
  std::string_view isa;
  IntrinsicType result;
  std::vector<IntrinsicType> parameters;
  Reach reach = Reach::Word;
  Fidelity fidelity = Fidelity::Exact;
  Meaning meaning;
  FloatUse floats = FloatUse::Bits;
  unsigned immediates = 0;  // Bit k is set if argument k is a template argument in the runtime.
  std::vector<IntrinsicAccess> accesses{};

  // With no vector to deduce it from, the runtime takes the group as first template argument.
  [[nodiscard]] bool takes_group() const;
};

std::span<const IntrinsicInfo> all_intrinsics();
const IntrinsicInfo* find_intrinsic(std::string_view name);

}  // namespace avx2cuda::ir
