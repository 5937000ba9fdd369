// Makes an original tell runtime/checked/recording.cpp what it does to memory.
#pragma once

#include <llvm/IR/Function.h>

namespace avx2cuda::verify {

void add_checked_hooks(llvm::Function& function);

}  // namespace avx2cuda::verify
