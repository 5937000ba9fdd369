// Identifiers for generated code: unique, safe in CUDA C++, and close to the source's.
#pragma once

#include <set>
#include <string>

#include "frontend/clang.h"

namespace avx2cuda::frontend {

class Names {
 public:
  // The variables of one function, or the fields of one record.
  struct Scope {
    std::set<std::string> taken;
    std::map<std::string, unsigned> attempts;
  };

  // No local hides a global, whichever is named first.
  std::string global(llvm::StringRef wanted);
  std::string local(llvm::StringRef wanted, Scope& scope);

 private:
  Scope globals_;
  std::set<std::string> locals_;
};

// With namespaces, classes and template arguments, as `--function` takes it.
std::string qualified_name(const clang::NamedDecl& decl);
// `operator_call` for `operator()`, and so on.
std::string operator_name(clang::OverloadedOperatorKind kind);
// What to call a function or a record, before it is made safe and unique.
std::string suggested_name(const clang::FunctionDecl& function);
std::string suggested_name(const clang::RecordDecl& record);

}  // namespace avx2cuda::frontend
