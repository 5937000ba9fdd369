#include "frontend/lower/shared_records.h"

#include "frontend/syntax/names.h"
#include "frontend/syntax/queries.h"

namespace avx2cuda::frontend {
namespace {

// Through pointers too, so that members have one type.
class Comparison {
 public:
  Comparison(const clang::ASTContext& first, const clang::ASTContext& second)
      : first_(first), second_(second) {}

  bool are_alike(const clang::RecordDecl& x, const clang::RecordDecl& y) {
    const clang::RecordDecl* a = x.getDefinition();
    const clang::RecordDecl* b = y.getDefinition();
    if (suggested_name(x) != suggested_name(y) || x.isUnion() != y.isUnion()) return false;
    if (a == nullptr || b == nullptr) return a == b;
    if (!assumed_.emplace(a, b).second) return true;
    const auto are_fields_alike = [&](const clang::FieldDecl* f, const clang::FieldDecl* g) {
      return plain_name(f) == plain_name(g) &&
             first_.getFieldOffset(f) == second_.getFieldOffset(g) &&
             f->isBitField() == g->isBitField() &&
             (!f->isBitField() || f->getBitWidthValue(first_) == g->getBitWidthValue(second_)) &&
             are_alike(f->getType(), g->getType());
    };
    const auto are_bases_alike = [&](const auto& f, const auto& g) {
      return are_alike(f.getType(), g.getType());
    };
    return have_one_size(first_.getRecordType(a), second_.getRecordType(b)) &&
           std::equal(a->field_begin(), a->field_end(), b->field_begin(), b->field_end(),
                      are_fields_alike) &&
           std::ranges::equal(bases_of(*a), bases_of(*b), are_bases_alike);
  }

 private:
  [[nodiscard]] bool have_one_size(clang::QualType a, clang::QualType b) const {
    if (a->isIncompleteType() || b->isIncompleteType() || a->isFunctionType())
      return a->isIncompleteType() == b->isIncompleteType();
    return first_.getTypeSize(a) == second_.getTypeSize(b) &&
           first_.getTypeAlign(a) == second_.getTypeAlign(b);
  }

  bool are_alike(clang::QualType a, clang::QualType b) {
    if (a.getCanonicalType()->getTypeClass() != b.getCanonicalType()->getTypeClass() ||
        a.isConstQualified() != b.isConstQualified() || !have_one_size(a, b))
      return false;
    if (a->isFunctionType()) return true;
    if (a->isRecordType()) return are_alike(*a->getAsRecordDecl(), *b->getAsRecordDecl());
    if (a->isArrayType()) {
      return are_alike(first_.getAsArrayType(a)->getElementType(),
                       second_.getAsArrayType(b)->getElementType());
    }
    if (a->isPointerType() || a->isReferenceType())
      return are_alike(a->getPointeeType(), b->getPointeeType());
    if (a->isEnumeralType())
      return a->isSignedIntegerOrEnumerationType() == b->isSignedIntegerOrEnumerationType();
    const clang::PrintingPolicy& policy = first_.getPrintingPolicy();
    return a.getCanonicalType().getAsString(policy) == b.getCanonicalType().getAsString(policy);
  }

  const clang::ASTContext& first_;
  const clang::ASTContext& second_;
  std::set<std::pair<const clang::Decl*, const clang::Decl*>> assumed_;
};

}  // namespace

SharedRecords::Owner SharedRecords::find_or_add(Types& types, const clang::RecordDecl& decl) {
  const std::string name = suggested_name(decl);
  const auto [first, last] = owners_.equal_range(name);
  for (const auto& [key, owner] : llvm::make_range(first, last)) {
    if (owner.types != &types &&
        Comparison(owner.decl->getASTContext(), decl.getASTContext()).are_alike(*owner.decl, decl))
      return owner;
  }
  owners_.emplace(name, Owner{&types, &decl});
  return {};
}

}  // namespace avx2cuda::frontend
