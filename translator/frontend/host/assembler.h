// Compiles a module for x86-64, without optimising it.
#pragma once

#include <llvm/Support/Error.h>

#include <string>

namespace llvm {
class Module;
}  // namespace llvm

namespace avx2cuda::frontend {

llvm::Expected<std::string> assembly_of(llvm::Module& module);

}  // namespace avx2cuda::frontend
