// The files to work on, each with its compiler flags.
#pragma once

#include <string>
#include <vector>

#include "driver/options.h"

namespace avx2cuda::driver {

struct Source {
  std::string path;
  // The command that the build compiles it with, without flags. Empty if no build names one.
  std::vector<std::string> compiler;
  // Untouched, but for the source's own name. A database's `-c`, `-o` and `-MF` are among them.
  std::vector<std::string> given_flags;
  std::string working_directory;  // Empty for the current one.
  std::string entry = {};  // The compilation database's command, if the flags come from there.
  std::vector<Source> other_entries = {};  // The database's further commands for the same file.

  [[nodiscard]] std::string full_path() const;
};

struct Sources {
  std::vector<Source> all;  // With the rest of a compilation database,
  std::size_t named = 0;    // after those to work on.
};

llvm::Expected<Sources> find_sources(const Options& options);

// `path` as seen from the current directory, given that it is relative to `directory`.
std::string resolve_path(const std::string& directory, llvm::StringRef path);

}  // namespace avx2cuda::driver
