// Exceptions as a flag. The host keeps the exception itself, and each function on the way out
// returns.
#pragma once

#include "frontend/syntax/nodes.h"

namespace avx2cuda::frontend {

// Whether the node itself may end with an exception.
bool may_throw(const ir::Expr& node);

// Tests the place `thrown` after each such node, and runs a copy of `exit` if it is set. Null if
// one stands where no statement can follow it.
const ir::Stmt* test_for_throws(Builder& make, const ir::Stmt& body, Node thrown,
                                const ir::Stmt& exit);

}  // namespace avx2cuda::frontend
