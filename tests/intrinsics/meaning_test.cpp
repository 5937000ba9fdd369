// Each row's meaning, as <avx2cuda/intrinsics.def> words it, against the real instruction.
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "intrinsics/compare.h"

namespace avx2cuda::differential {
namespace {

using Does = ir::Meaning::Kind;
using Bytes = std::vector<std::uint8_t>;

Bytes part(const Bytes& bytes, std::size_t offset, std::size_t size) {
  return {bytes.data() + offset, bytes.data() + offset + size};
}

Bytes joined(Bytes low, const Bytes& high) {
  for (const std::uint8_t byte : high) low.push_back(byte);
  return low;
}

// One call that the CPU has made.
class Trial {
 public:
  Trial(const Form& form, const Call& call, std::uint8_t* memory)
      : row_(*form.row),
        meaning_(row_.meaning),
        call_(call),
        memory_(memory),
        immediate_(form.immediate) {
    Outcome outcome;
    x86_oracle(form)(call, memory, outcome.vector);
    result_.assign(outcome.vector, outcome.vector + row_.result.bytes);
  }

  [[nodiscard]] bool has_its_meaning() const {
    switch (meaning_.kind) {
      case Does::Zero:
        return result_ == Bytes(result_.size());
      case Does::Anything:
        return row_.fidelity == ir::Fidelity::Undefined;
      case Does::Set:
      case Does::Setr:
      case Does::Set1:
      case Does::SetFirst:
        return is_set();
      case Does::Cast:
        return std::ranges::equal(part(result_, 0, shared_bytes()),
                                  part(operand(0), 0, shared_bytes()));
      case Does::ExtractHalf:
        return result_ == half(immediate_);
      case Does::InsertHalf:
        return result_ ==
               (immediate_ == 0 ? joined(operand(1), half(1)) : joined(half(0), operand(1)));
      case Does::Copy:
      case Does::CopyLow:
      case Does::CopyEach:
        return is_copy();
      case Does::CopyHalves:
        return result_ == joined(accessed(1), accessed(0));
      case Does::ReplaceLow:
        return result_ == joined(accessed(), part(operand(0), 8, 8));
      case Does::ReplaceHigh:
        return result_ == joined(part(operand(0), 0, 8), accessed());
      case Does::Gather:
        return is_gather();
      default:
        return row_.result.kind == Kind::Vector
                   ? has_each_element()
                   : read_bits(result_.data(), result_.size()) == scalar();
    }
  }

 private:
  [[nodiscard]] Bytes operand(unsigned position) const {
    const std::uint8_t* at = call_.bytes + offset_of(row_, position);
    return {at, at + row_.parameters[position].bytes};
  }
  [[nodiscard]] Bytes half(std::size_t index) const { return part(operand(0), 16 * index, 16); }
  [[nodiscard]] std::size_t shared_bytes() const {
    return std::min(row_.result.bytes, row_.parameters[0].bytes);
  }
  [[nodiscard]] const std::uint8_t* address(std::size_t access = 0) const {
    return memory_ + static_cast<std::int64_t>(read_bits(
                         call_.bytes + offset_of(row_, row_.accesses[access].pointer), 8));
  }
  [[nodiscard]] Bytes accessed(std::size_t access = 0) const {
    return {address(access), address(access) + row_.accesses[access].bytes};
  }

