// The last pass over a lowered function. It fixes Clang's order of evaluation where a result
// depends on it, declares temporaries, and turns what it can of an expression into statements.
#pragma once

#include "frontend/builder.h"

namespace avx2cuda::frontend {

// `writers` are the functions that write memory. The result shares no node with itself.
const ir::Stmt* sequence(const ir::Stmt& body, Builder& make,
                         const std::set<const ir::Function*>& writers);

}  // namespace avx2cuda::frontend
