// The files to work on, each with its compiler flags.
#pragma once

#include <string>
#include <vector>

#include "driver/options.h"

namespace avx2cuda::driver {

struct Source {
  std::string path;
  std::vector<std::string> flags;
  std::string working_directory;  // Empty for the current one.
};

llvm::Expected<std::vector<Source>> find_sources(const Options& options);

// `path` as seen from the current directory, given that it is relative to `directory`.
std::string resolve_path(const std::string& directory, llvm::StringRef path);

}  // namespace avx2cuda::driver
