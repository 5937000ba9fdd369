// The prose of `--help`.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include "driver/options.h"

namespace avx2cuda::driver {

struct CommandHelp {
  Command command;
  const char* name;
  const char* operands;
  const char* summary;
  const char* examples;
};

llvm::ArrayRef<CommandHelp> all_commands();

// Prints the options that are registered with llvm::cl. Null stands for the whole program.
void print_help(const CommandHelp* command);

}  // namespace avx2cuda::driver
