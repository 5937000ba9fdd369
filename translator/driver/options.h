// The command line, parsed and checked.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/Error.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "floats/float_use.h"
#include "frontend/frontend.h"

namespace avx2cuda::driver {

// A command that returns an llvm::Error ends with BadInput.
enum class ExitStatus : std::uint8_t {
  Done = 0,
  Failed = 1,    // A function could not be ported, or results differ.
  BadInput = 2,  // A usage error, or input that cannot be read or parsed.
};

// None: the help or the version was asked for, and has been printed.
enum class Command : std::uint8_t { None, Scan, Translate, Build, Verify, Tune };
enum class Format : std::uint8_t { Text, Json };
enum class Stage : std::uint8_t {
  Lower,
  Wrap,
  Choose,
  Outline,
  Fuse,
  Configure,
  Reuse,
  Storage,
  Emit
};
enum class Backend : std::uint8_t { Cuda, Emulator };

struct Options {
  Command command = Command::None;
  std::string program_name;  // As typed.

  std::vector<std::string> sources;
  std::string database_directory;
  std::string entry;
  std::vector<std::string> compiler_flags;
  std::string c_compiler;
  std::string cxx_compiler;
  std::string c_flags_path;
  std::string cxx_flags_path;

  std::vector<std::string> functions;
  std::vector<frontend::ParameterOption> extents;
  std::vector<frontend::ParameterOption> batch_strides;
  std::vector<frontend::SourceLine> parallel_loops;
  unsigned lanes = 0;       // 0 chooses for each loop.
  std::string tuning_path;  // `tune` writes it, and the other commands read it.
  bool reassociate = false;
  bool require_parallel = false;
  bool checked = false;
  floats::Math math = floats::Math::Strict;
  std::string suffix = "_cuda";
  std::string stem_suffix;

  std::string output;
  std::string depfile;
  bool has_plain_depfile = false;
  bool keep_unchanged = false;
  bool hides_warnings = false;
  Format format = Format::Text;
  std::optional<Stage> dump;
  std::optional<Backend> backend;
  std::vector<std::string> architectures;  // `sm_90`

  std::vector<frontend::ParameterOption> arguments;  // `--arg`
  std::string emit_path;
  std::uint64_t seed = 1;
  std::string timing = "full";
};

llvm::Expected<Options> parse_options(llvm::ArrayRef<const char*> command_line);

}  // namespace avx2cuda::driver
