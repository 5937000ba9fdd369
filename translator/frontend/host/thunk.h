// A function in Clang's tree that evaluates a host expression: see detail::HostCall.
#pragma once

#include "frontend/host/expression.h"

namespace avx2cuda::frontend {

inline constexpr llvm::StringRef kThunkName = "avx2cuda_host_code";

// While it lives, the expression reads its inputs from the function's parameter.
class Thunk {
 public:
  Thunk(clang::ASTContext& context, const HostExpression& expression);
  ~Thunk();
  Thunk(const Thunk&) = delete;
  Thunk& operator=(const Thunk&) = delete;

  [[nodiscard]] clang::FunctionDecl& function() const { return *function_; }
  // Whether its inputs and its result have room.
  [[nodiscard]] bool fits() const { return fits_; }

 private:
  void declare(clang::QualType result, unsigned parameters);
  clang::Expr* converted(clang::Expr* value, clang::QualType type, clang::CastKind kind) const;
  clang::Expr* unary(clang::UnaryOperatorKind kind, clang::Expr* operand) const;
  clang::Expr* binary(clang::BinaryOperatorKind kind, clang::Expr* a, clang::Expr* b) const;
  // The object of this type that lies so far behind where a parameter points.
  clang::Expr* object_at(clang::ParmVarDecl& parameter, std::uint64_t offset,
                         clang::QualType type) const;

  clang::ASTContext& context_;
  clang::SourceLocation location_;
  clang::FunctionDecl* function_ = nullptr;
  std::vector<std::pair<clang::Stmt**, clang::Stmt*>> originals_;
  bool fits_ = true;
};

}  // namespace avx2cuda::frontend
