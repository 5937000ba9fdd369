// Parses a source file with Clang and lowers the chosen functions to the intermediate tree.
#pragma once

#include <llvm/Support/Error.h>

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "frontend/parse/request.h"
#include "ir/program.h"

namespace avx2cuda::frontend {

class Workspace;

struct Result {
  std::size_t file = 0;  // Among the program's.
  std::unique_ptr<ir::Program> program;
  Matches matches;
  std::vector<std::string> effective_flags;  // With which Clang reads the source.
  std::shared_ptr<const Reading> reading;
  // The other files that its functions reach. Their programs only tell how they were read.
  std::vector<Result> others;
  std::set<std::string> used_symbols;  // What has been taken from it for another file.
};

std::shared_ptr<Workspace> make_workspace(ProgramFiles files);

// Fails if the file cannot be read or parsed. What cannot be ported is an Entry's diagnostic. The
// request may have other flags than the workspace has for that file.
llvm::Expected<Result> lower_source(const Request& request, Workspace& workspace, std::size_t file);
// As a program of one file.
llvm::Expected<Result> lower_source(const Request& request);

}  // namespace avx2cuda::frontend
