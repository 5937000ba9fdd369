// Pointers that an inner loop moves on by fixed steps, as in `*b++`, become a start and an offset.
// The loop then leaves the start alone, which the loop around it is free to vary.
#pragma once

#include <llvm/ADT/MapVector.h>

#include "ir/builder.h"

namespace avx2cuda::choose {

using Offsets = llvm::MapVector<const ir::Variable*, const ir::Variable*>;

// Whether each iteration changes the pointer only by adding constants, and its test ignores it.
bool only_bumps(const ir::Stmt& loop, const ir::Variable& pointer);

// The loop moves the offsets in place of their pointers.
const ir::Stmt* with_offsets(ir::Builder& make, const ir::Stmt& loop, const Offsets& offsets);

}  // namespace avx2cuda::choose
