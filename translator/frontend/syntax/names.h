// What declarations are called, in diagnostics and in generated code.
#pragma once

#include "frontend/syntax/clang.h"

namespace avx2cuda::frontend {

// With namespaces, classes and template arguments, as `--function` takes it.
std::string qualified_name(const clang::NamedDecl& decl);
// `operator_call` for `operator()`, and so on.
std::string operator_name(clang::OverloadedOperatorKind kind);
// As the linker knows a function or a variable. Of a constructor: that for a whole object.
std::string symbol_of(const clang::NamedDecl& decl);
std::string virtual_table_of(const clang::CXXRecordDecl& record);  // Its symbol.
// What to call a function or a record, before it is made safe and unique.
std::string suggested_name(const clang::FunctionDecl& function);
std::string suggested_name(const clang::RecordDecl& record);

}  // namespace avx2cuda::frontend
