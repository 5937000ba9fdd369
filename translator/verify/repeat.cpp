#include "verify/repeat.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

#include "ir/walk.h"

namespace avx2cuda::verify {
namespace {

std::string shell_word(llvm::StringRef word) {
  const auto is_plain = [](char each) {
    return llvm::isAlnum(each) || llvm::StringRef("_-+=.,/:@").contains(each);
  };
  if (!word.empty() && llvm::all_of(word, is_plain)) return word.str();
  return "'" + llvm::join(llvm::split(word, '\''), "'\\''") + "'";
}

bool has_loop_at(const ir::Function& function, const frontend::SourceLine& place) {
  const auto is_there = [&](const ir::Stmt& stmt) {
    return stmt.promise.given && stmt.location.line == place.line &&
           llvm::sys::path::filename(stmt.location.file) == llvm::sys::path::filename(place.file);
  };
  return llvm::any_of(ir::reachable_functions({&function}),
                      [&](const ir::Function* each) { return contains(*each->body, is_there); });
}

}  // namespace

// An option that fits no chosen function is an error, so those of other functions are left out.
std::string repeat_command(const Target& target, const driver::Options& options,
                           driver::Backend backend) {
  const ir::Entry& entry = *target.entry;
  const driver::Source& source = target.unit->source;
  std::vector<std::string> words = {options.program_name,
                                    options.command == driver::Command::Tune ? "tune" : "verify",
                                    driver::resolve_path(source.working_directory, source.path)};
  const auto add = [&](const char* flag, const std::string& value) {
    words.insert(words.end(), {flag, value});
  };
  const auto add_for_pointers = [&](const char* flag, const auto& given, const auto& names) {
    for (const frontend::ParameterOption& option : given) {
      if (!applies_to(option, entry) || !llvm::is_contained(names, option.parameter)) continue;
      add(flag, (option.function.empty() ? "" : option.function + ":") + option.parameter + "=" +
                    option.expression);
    }
  };
  if (!options.database_directory.empty()) add("-p", options.database_directory);
  if (!options.entry.empty()) add("--entry", options.entry);
  if (!options.c_compiler.empty()) add("--c-compiler", options.c_compiler);
  if (!options.cxx_compiler.empty()) add("--cxx-compiler", options.cxx_compiler);
  if (!options.c_flags_path.empty()) add("--c-flags", options.c_flags_path);
  if (!options.cxx_flags_path.empty()) add("--cxx-flags", options.cxx_flags_path);
  add("--function", entry.source_name);
  add("--backend", backend == driver::Backend::Cuda ? "cuda" : "emulator");
  add("--seed", std::to_string(options.seed));
  for (const std::string& architecture : options.architectures) add("--arch", architecture);
  if (options.lanes != 0) add("--lanes", std::to_string(options.lanes));
  if (!options.tuning_path.empty()) add("--tuning", options.tuning_path);
  if (options.math != floats::Math::Strict) {
    add("--math", options.math == floats::Math::Fast ? "fast" : "precise");
  }
  if (options.reassociate) words.emplace_back("--reassociate");
  add_for_pointers(
      "--extent", options.extents,
      llvm::map_range(entry.extents, [](const ir::Extent& each) { return each.name; }));
  add_for_pointers(
      "--batch", options.batch_strides,
      llvm::map_range(entry.batch_strides, [](const auto& each) { return each.first->name; }));
  for (const frontend::SourceLine& loop : options.parallel_loops) {
    if (!has_loop_at(*entry.function, loop)) continue;
    add("--parallel", loop.file + ":" + std::to_string(loop.line));
  }
  for (const frontend::ParameterOption* option : target.arguments) {
    add("--arg", option->parameter + "=" + option->expression);
  }
  if (!options.compiler_flags.empty()) words.emplace_back("--");
  llvm::append_range(words, options.compiler_flags);
  return llvm::join(llvm::map_range(words, shell_word), " ");
}

}  // namespace avx2cuda::verify
