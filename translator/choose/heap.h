// Allocations and releases as steps of the host, so that kernels take a block like any other
// buffer.
#pragma once

#include "choose/path.h"

namespace avx2cuda::choose {

// False if the statement is no such call, or if a kernel must make it.
bool follow_heap_call(Pass& pass, const ir::Stmt& stmt, Path& path);

// Finds the blocks that only kernels see. `result` is the call's, or null.
void mark_temporaries(Pass& pass, const analysis::PointerFacts& pointers, const Term* result,
                      std::vector<Step>& steps);

}  // namespace avx2cuda::choose
