// Makes types, and answers questions about them.
#pragma once

#include "ir/program.h"

namespace avx2cuda::ir {

class Types {
 public:
  explicit Types(Program& program) : program_(program) {}

  const Type* void_type() { return intern({}); }
  const Type* boolean() { return intern({.kind = TypeKind::Bool, .size = 1, .spelling = "bool"}); }
  const Type* size_type();
  const Type* integer(std::uint64_t bytes, bool is_signed);
  const Type* floating(std::uint64_t bytes);
  // A vector of so many bytes, or the scalar itself if it fills them.
  const Type* filled_with(const Type* scalar, std::uint64_t bytes);
  const Type* array_of(const Type* element, std::uint64_t count);
  const Type* pointer_to(const Type* element, bool is_const);
  const Type* record_type(const Record& record);
  const Type* with_const(const Type* type, bool is_const);
  // Only ever lowers it: a higher alignment belongs to a variable or to a record's layout.
  const Type* with_alignment(const Type* type, std::uint64_t alignment);

 protected:
  const Type* intern(const Type& type);

  Program& program_;
};

// `unsigned long` for `size_t`, and so on. Any other spelling is its own.
std::string_view builtin_spelling(std::string_view spelling);

// Whether C++ would take them for one type, leaving aside top-level const and alignment.
bool is_same_type(const Type& a, const Type& b);
// Whether their bytes mean the same, leaving aside signs too.
bool is_alike(const Type& a, const Type& b);

const Type& strip_arrays(const Type& type);
bool holds_pointer(const Type& type);
inline bool is_complex(const Type& type) {
  return type.record != nullptr && type.record->is_complex;
}
inline bool is_wide_integer(const Type& type) {
  return type.record != nullptr && type.record->is_wide_integer;
}
inline bool is_empty_record(const Type& type) {
  return type.record != nullptr && type.record->fields.empty();
}

}  // namespace avx2cuda::ir
