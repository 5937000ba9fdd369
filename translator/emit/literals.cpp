#include "emit/literals.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>

#include "emit/type_names.h"

namespace avx2cuda::emit {
namespace {

using ir::TypeKind;

std::string hexadecimal(std::uint64_t value) { return "0x" + llvm::utohexstr(value, true); }

template <class Action>
auto with_float(const ir::Expr& literal, Action action) {
  if (literal.type->bits() == 64) return action(std::bit_cast<double>(literal.bits));
  return action(std::bit_cast<float>(static_cast<std::uint32_t>(literal.bits)));
}

Code signed_text(const std::string& text) {
  return {text, text.front() == '-' ? Precedence::Prefix : Precedence::Postfix};
}

Code float_literal(const ir::Expr& literal) {
  const bool is_float = literal.type->bits() == 32;
  if (!is_constant_literal(literal)) {
    return invoke(is_float ? "scalar::float_from_bits" : "scalar::double_from_bits",
                  {{hexadecimal(literal.bits) + "u"}});
  }
  std::string text = with_float(literal, [](auto value) {
    char digits[32];
    return std::string(digits, std::to_chars(std::begin(digits), std::end(digits), value).ptr);
  });
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  return signed_text(is_float ? text + "f" : text);
}

Code integer_literal(const ir::Expr& literal, bool is_typed) {
  const ir::Type& type = *literal.type;
  if (type.is(TypeKind::Bool)) return {literal.bits != 0 ? "true" : "false"};
  const auto value = static_cast<std::int64_t>(literal.bits);
  const bool is_negative = type.is_signed && value < 0;
  const bool fits_int = is_negative ? value >= std::numeric_limits<int>::min()
                                    : literal.bits <= std::numeric_limits<int>::max();
  std::string suffix;
  if (is_typed || !fits_int) {
    if (!type.is_signed && type.bits() >= 32) suffix = "u";
    if (type.bits() == 64) suffix += type.spelling.ends_with("long long") ? "LL" : "L";
  }

  Code code;
  if (is_negative && (value == std::numeric_limits<int>::min() ||
                      value == std::numeric_limits<std::int64_t>::min())) {
    code = {"(" + std::to_string(value + 1) + suffix + " - 1)"};
  } else if (is_negative) {
    code = signed_text(std::to_string(value) + suffix);
  } else {
    const bool was_hexadecimal = llvm::StringRef(literal.spelling).starts_with_insensitive("0x");
    code = {(was_hexadecimal ? hexadecimal(literal.bits) : std::to_string(literal.bits)) + suffix};
  }
  const bool has_suffix = type.bits() == 32 || type.bits() == 64;
  return is_typed && !has_suffix ? cast(arithmetic_type_name(type), code) : code;
}

Code literal_code(const ir::Expr& literal, bool is_typed) {
  Code code = literal.kind == ir::ExprKind::Float ? float_literal(literal)
                                                  : integer_literal(literal, is_typed);
  // Keeps the name of the constant that was folded.
  const std::string& name = literal.spelling;
  const auto is_in_name = [](char c) { return llvm::isAlnum(c) || c == '_' || c == ':'; };
  if (!name.empty() && !llvm::isDigit(name.front()) && name != code.text &&
      std::ranges::all_of(name, is_in_name)) {
    code.text += " /* " + name + " */";
  }
  return code;
}

}  // namespace

Code typed_literal(const ir::Expr& literal) { return literal_code(literal, true); }

Code bare_literal(const ir::Expr& literal) { return literal_code(literal, false); }

bool is_constant_literal(const ir::Expr& literal) {
  if (literal.kind != ir::ExprKind::Float) return !literal.type->is(TypeKind::Pointer);
  return with_float(literal, [](auto value) { return value == 0 || std::isnormal(value); });
}

std::string allocator_name(Allocator allocator) {
  constexpr const char* kNames[] = {"Malloc", "New", "NewArray", "Stack"};
  return std::string("::avx2cuda::Allocator::") + kNames[static_cast<std::size_t>(allocator)];
}

}  // namespace avx2cuda::emit
