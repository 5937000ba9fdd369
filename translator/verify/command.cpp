#include "verify/command.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Parallel.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Program.h>

#include <mutex>

#include "driver/architectures.h"
#include "driver/diagnostic_printer.h"
#include "driver/output_set.h"
#include "driver/progress.h"
#include "verify/originals.h"
#include "verify/shard.h"
#include "verify/single_file.h"
#include "verify/subject_table.h"
#include "verify/user_build.h"

namespace avx2cuda::verify {
namespace {

using driver::Backend;
using driver::ExitStatus;

// Bounds the compiler's memory, and what is compiled again if a port does not compile.
constexpr std::size_t kLargestShard = 72;

bool emits_source(const driver::Options& options) {
  return llvm::is_contained({".cu", ".cpp", ".cc", ".cxx"},
                            llvm::sys::path::extension(options.emit_path));
}

llvm::Expected<Backend> choose_backend(const driver::Options& options) {
  const bool tunes = options.command == driver::Command::Tune;
  if (options.backend == Backend::Emulator) {
    if (!tunes) return Backend::Emulator;
    return llvm::createStringError("tune needs a GPU: the emulator's times say nothing about one");
  }
  if (!options.emit_path.empty() || !driver::present_architectures().empty()) return Backend::Cuda;
  if (!tunes && !options.backend) return Backend::Emulator;
  return llvm::createStringError(
      llvm::Twine("there is no GPU here; ") + (tunes ? "" : "use --backend emulator, or ") +
      "write the program with --emit FILE and run it where there is one");
}

llvm::Error check_emit_path(const driver::Options& options,
                            const std::vector<driver::Unit>& units) {
  std::set<std::string> inputs = driver::files_read(units);
  for (const frontend::ParameterOption& option : options.arguments) {
    if (option.expression.starts_with("@")) inputs.insert(option.expression.substr(1));
  }
  const auto is_output = [&](const std::string& input) {
    return llvm::sys::fs::equivalent(input, options.emit_path);
  };
  if (llvm::none_of(inputs, is_output)) return llvm::Error::success();
  return llvm::createStringError("will not overwrite '" + options.emit_path +
                                 "', which is an input");
}

// Compiles shards side by side. One that fails is halved until the function to blame is found.
class PortCompiler {
 public:
  PortCompiler(driver::Toolchain& toolchain, floats::Math math, Backend backend)
      : toolchain_(toolchain), math_(math) {
    if (backend == Backend::Emulator) flags_ = {"-O0", "-w"};
  }

  llvm::Expected<std::vector<std::string>> compile(std::vector<Target>& targets) {
    std::size_t variants = 1;
    for (const Target& target : targets) variants = std::max(variants, target.variants.size());
    const std::vector<Shard> shards =
        make_shards(targets, llvm::parallel::getThreadCount(), kLargestShard / variants);
    driver::Progress progress(shards.size());
    llvm::parallelForEach(shards, [&](const Shard& shard) {
      {
        const std::lock_guard lock(mutex_);
        progress.begin_item("compiling " + shard[0]->entry->source_name + " and others");
      }
      compile(shard);
    });
    if (!setup_problem_.empty()) return llvm::createStringError(setup_problem_);
    return objects_;
  }

 private:
  void compile(const Shard& shard) {
    std::unique_lock lock(mutex_);
    const std::string text = print_shard(shard, math_);
    lock.unlock();
    auto objects = toolchain_.compile({text}, flags_);
    lock.lock();
    if (objects) return llvm::append_range(objects_, *objects);
    const bool would_always_fail = objects.errorIsA<driver::SetupError>();
    const std::string log = llvm::toString(objects.takeError());
    if (would_always_fail) {
      setup_problem_ = log;
      return;
    }
    lock.unlock();
    if (shard.size() == 1) {
      const std::size_t error = log.find("error");
      const llvm::StringRef cause = llvm::StringRef(log).substr(error == log.npos ? 0 : error);
      return shard[0]->give_up(Verdict::Refused,
                               "its port does not compile: " + cause.split('\n').first.str());
    }
    const auto middle = shard.begin() + std::ssize(shard) / 2;
    compile(Shard(shard.begin(), middle));
    compile(Shard(middle, shard.end()));
  }