  // Logic has no element of its own, and goes byte by byte.
  [[nodiscard]] std::size_t size() const { return std::max<std::size_t>(meaning_.bytes, 1); }
  [[nodiscard]] std::uint64_t bits(const Bytes& vector, std::size_t k) const {
    return read_bits(&vector.at(k * size()), size());
  }
  [[nodiscard]] std::uint64_t widened(std::uint64_t element) const {
    const std::size_t spare = 64 - (8 * size());
    return meaning_.is_signed ? static_cast<std::int64_t>(element << spare) >> spare : element;
  }
  [[nodiscard]] std::uint64_t sign(std::uint64_t element) const {
    return element >> (8 * size() - 1);
  }
  // Exact for every type of element.
  [[nodiscard]] long double number(std::uint64_t element) const {
    if (meaning_.is_signed) return static_cast<std::int64_t>(widened(element));
    if (!meaning_.is_float) return element;
    return size() == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(element))
                       : std::bit_cast<double>(element);
  }
  [[nodiscard]] bool holds(unsigned outcomes, std::uint64_t a, std::uint64_t b) const {
    const long double x = number(a);
    const long double y = number(b);
    return (outcomes & (x < y    ? ir::kLess
                        : x == y ? ir::kEqual
                        : x > y  ? ir::kGreater
                                 : ir::kUnordered)) != 0;
  }

  [[nodiscard]] bool is_set() const {
    Bytes expected;
    for (unsigned k = 0; k < row_.parameters.size(); ++k) {
      if (operand(k).size() != size()) return false;
      expected =
          meaning_.kind == Does::Set ? joined(operand(k), expected) : joined(expected, operand(k));
    }
    while (meaning_.kind == Does::Set1 && expected.size() < result_.size())
      expected = joined(expected, expected);
    if (meaning_.kind == Does::SetFirst) expected.resize(result_.size());
    return result_ == expected;
  }

  [[nodiscard]] bool is_copy() const {
    const Bytes value = row_.accesses[0].writes ? operand(1) : result_;
    if (meaning_.kind == Does::Copy) return value == accessed();
    const std::size_t bytes = row_.accesses[0].bytes;
    if (row_.accesses[0].writes) return part(value, 0, bytes) == accessed();
    Bytes wanted = accessed();
    while (wanted.size() < value.size())
      wanted = joined(wanted, meaning_.kind == Does::CopyEach ? accessed() : Bytes(bytes));
    return value == wanted;
  }

  [[nodiscard]] bool is_gather() const {
    const ir::IntrinsicAccess& access = row_.accesses[0];
    const Bytes indices = operand(access.pointer + 1);
    const std::size_t step = access.element_bytes;
    for (std::size_t k = 0; k < std::min(indices.size() / size(), result_.size() / step); ++k) {
      if (access.pointer != 0 && operand(access.pointer + 2)[(k + 1) * step - 1] < 0x80) continue;
      const std::uint8_t* at =
          address() + static_cast<std::int64_t>(widened(bits(indices, k)) * immediate_);
      if (part(result_, k * step, step) != Bytes(at, at + step)) return false;
    }
    return true;
  }

  [[nodiscard]] std::uint64_t scalar() const {
    const Bytes a = operand(0);
    if (meaning_.kind == Does::Test)
      return holds(meaning_.outcomes, bits(a, 0), bits(operand(1), 0)) ? 1 : 0;
    std::uint64_t value = 0;
    if (meaning_.kind == Does::Signs) {
      for (std::size_t k = 0; k < a.size() / size(); ++k) value |= sign(bits(a, k)) << k;
      return value;
    }
    value = read_bits(a.data(), a.size());
    if (meaning_.kind == Does::Popcount) return std::popcount(value);
    if (meaning_.kind == Does::LeadingZeros) return (8 * a.size()) - std::bit_width(value);
    EXPECT_EQ(meaning_.kind, Does::TrailingZeros);
    return std::min<std::uint64_t>(std::countr_zero(value), 8 * a.size());
  }

  template <class Float>
  [[nodiscard]] bool is_float_result(std::size_t k) const {
    const auto in = [&](unsigned position) {
      return static_cast<Float>(number(bits(operand(position), k)));
    };
    const auto is = [&](Float expected) {
      const long double actual = number(bits(result_, k));
      return actual == expected || (std::isnan(actual) && std::isnan(expected));
    };
    const Float a = in(0);
    const Float b = in(1);
    if (meaning_.kind == Does::AddProduct)
      return is(std::fma(a, b, in(2))) || is(std::fma(-a, b, in(2)));
    if (meaning_.kind == Does::Accumulate) return is(a) || is(a + b) || is(a - b);
    return is(meaning_.kind == Does::Add ? a + b : meaning_.kind == Does::Sub ? a - b : a * b);
  }

