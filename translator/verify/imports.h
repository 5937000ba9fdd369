// Gives an original what its port imports. Variables then lie wherever the frame says, and a
// function's address is its number, so that both sides take the same inputs.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "verify/target.h"

namespace avx2cuda::verify {

// For each file's own module.
void redirect_imports(llvm::Module& module, const ir::Program& program, std::size_t file);
// For them all, when they are linked.
void redirect_indirect_calls(llvm::Module& module, const ir::Program& program);

// In a function that takes the target's frame.
void place_imports(const Target& target, llvm::IRBuilder<>& builder);

// Whether it is an imported variable that the first value of another still points to.
bool is_left_behind(const llvm::GlobalValue& value);

}  // namespace avx2cuda::verify