  driver::Toolchain& toolchain_;
  floats::Math math_;
  std::vector<std::string> flags_;
  std::mutex mutex_;
  std::vector<std::string> objects_;
  std::string setup_problem_;
};

// Gives the path of the executable, or of the single source file.
llvm::Expected<std::string> build_program(std::vector<Target>& targets, const Givens& givens,
                                          const driver::Options& options, Backend backend,
                                          driver::Toolchain& toolchain) {
  auto originals = compile_originals(targets, toolchain, backend, emits_source(options));
  if (!originals) return originals.takeError();
  if (options.command == driver::Command::Verify) {
    if (auto error = compile_user_builds(targets, toolchain)) return error;
  }
  if (emits_source(options)) {
    ProgramParts parts{{}, print_subject_table(targets, givens, options, backend), *originals};
    for (const Shard& shard : make_shards(targets, 1, targets.size())) {
      parts.shards.push_back(print_shard(shard, options.math));
    }
    auto text = print_single_file(parts, backend, toolchain.installation());
    if (!text) return text.takeError();
    const std::string path = toolchain.scratch().file("program.cu");
    if (auto error = driver::write_file(path, *text)) return error;
    return path;
  }

  auto ports = PortCompiler(toolchain, options.math, backend).compile(targets);
  if (!ports) return ports.takeError();
  auto table = toolchain.compile({print_subject_table(targets, givens, options, backend)}, {"-w"});
  if (!table) return table.takeError();
  Words inputs = *originals + *ports + *table;
  inputs.push_back(toolchain.installation().library_directory + "/libavx2cuda-verify.a");
  if (!options.emit_path.empty()) {
    inputs.insert(inputs.end(), {"-s", "-static-libstdc++", "-static-libgcc"});
  }
  return toolchain.link(inputs, driver::Product::Program);
}

llvm::Expected<ExitStatus> execute(const std::string& program) {
  std::string problem;
  const int status =
      llvm::sys::ExecuteAndWait(program, {program}, std::nullopt, {}, 0, 0, &problem);
  if (status >= 0 && status <= 2) return static_cast<ExitStatus>(status);
  return llvm::createStringError("the program that runs the ports failed: " + problem);
}

// Says why, if a function is missing from the program.
bool is_complete(const std::vector<Target>& targets) {
  const bool has_any = llvm::any_of(targets, std::mem_fn(&Target::runs));
  bool has_all = has_any;
  for (const Target& target : targets) {
    if (target.runs() || (has_any && target.verdict == Verdict::Skipped)) continue;
    driver::print_error(llvm::createStringError(target.entry->source_name + ": " + target.message));
    has_all = false;
  }
  return has_all;
}

}  // namespace

llvm::Expected<ExitStatus> run(const driver::Options& options) {
  auto backend = choose_backend(options);
  if (!backend) return backend.takeError();
  auto units = driver::load_units(options, driver::Stage::Reuse);
  if (!units) return units.takeError();
  const bool emits = !options.emit_path.empty();
  if (auto error = emits ? check_emit_path(options, *units) : llvm::Error::success()) return error;
  std::vector<Target> targets = make_targets(*units, options);
  auto givens = read_givens(options, targets);
  if (!givens) return givens.takeError();
  // A run goes on with the other functions, but a file is written whole or not at all.
  if (!driver::report_diagnostics(*units) && (emits || targets.empty())) return ExitStatus::Failed;

  // A source file is made without nvcc.
  auto toolchain = driver::Toolchain::create(emits_source(options) ? Backend::Emulator : *backend,
                                             options.architectures);
  if (!toolchain) {
    std::string problem = llvm::toString(toolchain.takeError());
    if (emits && !emits_source(options)) problem += "; --emit FILE.cu needs no nvcc here";
    return llvm::createStringError(problem);
  }
  auto program = build_program(targets, *givens, options, *backend, *toolchain);
  if (!program) return program.takeError();
  if (!emits) return execute(*program);
  if (!is_complete(targets)) return ExitStatus::Failed;
  driver::Output output{options.emit_path, "", !emits_source(options)};
  if (auto error = driver::read_file(*program).moveInto(output.content)) return error;
  if (auto error = driver::write_outputs({output})) return error;
  return ExitStatus::Done;
}

}  // namespace avx2cuda::verify
