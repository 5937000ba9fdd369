// Long calls of `memcpy` and `memset`, as loops that can be spread and fused like any other.
#pragma once

#include "ir/builder.h"

namespace avx2cuda::wrap {

// Whether the statement is one, on numbers in the caller's memory.
bool is_bulk_call(const ir::Stmt& stmt);

ir::Statements as_loops(ir::Builder& make, const ir::Stmt& bulk_call);

}  // namespace avx2cuda::wrap
