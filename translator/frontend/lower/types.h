// Clang's types as types of the intermediate tree.
#pragma once

#include "frontend/lower/shared_records.h"
#include "frontend/syntax/names.h"
#include "frontend/syntax/nodes.h"

namespace avx2cuda::frontend {

// Every type lowers. One that cannot be ported becomes a record of bytes, which can be pointed to
// and copied as a member but not computed with.
class Types : public ir::Types {
 public:
  Types(clang::ASTContext& context, ir::Program& program, SharedRecords& shared)
      : ir::Types(program), context_(context), shared_(shared) {}

  const ir::Type* lower(clang::QualType type);
  // Why values of the type cannot be ported, or empty.
  [[nodiscard]] llvm::StringRef obstacle(const ir::Type* type) const;

  // Null for what takes no room: an empty base, a member without data that shares its bytes, or
  // an array without elements.
  const ir::Field* field(const clang::FieldDecl& field);
  const ir::Field* base(const clang::RecordDecl& derived, clang::QualType base);

  const ir::Type* wide_integer(bool is_signed);

 private:
  const ir::Type* lower_uncached(clang::QualType type);
  const ir::Type* lower_arithmetic(clang::QualType type);
  const ir::Type* lower_complex(clang::QualType type);
  const ir::Type* lower_record(const clang::RecordDecl& decl);
  const ir::Type* opaque(clang::QualType type, llvm::StringRef obstacle);
  const ir::Type* borrow(const clang::RecordDecl& decl, const SharedRecords::Owner& owner);
  void add_fields(const clang::RecordDecl& decl, ir::Record& record);

  clang::ASTContext& context_;
  SharedRecords& shared_;
  llvm::DenseMap<const void*, const ir::Type*> lowered_;
  llvm::DenseMap<const clang::Type*, const ir::Type*> records_;  // By canonical type.
  // By the record, and the field or the base.
  llvm::DenseMap<std::pair<const clang::Decl*, const clang::Decl*>, const ir::Field*> fields_;
};

}  // namespace avx2cuda::frontend
