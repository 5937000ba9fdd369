#include "ir/intrinsic.h"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <unordered_map>

namespace avx2cuda::ir {
namespace {

using Kind = IntrinsicType::Kind;
using Element = IntrinsicType::Element;
using Shape = IntrinsicAccess::Shape;
using Does = Meaning::Kind;

// A type as the table writes it, with what the intrinsic does through it.
struct Cell {
  Kind kind = Kind::Void;
  std::string_view spelling = "void";
  unsigned bytes = 0;
  Element element = Element::Integer;
  int highest = 0;
  bool is_scale = false;
  bool is_unsigned = false;
  std::optional<IntrinsicAccess> access = std::nullopt;
};

// The last column.
struct Sense {
  Meaning meaning{};
  FloatUse floats = FloatUse::Bits;
};

// A word of that column which takes the type of an element.
struct OnElements {
  Does kind;
  FloatUse on_floats = FloatUse::Bits;

  constexpr Sense operator()(const Cell& element, unsigned outcomes = 0) const {
    const bool is_float = element.kind == Kind::Float;
    return {{.kind = kind,
             .bytes = static_cast<std::uint8_t>(element.bytes),
             .is_float = is_float,
             .is_signed = !is_float && !element.is_unsigned,
             .outcomes = outcomes & (kLess | kEqual | kGreater | kUnordered)},
            is_float ? on_floats : FloatUse::Bits};
  }
};

struct Row {
  std::string_view name;
  std::string_view runtime_name;
  std::string_view isa;
  std::span<const Cell> signature;  // The result, then the parameters.
  Reach reach;
  Fidelity fidelity;
  Sense sense;
};

// The words that the table is written in.
// NOLINTBEGIN(readability-identifier-naming)
namespace vocabulary {

constexpr Cell none;
constexpr Cell i8{Kind::Integer, "char", 1};
constexpr Cell u8{
    .kind = Kind::Integer, .spelling = "unsigned char", .bytes = 1, .is_unsigned = true};
constexpr Cell i16{Kind::Integer, "short", 2};
constexpr Cell u16{
    .kind = Kind::Integer, .spelling = "unsigned short", .bytes = 2, .is_unsigned = true};
constexpr Cell i32{Kind::Integer, "int", 4};
constexpr Cell u32{
    .kind = Kind::Integer, .spelling = "unsigned int", .bytes = 4, .is_unsigned = true};
constexpr Cell i64{Kind::Integer, "long long", 8};
constexpr Cell u64{
    .kind = Kind::Integer, .spelling = "unsigned long long", .bytes = 8, .is_unsigned = true};
constexpr Cell f32{Kind::Float, "float", 4, Element::Float};
constexpr Cell f64{Kind::Float, "double", 8, Element::Double};
constexpr Cell m64{Kind::Vector, "__m64", 8, Element::Float};
constexpr Cell m128{Kind::Vector, "__m128", 16, Element::Float};
constexpr Cell m128d{Kind::Vector, "__m128d", 16, Element::Double};
constexpr Cell m128i{Kind::Vector, "__m128i", 16};
constexpr Cell m128i_u{Kind::Vector, "__m128i_u", 16};
constexpr Cell m256{Kind::Vector, "__m256", 32, Element::Float};
constexpr Cell m256d{Kind::Vector, "__m256d", 32, Element::Double};
constexpr Cell m256i{Kind::Vector, "__m256i", 32};
constexpr Cell m256i_u{Kind::Vector, "__m256i_u", 32};

constexpr Cell imm(int highest) { return {Kind::Immediate, "int", 4, Element::Integer, highest}; }
constexpr Cell scale{Kind::Immediate, "int", 4, Element::Integer, 8, true};

constexpr Cell hint{Kind::Pointer};

constexpr Cell pointer_to(Cell target, IntrinsicAccess access) {
  access.element_bytes = target.kind == Kind::Void ? access.bytes : target.bytes;
  if (access.shape == Shape::Whole) {
    access.element_bytes = std::min(access.element_bytes, access.bytes);
  }
  target.kind = Kind::Pointer;
  target.access = access;
  return target;
}
constexpr Cell reads(Cell target, unsigned bytes) { return pointer_to(target, {.bytes = bytes}); }
constexpr Cell writes(Cell target, unsigned bytes) {
  return pointer_to(target, {.writes = true, .bytes = bytes});
}
constexpr Cell reads_aligned(Cell target, unsigned bytes) {
  return pointer_to(target, {.bytes = bytes, .is_aligned = true});
}
constexpr Cell writes_aligned(Cell target, unsigned bytes) {
  return pointer_to(target, {.writes = true, .bytes = bytes, .is_aligned = true});
}
constexpr Cell reads_masked(Cell target, unsigned bytes, unsigned mask) {
  return pointer_to(target, {.shape = Shape::Masked, .bytes = bytes, .mask = mask});
}
constexpr Cell writes_masked(Cell target, unsigned bytes, unsigned mask) {
  return pointer_to(target, {.shape = Shape::Masked, .writes = true, .bytes = bytes, .mask = mask});
}
constexpr Cell gathers(Cell target) {
  return pointer_to(target, {.shape = Shape::Gather, .bytes = target.bytes});
}

constexpr Reach word = Reach::Word;
constexpr Reach pair = Reach::Pair;
constexpr Reach half = Reach::Half;
constexpr Reach vector = Reach::Vector;

constexpr Fidelity exact = Fidelity::Exact;
constexpr Fidelity arithmetic = Fidelity::Arithmetic;
constexpr Fidelity commuting = Fidelity::Commuting;
constexpr Fidelity estimate = Fidelity::Estimate;
constexpr Fidelity undefined = Fidelity::Undefined;
constexpr Fidelity undefined_high = Fidelity::UndefinedHigh;

constexpr Sense bits{.floats = FloatUse::Bits};
constexpr Sense moves{.floats = FloatUse::Moves};
constexpr Sense examines{.floats = FloatUse::Examines};
constexpr Sense computes{.floats = FloatUse::Computes};
constexpr Sense encodes{.floats = FloatUse::Encodes};

constexpr Sense zero{{Does::Zero}, FloatUse::Moves};
constexpr Sense anything{{Does::Anything}};
constexpr Sense cast{{Does::Cast}};
constexpr Sense extract_half{{Does::ExtractHalf}};
constexpr Sense insert_half{{Does::InsertHalf}};
constexpr Sense bit_and{{Does::And}, FloatUse::Ands};
constexpr Sense bit_or{{Does::Or}, FloatUse::Ors};
constexpr Sense bit_xor{{Does::Xor}, FloatUse::Xors};
constexpr Sense and_not{{Does::AndNot}, FloatUse::Andnots};
constexpr Sense leading_zeros{{Does::LeadingZeros}};
constexpr Sense trailing_zeros{{Does::TrailingZeros}};
constexpr Sense popcount{{Does::Popcount}};
constexpr Sense copy{{Does::Copy}};
constexpr Sense copy_low{{Does::CopyLow}};
constexpr Sense copy_each{{Does::CopyEach}};
constexpr Sense copy_halves{{Does::CopyHalves}};
constexpr Sense replace_low{{Does::ReplaceLow}};
constexpr Sense replace_high{{Does::ReplaceHigh}};

constexpr OnElements set{Does::Set};
constexpr OnElements setr{Does::Setr};
constexpr OnElements set1{Does::Set1};
constexpr OnElements set_first{Does::SetFirst};
constexpr OnElements blend{Does::Blend, FloatUse::Blends};
constexpr OnElements add{Does::Add, FloatUse::Computes};
constexpr OnElements sub{Does::Sub, FloatUse::Computes};
constexpr OnElements mul{Does::Mul, FloatUse::Computes};
constexpr OnElements saturating_add{Does::SaturatingAdd};
constexpr OnElements min{Does::Min, FloatUse::Examines};
constexpr OnElements max{Does::Max, FloatUse::Examines};
constexpr OnElements accumulate{Does::Accumulate, FloatUse::Computes};
constexpr OnElements add_product{Does::AddProduct, FloatUse::Computes};
constexpr OnElements compare{Does::Compare};
constexpr OnElements compare_as_told{Does::CompareAsTold};
constexpr OnElements test{Does::Test, FloatUse::Examines};
constexpr OnElements shift_left{Does::ShiftLeft};
constexpr OnElements shift_right{Does::ShiftRight};
constexpr OnElements signs{Does::Signs};
constexpr OnElements gather{Does::Gather};
constexpr Sense extend(Cell from, Cell to) {
  Sense sense = OnElements{Does::Extend}(from);
  sense.meaning.extended_bytes = static_cast<std::uint8_t>(to.bytes);
  return sense;
}

constexpr unsigned lt = kLess;
constexpr unsigned eq = kEqual;
constexpr unsigned gt = kGreater;
constexpr unsigned unordered = kUnordered;
constexpr unsigned le = lt | eq;
constexpr unsigned ge = gt | eq;
constexpr unsigned ne = ~eq;

// Each signature is an array of its own, so that the whole table is constant data.
#define AVX2CUDA_UNWRAP(...) __VA_ARGS__
#define AVX2CUDA_INTRINSIC(name, runtime_name, isa, result, parameters, reach, fidelity, sense) \
  constexpr std::array signature##name{result, AVX2CUDA_UNWRAP parameters};
#include <avx2cuda/intrinsics.def>
#undef AVX2CUDA_UNWRAP

#define AVX2CUDA_INTRINSIC(name, runtime_name, isa, result, parameters, reach, fidelity, sense) \
  {#name, #runtime_name, isa, signature##name, reach, fidelity, sense},
constexpr auto kRows = std::to_array<Row>({
#include <avx2cuda/intrinsics.def>
});

}  // namespace vocabulary
// NOLINTEND(readability-identifier-naming)

IntrinsicType type_of(const Cell& cell) {
  std::string spelling(cell.spelling);
  if (cell.kind == Kind::Pointer) {
    const bool writes = cell.access && cell.access->writes;
    spelling = (writes ? "" : "const ") + spelling + " *";
  }
  return {cell.kind, spelling, cell.bytes, cell.element, cell.highest, cell.is_scale};
}

// Some meanings leave this to the sizes, or to the signature.
FloatUse float_use_of(const Row& row) {
  const unsigned bytes = row.sense.meaning.bytes;
  const Cell& result = row.signature.front();
  const bool gives_floats = result.element != Element::Integer;
  switch (row.sense.meaning.kind) {
    case Does::Set:
    case Does::Setr:
    case Does::Set1:
      return bytes >= 4 ? FloatUse::Moves : FloatUse::Bits;
    case Does::Cast:
      return gives_floats && result.bytes != row.signature[1].bytes ? FloatUse::Moves
                                                                    : FloatUse::Casts;
    case Does::ExtractHalf:
    case Does::InsertHalf:
      return gives_floats ? FloatUse::Moves : FloatUse::Bits;
    case Does::Compare:
    case Does::CompareAsTold:
      return bytes == 8 ? FloatUse::Compares64 : bytes == 4 ? FloatUse::Compares32 : FloatUse::Bits;
    default:
      return row.sense.floats;
  }
}

IntrinsicInfo info_of(const Row& row) {
  IntrinsicInfo info{row.name,
                     row.runtime_name,
                     row.isa,
                     type_of(row.signature.front()),
                     {},
                     row.reach,
                     row.fidelity,
                     row.sense.meaning,
                     float_use_of(row)};
  for (const Cell& cell : row.signature.subspan(1)) {
    const auto position = static_cast<unsigned>(info.parameters.size());
    info.parameters.push_back(type_of(cell));
    if (cell.kind == Kind::Immediate) {
      info.immediates |= 1U << position;
    }
    if (cell.access) {
      info.accesses.push_back(*cell.access);
      info.accesses.back().pointer = position;
    }
  }
  return info;
}

}  // namespace

// Bit 2 negates, bit 3 turns the answer for a NaN, and bit 4 only says whether that signals.
unsigned outcomes_of_predicate(std::int64_t predicate) {
  constexpr unsigned kFirst[] = {kEqual, kLess, kLess | kEqual, kUnordered};
  return kFirst[predicate & 3] ^ ((predicate & 4) != 0 ? 15 : 0) ^ (predicate & kUnordered);
}

bool IntrinsicType::accepts(std::int64_t value) const {
  return value >= 0 && value <= highest &&
         (!is_scale || std::has_single_bit(static_cast<std::uint64_t>(value)));
}

bool IntrinsicInfo::takes_group() const {
  return std::ranges::none_of(parameters,
                              [](const IntrinsicType& type) { return type.kind == Kind::Vector; });
}

std::span<const IntrinsicInfo> all_intrinsics() {
  static const std::vector<IntrinsicInfo> table = [] {
    std::vector<IntrinsicInfo> infos(std::size(vocabulary::kRows));
    std::ranges::transform(vocabulary::kRows, infos.begin(), info_of);
    return infos;
  }();
  return table;
}

const IntrinsicInfo* find_intrinsic(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const IntrinsicInfo*> index;
    for (const IntrinsicInfo& info : all_intrinsics()) {
      index.emplace(info.name, &info);
    }
    return index;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

}  // namespace avx2cuda::ir
