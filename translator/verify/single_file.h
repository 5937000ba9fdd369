// The whole program as one source file, which needs no headers of ours or of the user's.
#pragma once

#include "driver/installation.h"
#include "driver/options.h"

namespace avx2cuda::verify {

struct ProgramParts {
  std::vector<std::string> shards;
  std::string subject_table;
  std::vector<std::string> assembly_paths;  // Of the originals.
};

llvm::Expected<std::string> print_single_file(const ProgramParts& parts, driver::Backend backend,
                                              const driver::Installation& installation);

}  // namespace avx2cuda::verify
