// Gives an original what its port imports. Variables then lie wherever the frame says, and a
// function's address is its number, so that both sides take the same inputs.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "verify/target.h"

namespace avx2cuda::verify {

// For each file's own module.
void redirect_imports(llvm::Module& module, const ir::Program& program, std::size_t file);
// Likewise for `--checked`, where a function has the address that the program knows it by.
void redirect_to_addresses(llvm::Module& module, const ir::Program& program, std::size_t file);
// For them all, when they are linked.
void redirect_indirect_calls(llvm::Module& module, const ir::Program& program);

// The module's copy of an imported function, or of a virtual table's entry. Null if it has none.
llvm::Constant* own_target(const llvm::Module& module, const ir::Import& import,
                           std::uint64_t entry = 0);

void place_import(const ir::Import& import, llvm::Value* address, llvm::IRBuilder<>& builder);
// In a function that takes the target's frame.
void place_imports(const Target& target, llvm::IRBuilder<>& builder);

// Whether it is an imported variable that the first value of another still points to.
bool is_left_behind(const llvm::GlobalValue& value);

}  // namespace avx2cuda::verify