  // Only its low bytes count.
  [[nodiscard]] std::uint64_t element(std::size_t k) const {
    const std::uint64_t a = bits(operand(0), k);
    if (meaning_.kind == Does::Extend) return widened(a);
    if (meaning_.kind == Does::ShiftLeft || meaning_.kind == Does::ShiftRight) return shifted(a);
    const std::uint64_t b = bits(operand(1), k);
    switch (meaning_.kind) {
      case Does::And:
        return a & b;
      case Does::Or:
        return a | b;
      case Does::Xor:
        return a ^ b;
      case Does::AndNot:
        return ~a & b;
      case Does::Blend:
        return sign(bits(operand(2), k)) != 0 ? b : a;
      case Does::Add:
        return a + b;
      case Does::Sub:
        return a - b;
      case Does::Mul:
        return a * b;
      case Does::SaturatingAdd:
        return std::min(a + b, UINT64_MAX >> (64 - 8 * size()));
      case Does::Min:
        return holds(ir::kLess, a, b) ? a : b;
      case Does::Max:
        return holds(ir::kGreater, a, b) ? a : b;
      case Does::Compare:
        return holds(meaning_.outcomes, a, b) ? UINT64_MAX : 0;
      case Does::CompareAsTold:
        return holds(ir::outcomes_of_predicate(immediate_), a, b) ? UINT64_MAX : 0;
      default:
        ADD_FAILURE() << "this test does not know the meaning";
        return 0;
    }
  }

  [[nodiscard]] std::uint64_t shifted(std::uint64_t a) const {
    const bool is_immediate = row_.parameters[1].kind == Kind::Immediate;
    const std::uint64_t count = is_immediate ? immediate_ : read_bits(operand(1).data(), 4);
    if (meaning_.kind == Does::ShiftLeft) return count < 64 ? a << count : 0;
    if (!meaning_.is_signed) return count < 64 ? a >> count : 0;
    return static_cast<std::int64_t>(widened(a)) >> std::min<std::uint64_t>(count, 63);
  }

  [[nodiscard]] bool has_each_element() const {
    const std::size_t step = meaning_.kind == Does::Extend ? meaning_.extended_bytes : size();
    for (std::size_t k = 0; k < result_.size() / step; ++k) {
      if (row_.floats == ir::FloatUse::Computes) {
        if (!(size() == 4 ? is_float_result<float>(k) : is_float_result<double>(k))) return false;
      } else if (const std::uint64_t expected = element(k);
                 std::memcmp(&result_[k * step], &expected, step) != 0) {
        return false;
      }
    }
    return true;
  }

  const Row& row_;
  const ir::Meaning& meaning_;
  const Call& call_;
  const std::uint8_t* memory_;
  int immediate_;
  Bytes result_;
};

TEST(Table, EachMeaningIsThatOfTheInstruction) {
  std::uint8_t* memory = padded_memory();
  std::generate_n(memory, kMemoryBytes, Random(1));
  std::size_t trials = 0;
  for (const Form& form : all_forms()) {
    if (form.row->meaning.kind == Does::None || form.row->isa == kExtension) continue;
    Random random(form.id);
    const std::vector<Call> calls = mixed_calls(*form.row, form.immediate, 128, random);
    trials += calls.size();
    EXPECT_TRUE(std::ranges::all_of(calls, [&](const Call& call) {
      return Trial(form, call, memory).has_its_meaning();
    })) << describe(form);
  }
  EXPECT_GT(trials, 0);
}

}  // namespace
}  // namespace avx2cuda::differential
