// Moves a function's large local arrays to memory that all of a call's kernels share.
#pragma once

#include <vector>

#include "ir/builder.h"

namespace avx2cuda::wrap {

struct Scratch {
  const ir::Variable* array = nullptr;
  const ir::Variable* pointer = nullptr;  // To where it lies instead.
};

// Those that are declared outside all loops. Gives the code as it is if there are none.
const ir::Stmt* with_arrays_in_scratch(ir::Builder& make, const ir::Stmt& code,
                                       std::vector<Scratch>& scratch);

}  // namespace avx2cuda::wrap
