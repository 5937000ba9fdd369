// Where the addresses of functions go. It only narrows the targets that a call is compared with, so
// it need not see everything.
#pragma once

#include "frontend/syntax/queries.h"

namespace avx2cuda::frontend {

// A variable, a member of any object, a parameter or a result, by a name that holds across files.
// Empty if the expression is none of these.
std::string holder_of(const clang::Expr& pointer);

// The same for C and C++.
std::string function_type_key(clang::QualType function, const clang::ASTContext& context);

struct PointerFlow {
  struct Function {
    std::string symbol;
    bool is_external = false;

    auto operator<=>(const Function&) const = default;
  };

  static PointerFlow of(const clang::ASTContext& context);

  std::set<std::pair<std::string, Function>> held;       // By their holders.
  std::set<std::pair<std::string, Function>> taken;      // By the types that they are given.
  std::set<std::pair<std::string, Function>> exported;   // By their types, if they are not taken.
  std::set<std::pair<std::string, std::string>> copies;  // A holder, and one that it is set from.
  std::set<std::pair<std::string, Function>>
      heirs;  // Virtual tables, by their own and their bases'.
};

}  // namespace avx2cuda::frontend
