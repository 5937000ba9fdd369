// Divides an expression that the host evaluates from the inputs that a kernel gives it.
#pragma once

#include "frontend/syntax/queries.h"

namespace avx2cuda::frontend {

struct HostExpression {
  const clang::Expr* root = nullptr;
  // Where they stand in Clang's tree. Of one that names an object, the host gets the address.
  std::vector<clang::Stmt**> inputs{};
  bool constructs = false;  // Its value is made at an address that comes before the inputs.
  std::uint64_t flags = 0;  // See builtin::kHostCall.
};

struct HostRules {
  llvm::function_ref<bool(clang::QualType)> is_host_type;
  llvm::function_ref<bool(clang::QualType)> is_portable;
};

// A root that is a statement expression holds one statement of assembly.
HostExpression divide_expression(const clang::Expr& root, const HostRules& rules);

// Of a reference or a pointer too.
bool is_stream(clang::QualType type);
bool is_string(clang::QualType type);
// Whether a function that does not return ends with an exception.
bool ends_by_throwing(const clang::FunctionDecl& function);

}  // namespace avx2cuda::frontend
