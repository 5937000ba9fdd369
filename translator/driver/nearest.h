// Suggestions for misspelt names.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <string>

namespace avx2cuda::driver {

// `; did you mean 'NAME'?`, or nothing if no candidate is close.
std::string did_you_mean(const std::string& typed, llvm::ArrayRef<std::string> candidates);

}  // namespace avx2cuda::driver
