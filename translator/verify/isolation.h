// Cuts a source file's module down to the originals, each behind a function that takes a frame.
#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Module.h>

#include "verify/originals.h"

namespace avx2cuda::verify {

// Null if the module does not define it.
llvm::Function* find_original(const llvm::Module& module, const Target& target);

// The roots, and the functions and variables that they refer to.
llvm::SetVector<llvm::GlobalValue*> reachable_globals(llvm::ArrayRef<llvm::GlobalValue*> roots);

void erase_unreachable(llvm::Module& module, llvm::ArrayRef<llvm::GlobalValue*> roots);

// Gives up on a target that it cannot call.
void isolate_originals(llvm::Module& module, const std::vector<Target*>& targets, Build build);

}  // namespace avx2cuda::verify
