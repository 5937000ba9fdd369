// From a user's compiler flags, GCC's included, to those that Clang parses the source with.
#pragma once

#include "frontend/clang.h"

namespace avx2cuda::frontend {

// Keeps only flags that bear on what the source means. There are several lists, to be tried in
// order, when the flags leave the language or its standard open.
llvm::Expected<std::vector<std::vector<std::string>>> candidate_flags(
    const std::vector<std::string>& user_flags, llvm::StringRef source_path);

bool is_header_path(llvm::StringRef path);

}  // namespace avx2cuda::frontend
