// Gives an original the constants that its program computes before `main`.
#pragma once

#include <llvm/IR/Module.h>

namespace avx2cuda::verify {

// Adds a function that clears the variables which `original` can reach, and then runs their
// initialisers in Clang's order. The file's other initialisers may do anything, and do not run.
// Null if there are no such variables.
llvm::Function* add_start_up(llvm::Function& original);

}  // namespace avx2cuda::verify
