// The assembly of a whole module, as a statement of a C++ file.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

namespace avx2cuda::emit {

// Its local labels get `tag` in their names, since several modules end up in one assembly file.
std::string assembly_statement(llvm::StringRef assembly, const std::string& tag);

}  // namespace avx2cuda::emit
