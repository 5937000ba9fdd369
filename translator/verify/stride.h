// A `--batch` stride as host code, so that the original can be called for each item.
#pragma once

#include <optional>

#include "verify/target.h"

namespace avx2cuda::verify {

// A C++ expression of `const char* frame`; nothing if the stride is more than integer arithmetic.
std::optional<std::string> print_stride(const ir::Expr& stride, const Frame& frame);

}  // namespace avx2cuda::verify
