#include "frontend/host/thunk.h"

#include <avx2cuda/detail/host_requests.h>

namespace avx2cuda::frontend {

using clang::QualType;

Thunk::Thunk(clang::ASTContext& context, const HostExpression& expression)
    : context_(context), location_(expression.root->getExprLoc()) {
  using detail::HostCall;
  auto* value = const_cast<clang::Expr*>(expression.root);
  if (value->isGLValue()) value = unary(clang::UO_AddrOf, value);
  const QualType type = value->getType().getUnqualifiedType();
  // The calling convention passes the place for such a result first, too.
  const clang::RecordDecl* record = type->getAsRecordDecl();
  const bool is_returned = record != nullptr && !record->canPassInRegisters();
  declare(is_returned ? type : context.VoidTy, is_returned ? 1 : 2);

  const auto size_of = [&](QualType each) -> std::uint64_t {
    return context.getTypeSizeInChars(each).getQuantity();
  };
  std::uint64_t offset = expression.constructs ? HostCall::kSlotBytes : 0;
  for (clang::Stmt** slot : expression.inputs) {
    const auto& input = *llvm::cast<clang::Expr>(*slot);
    const QualType given = input.isGLValue() ? context.getPointerType(input.getType())
                                             : input.getType().getUnqualifiedType();
    clang::Expr* read = converted(object_at(*function_->parameters().back(), offset, given), given,
                                  clang::CK_LValueToRValue);
    if (input.isGLValue()) read = unary(clang::UO_Deref, read);
    originals_.emplace_back(slot, std::exchange(*slot, read));
    offset += llvm::alignTo(size_of(given), HostCall::kSlotBytes);
    fits_ &=
        offset <= HostCall::kMostBytes && context.getTypeAlign(given) / 8 <= HostCall::kSlotBytes;
  }

  if (!type->isVoidType()) fits_ &= expression.constructs || size_of(type) <= HostCall::kMostBytes;
  if (!type->isVoidType() && !is_returned)
    value = binary(clang::BO_Assign, object_at(*function_->getParamDecl(0), 0, type), value);
  value = clang::ExprWithCleanups::Create(context, value, true, {});
  clang::Stmt* body = value;
  if (is_returned) body = clang::ReturnStmt::Create(context, location_, value, nullptr);
  function_->setBody(clang::CompoundStmt::Create(context, {body}, {}, location_, location_));
}

Thunk::~Thunk() {
  for (const auto& [slot, original] : originals_) *slot = original;
}

void Thunk::declare(QualType result, unsigned parameters) {
  const QualType pointer = context_.getPointerType(context_.CharTy);
  const QualType type =
      context_.getFunctionType(result, std::vector<QualType>(parameters, pointer), {});
  function_ = clang::FunctionDecl::Create(context_, context_.getTranslationUnitDecl(), location_,
                                          location_, &context_.Idents.get(kThunkName), type,
                                          context_.getTrivialTypeSourceInfo(type), clang::SC_None);
  function_->addAttr(clang::AsmLabelAttr::CreateImplicit(context_, kThunkName, false));
  std::vector<clang::ParmVarDecl*> all;
  while (all.size() < parameters) {
    all.push_back(clang::ParmVarDecl::Create(context_, function_, location_, location_, nullptr,
                                             pointer, nullptr, clang::SC_None, nullptr));
    all.back()->setScopeInfo(0, all.size() - 1);
  }
  function_->setParams(all);
}

clang::Expr* Thunk::converted(clang::Expr* value, QualType type, clang::CastKind kind) const {
  return clang::ImplicitCastExpr::Create(context_, type, kind, value, nullptr, clang::VK_PRValue,
                                         {});
}

clang::Expr* Thunk::unary(clang::UnaryOperatorKind kind, clang::Expr* operand) const {
  const bool gives_object = kind == clang::UO_Deref;
  const QualType type = gives_object ? operand->getType()->getPointeeType()
                                     : context_.getPointerType(operand->getType());
  return clang::UnaryOperator::Create(context_, operand, kind, type,
                                      gives_object ? clang::VK_LValue : clang::VK_PRValue,
                                      clang::OK_Ordinary, location_, false, {});
}

clang::Expr* Thunk::binary(clang::BinaryOperatorKind kind, clang::Expr* a, clang::Expr* b) const {
  return clang::BinaryOperator::Create(context_, a, b, kind, a->getType(), clang::VK_PRValue,
                                       clang::OK_Ordinary, location_, {});
}

clang::Expr* Thunk::object_at(clang::ParmVarDecl& parameter, std::uint64_t offset,
                              QualType type) const {
  parameter.setIsUsed();
  clang::Expr* name = clang::DeclRefExpr::Create(context_, {}, {}, &parameter, false, location_,
                                                 parameter.getType(), clang::VK_LValue);
  clang::Expr* bytes = binary(
      clang::BO_Add, converted(name, parameter.getType(), clang::CK_LValueToRValue),
      clang::IntegerLiteral::Create(context_, llvm::APInt(64, offset), context_.LongTy, location_));
  return unary(clang::UO_Deref, converted(bytes, context_.getPointerType(type), clang::CK_BitCast));
}

}  // namespace avx2cuda::frontend
