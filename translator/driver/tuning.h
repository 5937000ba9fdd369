// Reads a tuning file. docs/verify.md has its format.
#pragma once

#include <llvm/Support/Error.h>

#include "reuse/reuse.h"

namespace avx2cuda::driver {

// By `tuning_key`.
struct Tuning {
  std::map<std::string, reuse::Options> functions;
};

llvm::Expected<Tuning> read_tuning(const std::string& path);

// `scale(const float*, int)`, or `batch of scale(...)`.
std::string tuning_key(const outline::Port& port);

}  // namespace avx2cuda::driver
