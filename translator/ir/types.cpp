#include "ir/types.h"

#include <algorithm>
#include <bit>

namespace avx2cuda::ir {
namespace {

// The aliases that generated code keeps, and what they stand for on x86-64 Linux.
constexpr std::pair<std::string_view, std::string_view> kAliases[] = {
    {"int8_t", "signed char"}, {"uint8_t", "unsigned char"},
    {"int16_t", "short"},      {"uint16_t", "unsigned short"},
    {"int32_t", "int"},        {"uint32_t", "unsigned int"},
    {"int64_t", "long"},       {"uint64_t", "unsigned long"},
    {"intptr_t", "long"},      {"uintptr_t", "unsigned long"},
    {"ptrdiff_t", "long"},     {"size_t", "unsigned long"}};

}  // namespace

const Type* Types::size_type() {
  return intern({.kind = TypeKind::Integer, .size = 8, .alignment = 8, .spelling = "size_t"});
}

const Type* Types::integer(std::uint64_t bytes, bool is_signed) {
  const auto& [alias, builtin] = kAliases[(2 * std::countr_zero(bytes)) + (is_signed ? 0 : 1)];
  return intern({.kind = TypeKind::Integer,
                 .size = bytes,
                 .alignment = bytes,
                 .is_signed = is_signed,
                 .spelling = std::string(builtin)});
}

const Type* Types::floating(std::uint64_t bytes) {
  const char* spelling = bytes == 4 ? "float" : "double";
  return intern({.kind = TypeKind::Float, .size = bytes, .alignment = bytes, .spelling = spelling});
}

const Type* Types::filled_with(const Type* scalar, std::uint64_t bytes) {
  if (bytes == scalar->size) return scalar;
  return intern({.kind = TypeKind::Vector,
                 .size = bytes,
                 .alignment = bytes,
                 .element = scalar,
                 .count = bytes / scalar->size});
}

const Type* Types::array_of(const Type* element, std::uint64_t count) {
  return intern({.kind = TypeKind::Array,
                 .size = element->size * count,
                 .alignment = element->alignment,
                 .element = element,
                 .count = count});
}

const Type* Types::pointer_to(const Type* element, bool is_const) {
  element = with_const(element, is_const);
  return intern({.kind = TypeKind::Pointer, .size = 8, .alignment = 8, .element = element});
}

const Type* Types::record_type(const Record& record) {
  return intern({.kind = TypeKind::Record,
                 .size = record.size,
                 .alignment = record.alignment,
                 .record = &record});
}

const Type* Types::with_const(const Type* type, bool is_const) {
  if (type->is_const == is_const) return type;
  Type changed = *type;
  changed.is_const = is_const;
  return intern(changed);
}

const Type* Types::with_alignment(const Type* type, std::uint64_t alignment) {
  if (alignment >= type->alignment) return type;
  Type changed = *type;
  changed.alignment = alignment;
  if (type->is(TypeKind::Array)) changed.element = with_alignment(type->element, alignment);
  return intern(changed);
}

const Type* Types::intern(const Type& type) { return &*program_.types.insert(type).first; }

std::string_view builtin_spelling(std::string_view spelling) {
  for (const auto& [alias, builtin] : kAliases) {
    if (alias == spelling) return builtin;
  }
  return spelling;
}

bool is_same_type(const Type& a, const Type& b) {
  if (a.kind != b.kind || a.size != b.size || a.record != b.record) return false;
  if (a.element == nullptr) return builtin_spelling(a.spelling) == builtin_spelling(b.spelling);
  return a.element->is_const == b.element->is_const &&
         a.element->alignment == b.element->alignment && is_same_type(*a.element, *b.element);
}

bool is_alike(const Type& a, const Type& b) {
  return a.kind == b.kind && a.size == b.size && a.record == b.record &&
         (a.element == nullptr || is_alike(*a.element, *b.element));
}

const Type& strip_arrays(const Type& type) {
  return type.is(TypeKind::Array) ? strip_arrays(*type.element) : type;
}

bool holds_pointer(const Type& type) {
  const Type& inner = strip_arrays(type);
  if (!inner.is(TypeKind::Record)) return inner.is(TypeKind::Pointer);
  return std::ranges::any_of(inner.record->fields,
                             [](const Field& field) { return holds_pointer(*field.type); });
}

}  // namespace avx2cuda::ir
