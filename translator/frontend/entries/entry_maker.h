// Lowers the chosen functions of a linker's first file, and gives each its entry in the program.
#pragma once

#include "frontend/lower/linker.h"

namespace avx2cuda::frontend {

llvm::Error add_entries(Linker& linker, const std::vector<const clang::FunctionDecl*>& chosen,
                        Matches& matches);

}  // namespace avx2cuda::frontend
