// Writes a run's files all or nothing.
#pragma once

#include <llvm/Support/Error.h>

#include <string>
#include <vector>

namespace avx2cuda::driver {

struct Output {
  std::string path;
  std::string content;
  bool is_executable = false;
};

// Makes the folders that are missing. After a failure, the files are as they were.
llvm::Error write_outputs(const std::vector<Output>& outputs, bool keep_unchanged = false);

}  // namespace avx2cuda::driver
