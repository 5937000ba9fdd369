// What the rest of the translator asks of the parser, without any of Clang's types.
#pragma once

#include <llvm/Support/Error.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace avx2cuda::frontend {

struct Reading;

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
  std::vector<std::string> compiler = {};   // The build's. Empty for default_compiler().
  bool has_all_flags = false;               // So that no instruction set is assumed.
  std::string working_directory;            // Empty for the current one.
  std::vector<std::string> function_patterns;
  // Without patterns: also choose what is not exported, and what uses only GNU vectors.
  bool lists_helpers = false;
  std::vector<ParameterOption> extents;
  std::vector<ParameterOption> batch_strides;
  std::vector<SourceLine> parallel_loops;
  // No program calls the port. So functions are numbered, and nothing fills a static for it.
  bool stands_alone = false;
};

struct ProgramFiles {
  std::vector<Request> requests;
  std::size_t named = 0;  // So many of the first are the user's. The others only define things.
  std::function<void(const std::string& path)> on_reading = {};  // Of one that another needs.
};

// What a request's options met in one file. One that meets nothing in any file is a usage error.
struct Matches {
  std::vector<bool> function_patterns, extents, batch_strides, parallel_loops;
  std::vector<std::string> defined_functions;  // For suggesting the nearest name.
};

// Compiles to unoptimised IR, with the macros and the rounding that the source was lowered with.
// `words` are further flags for Clang, and then the file.
llvm::Expected<std::unique_ptr<llvm::Module>> compile_reference(
    const Reading& reading, const std::vector<std::string>& words, llvm::LLVMContext& context);

// The words of a command such as `ccache gcc`. A program's path is one word, whatever it holds.
std::vector<std::string> split_command(const std::string& command);
// CC or CXX, else `cc` or `c++`.
std::vector<std::string> default_compiler(bool is_c);

// The text of the <omp.h> that sources are parsed with: OpenMP's functions, for one thread.
std::string_view serial_openmp_header();

}  // namespace avx2cuda::frontend
