// A chosen function as its callers see it, in the source's own language and types.
#pragma once

#include <algorithm>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace avx2cuda::ir {

struct Namespace {
  std::string name;
  bool is_inline = false;
};

// Packs are spread out.
struct TemplateArgument {
  bool is_type = false;
  std::string text;        // `4`, `true`, `(ns::Mode)1`, `float`; empty if it cannot be named.
  std::string value_type;  // Of a value: `int`, `bool`, `ns::Mode`
  // The same without the user's declarations: an enumeration is its integer, and any other type
  // of the user's gives an empty text.
  std::string builtin_text;
  std::string builtin_value_type;
  bool can_be_omitted = false;  // It is deduced, or is the template's default.
};

// How the x86-64 calling convention carries a value.
struct Passing {
  enum class Kind : std::uint8_t {
    Scalar,     // A number or a pointer; also void.
    Registers,  // A record, as `eightbytes`.
    Stack,      // A record, copied to the stack or returned through a hidden pointer.
    Address,    // A class that is not trivial for calls: the caller's copy, by address.
    Vector,     // In a vector register, which no host entry supports.
  };
  enum class Eightbyte : std::uint8_t { Integer, Float };
  Kind kind = Kind::Scalar;
  std::vector<Eightbyte> eightbytes;  // Without those that hold only padding.
  std::uint64_t first_offset = 0;     // Of the first of them.
  std::uint64_t size = 0;
  std::uint64_t alignment = 1;
};

// A declarator is `before` NAME `after`.
struct SpelledType {
  std::string before;
  std::string after;

  [[nodiscard]] std::string declare(const std::string& name) const { return before + name + after; }
};

struct SignatureValue {
  SpelledType type;
  Passing passing;
  std::string default_argument;
};

struct Include {
  std::string spelling;  // As the source has it, with quotes or angle brackets, if it has it.
  std::string path;      // Absolute. Empty for a system header.

  auto operator<=>(const Include&) const = default;
};

struct PrivateType {
  std::string name;
  std::uint64_t size = 0;  // 0 if it is incomplete.
};

// The C++ symbol of a free function NAME is `prefix`, NAME's length, NAME and one of the endings.
struct Mangling {
  std::string prefix;
  std::string call_ending;
  std::string async_ending;
  std::string batch_ending;
};

struct Signature {
  std::vector<Namespace> namespaces;  // Outermost first. Classes and unnamed ones are left out.
  std::string name;                   // An identifier; `operator()` is `operator_call`.
  std::vector<TemplateArgument> template_arguments;
  bool is_template = false;
  bool has_c_linkage = false;
  bool has_object = false;  // The first parameter is a member function's object.
  bool is_member = false;   // Static ones too.
  bool is_virtual = false;
  bool is_noexcept = false;

  SignatureValue result;
  SpelledType result_pointer;  // Where `_async` and `_batch` put results. Empty for void.
  SpelledType object_pointer;  // The object may be given by address too.
  std::vector<SignatureValue> parameters;

  // What a header needs before it can declare the function.
  std::set<Include> includes;
  std::vector<std::string> forward_declarations;
  bool has_substitute_types = false;  // A pointer to a type that cannot be named became `void*`.
  // Types that are passed by value or reference but that no other file can include or declare,
  // the result's first. They are spelled as plain identifiers, and the caller supplies them.
  std::vector<PrivateType> private_types;

  std::string original_symbol;
  std::string original_pointer_type;  // Of its address, in C++.
  Mangling mangling;

  [[nodiscard]] bool passes_vectors() const {
    const auto is_vector = [](const SignatureValue& value) {
      return value.passing.kind == Passing::Kind::Vector;
    };
    return is_vector(result) || std::ranges::any_of(parameters, is_vector);
  }
};

}  // namespace avx2cuda::ir
