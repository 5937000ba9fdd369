// Finds who touches the variables with static storage of a file, and who writes them or lets them
// escape.
#pragma once

#include "frontend/parse/intrinsic_headers.h"

namespace avx2cuda::frontend {

struct StaticUses {
  // Definitions. Null stands for the initialiser of a variable outside functions.
  using Functions = std::set<const clang::FunctionDecl*>;

  // Of a function too.
  [[nodiscard]] Functions users_of(const clang::Decl& decl) const {
    return users.lookup(decl.getCanonicalDecl());
  }
  [[nodiscard]] Functions writers_of(const clang::Decl& variable) const {
    return writers.lookup(variable.getCanonicalDecl());
  }

  llvm::DenseMap<const clang::Decl*, Functions> users;
  llvm::DenseMap<const clang::Decl*, Functions> writers;
};

// Reads the whole translation unit.
StaticUses find_static_uses(const clang::ASTContext& context, const IntrinsicHeaders& headers);

}  // namespace avx2cuda::frontend
