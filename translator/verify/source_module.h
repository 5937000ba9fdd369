// The code of a source's functions and of all the files that they reach, as one module.
#pragma once

#include <llvm/IR/Module.h>

#include "driver/scratch.h"
#include "verify/target.h"

namespace avx2cuda::verify {

// It is given the module of each file, and the file's number, before they are linked.
using Redirection = llvm::function_ref<void(llvm::Module&, const ir::Program&, std::size_t file)>;

// The targets are those of one source file.
llvm::Expected<std::unique_ptr<llvm::Module>> read_module(const std::vector<Target*>& targets,
                                                          const driver::ScratchDirectory& scratch,
                                                          Redirection redirect,
                                                          llvm::LLVMContext& context);

}  // namespace avx2cuda::verify
