// Compiles host expressions, each with its own copy of the inline functions that it reaches.
#pragma once

#include "frontend/host/expression.h"
#include "frontend/parse/parser.h"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace avx2cuda::frontend {

class HostCompiler {
 public:
  explicit HostCompiler(ParsedSource& source) : source_(source) {}

  // Assembly that defines no global symbol, and a local one that is named kThunkName. An error
  // says what the expression does that rules this out.
  llvm::Expected<std::string> compile(const HostExpression& expression);

 private:
  // If it `copies_all`, also of the functions that the program has a symbol for.
  llvm::Expected<std::unique_ptr<llvm::Module>> generate(clang::FunctionDecl& thunk,
                                                         bool copies_all,
                                                         llvm::LLVMContext& context);

  ParsedSource& source_;
  llvm::SetVector<clang::Decl*> inline_definitions_;  // That any expression has needed.
};

}  // namespace avx2cuda::frontend
