// Which functions `--function` chooses, or which are chosen without it.
#pragma once

#include "frontend/parse/workspace.h"

namespace avx2cuda::frontend {

// Definitions. A template stands for itself if it has no instance.
llvm::Expected<std::vector<const clang::FunctionDecl*>> choose_functions(ParsedSource& source,
                                                                         const Request& request,
                                                                         Workspace& workspace,
                                                                         Matches& matches);

// Whether a pattern, with `*` as a wildcard, is the function's plain or partly qualified name.
bool is_named(const clang::NamedDecl& function, llvm::StringRef pattern);

}  // namespace avx2cuda::frontend
