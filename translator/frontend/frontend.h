// Parses a source file with Clang and lowers the chosen functions to the intermediate tree.
#pragma once

#include <llvm/Support/Error.h>

#include <memory>
#include <string>
#include <vector>

#include "ir/program.h"

namespace avx2cuda::frontend {

// `[FUNCTION:]NAME=EXPR`
struct ParameterOption {
  std::string function;  // Empty for every chosen function that has the parameter.
  std::string parameter;
  std::string expression;
};

struct SourceLine {
  std::string file;
  unsigned line = 0;
};

struct Request {
  std::string source_path;
  std::vector<std::string> compiler_flags;  // As a user or a compilation database gives them.
  std::string working_directory;            // Empty for the current one.
  std::vector<std::string> function_patterns;
  std::vector<ParameterOption> extents;
  std::vector<ParameterOption> batch_strides;
  std::vector<SourceLine> parallel_loops;
};

// What a request's options met in one file. One that meets nothing in any file is a usage error.
struct Matches {
  std::vector<bool> function_patterns, extents, batch_strides, parallel_loops;
  std::vector<std::string> defined_functions;  // For suggesting the nearest name.
};

struct Result {
  std::unique_ptr<ir::Program> program;
  Matches matches;
  std::vector<std::string> effective_flags;  // With which Clang compiles the original.
};

// Fails if the file cannot be read or parsed. What cannot be ported is an Entry's diagnostic.
llvm::Expected<Result> lower_source(const Request& request);

// The text of the <omp.h> that sources are parsed with: OpenMP's functions, for one thread.
std::string_view serial_openmp_header();

}  // namespace avx2cuda::frontend
