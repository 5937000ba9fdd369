// Clang's types as types of the intermediate tree.
#pragma once

#include "frontend/clang.h"
#include "frontend/names.h"
#include "ir/program.h"

namespace avx2cuda::frontend {

// Every type lowers. One that cannot be ported becomes a record of bytes, which can be pointed to
// and copied as a member but not computed with.
class Types {
 public:
  Types(clang::ASTContext& context, ir::Program& program, Names& names)
      : context_(context), program_(program), names_(names) {}

  const ir::Type* lower(clang::QualType type);
  // Why values of the type cannot be ported, or empty.
  [[nodiscard]] llvm::StringRef obstacle(const ir::Type* type) const;

  // Null for what takes no room: an empty base, a member without data that shares its bytes, or
  // an array without elements.
  const ir::Field* field(const clang::FieldDecl& field);
  const ir::Field* base(const clang::CXXRecordDecl& derived, const clang::CXXRecordDecl& base);

  const ir::Type* void_type() { return lower(context_.VoidTy); }
  const ir::Type* boolean() { return lower(context_.BoolTy); }
  const ir::Type* size_type();
  const ir::Type* integer(std::uint64_t bytes, bool is_signed);
  const ir::Type* wide_integer(bool is_signed);
  [[nodiscard]] bool is_wide_integer(const ir::Type& type) const;
  const ir::Type* pointer_to(const ir::Type* element, bool is_const);
  const ir::Type* with_const(const ir::Type* type, bool is_const);
  const ir::Type* with_alignment(const ir::Type* type, std::uint64_t alignment);

 private:
  const ir::Type* intern(const ir::Type& type);
  const ir::Type* lower_uncached(clang::QualType type);
  const ir::Type* lower_arithmetic(clang::QualType type);
  const ir::Type* lower_pointer(clang::QualType pointee);
  const ir::Type* lower_complex(clang::QualType type);
  const ir::Type* lower_record(const clang::RecordDecl& decl);
  const ir::Type* opaque(clang::QualType type, llvm::StringRef obstacle);
  const ir::Type* record_type(const ir::Record& record);
  void add_fields(const clang::RecordDecl& decl, ir::Record& record);

  using Key = std::tuple<ir::TypeKind, std::uint64_t, std::uint64_t, bool, const ir::Type*,
                         std::uint64_t, const ir::Record*, std::string>;

  clang::ASTContext& context_;
  ir::Program& program_;
  Names& names_;
  std::map<Key, const ir::Type*> interned_;
  std::map<const void*, const ir::Type*> lowered_;
  std::map<const clang::Type*, const ir::Type*> records_;  // By canonical type.
  std::map<const ir::Record*, llvm::StringRef> obstacles_;
  std::map<const ir::Record*, std::uint64_t> nested_fields_;
  std::map<bool, const ir::Type*> wide_integers_;  // By sign.
  // By the record, and the field or the base.
  std::map<std::pair<const clang::Decl*, const clang::Decl*>, const ir::Field*> fields_;
};

// Whether C++ would take them for one type, leaving aside top-level const and alignment.
bool is_same_type(const ir::Type& a, const ir::Type& b);
bool holds_pointer(const ir::Type& type);
inline bool is_complex(const ir::Type& type) {
  return type.record != nullptr && type.record->is_complex;
}
inline bool is_empty_record(const ir::Type& type) {
  return type.record != nullptr && type.record->fields.empty();
}

}  // namespace avx2cuda::frontend
