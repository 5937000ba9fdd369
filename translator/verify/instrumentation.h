// Makes the build of the originals that runtime/verify watches. It counts its instructions, marks
// the lines that it reaches, shows its floating-point results to a hook that may disturb them, and
// differs from the reference wherever the source reads undefined memory.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "verify/target.h"

namespace avx2cuda::verify {

// The module is isolated, and still has its line tables. Fills in the targets' places.
void instrument(llvm::Module& module, const std::vector<Target*>& targets);

// Fixes what an index that is a little out of range finds around a global table.
void surround_tables(llvm::Module& module, std::uint8_t filler);

// Calls a function of runtime/verify that returns nothing.
llvm::Value* call_hook(llvm::IRBuilder<>& builder, llvm::StringRef name,
                       llvm::ArrayRef<llvm::Value*> arguments, llvm::Type* result = nullptr);

// The parts of `instrument` that concern floating point, and operations that C leaves open.
void hook_float_operations(llvm::Function& function);
void hook_undefined_operations(llvm::Function& function);

}  // namespace avx2cuda::verify
