#include "driver/sources.h"

#include <clang/Tooling/JSONCompilationDatabase.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <filesystem>
#include <set>

#include "driver/files.h"

namespace avx2cuda::driver {
namespace {

namespace tooling = clang::tooling;
using llvm::StringRef;

std::string absolute_path(StringRef path) {
  llvm::SmallString<256> absolute(path);
  if (!llvm::sys::fs::make_absolute(absolute)) llvm::sys::path::remove_dots(absolute);
  return absolute.str().str();
}

bool is_c_or_cxx(StringRef path) {
  return llvm::is_contained({".c", ".cc", ".cp", ".cpp", ".cxx", ".c++"},
                            llvm::sys::path::extension(path).lower());
}

// Clang reads JSON as YAML, so its words help only if the file is a JSON array.
llvm::Error bad_database(const std::string& path, StringRef text, StringRef problem) {
  std::string message = "'" + path + "' is not a JSON array of compile commands";
  auto json = llvm::json::parse(text);
  if (!json) {
    message += ": " + llvm::toString(json.takeError());
  } else if (json->getAsArray() != nullptr) {
    message += ": " + problem.rtrim('.').str();
  }
  return llvm::createStringError(message);
}

llvm::Expected<std::unique_ptr<tooling::CompilationDatabase>> load_database(std::string path) {
  if (!llvm::sys::fs::is_regular_file(path)) path = resolve_path(path, "compile_commands.json");
  auto text = read_file(path);
  if (!text) return text.takeError();
  // Left to Clang, the YAML parser would print its errors, and keep the entries before them.
  llvm::SourceMgr quiet;
  quiet.setDiagHandler([](const llvm::SMDiagnostic&, void*) {});
  if (!llvm::yaml::Stream(*text, quiet).validate()) return bad_database(path, *text, "bad syntax");
  std::string problem;
  auto database = tooling::JSONCompilationDatabase::loadFromFile(
      path, problem, tooling::JSONCommandLineSyntax::Gnu);
  if (database == nullptr) return bad_database(path, *text, problem);
  // A header, which has no entry, borrows the flags of the most similar file.
  return tooling::inferMissingCompileCommands(
      tooling::expandResponseFiles(std::move(database), llvm::vfs::getRealFileSystem()));
}

// The words before the compiler in `env X=1 gcc`, or none.
llvm::ArrayRef<std::string> environment_of(llvm::ArrayRef<std::string> words) {
  std::size_t count = llvm::sys::path::filename(words.front()) == "env" ? 1 : 0;
  const auto is_word = [&] { return count < words.size() && !words[count].starts_with("-"); };
  while (is_word() && StringRef(words[count]).split('/').first.contains('=')) ++count;
  const bool has_launcher =
      is_word() && count != 0 &&
      llvm::is_contained({"ccache", "sccache", "distcc"}, llvm::sys::path::filename(words[count]));
  if (has_launcher) ++count;
  return words.take_front(is_word() ? count : 0);
}

// Clang runs in this process, and would not see these variables.
void add_include_variable(StringRef assignment, bool is_c, Source& source) {
  const auto [name, directories] = assignment.split('=');
  if (directories.empty() ||
      (name != "CPATH" && name != (is_c ? "C_INCLUDE_PATH" : "CPLUS_INCLUDE_PATH"))) {
    return;
  }
  for (const StringRef directory : llvm::split(directories, ':')) {
    source.given_flags.insert(
        source.given_flags.end(),
        {name == "CPATH" ? "-I" : "-isystem", directory.empty() ? "." : directory.str()});
  }
}

Source source_of(const tooling::CompileCommand& command, const std::string& path) {
  Source source{absolute_path(path), {}, {}, command.Directory};
  if (command.CommandLine.empty()) return source;
  source.entry = llvm::join(command.CommandLine, " ");
  const llvm::ArrayRef<std::string> environment = environment_of(command.CommandLine);
  const std::string& program = command.CommandLine[environment.size()];
  if (!environment.empty()) source.compiler = {"env"};
  llvm::copy_if(environment, std::back_inserter(source.compiler),
                [](StringRef word) { return word.contains('='); });
  source.compiler.push_back(
      StringRef(program).contains('/') ? resolve_path(command.Directory, program) : program);
  const bool is_cxx_driver = llvm::sys::path::filename(program).contains("++");
  if (is_cxx_driver && StringRef(path).ends_with(".c")) source.given_flags = {"-x", "c++"};
  for (const std::string& word : llvm::drop_begin(command.CommandLine, environment.size() + 1)) {
    if (word == "--") break;
    if (StringRef(word).starts_with("--driver-mode=")) continue;
    const bool is_the_file = !StringRef(word).starts_with("-") &&
                             llvm::sys::fs::equivalent(resolve_path(command.Directory, word), path);
    if (!is_the_file && word != command.Filename) source.given_flags.push_back(word);
  }
  for (const std::string& word : environment) {
    add_include_variable(word, !is_cxx_driver && path.ends_with(".c"), source);
  }
  return source;
}

// One flag a line. After `SHELL:`, which is CMake's spelling, a line may hold several. `HEADER:`
// names a precompiled header, and the lines after `SOURCE:` are for that file alone.
llvm::Error append_flags_from(const std::string& path, Source& source) {
  if (path.empty()) return llvm::Error::success();
  auto text = read_file(path);
  if (!text) return text.takeError();
  llvm::BumpPtrAllocator memory;
  llvm::StringSaver saver(memory);
  llvm::SmallVector<const char*> words;
  bool applies = true;
  for (StringRef line : llvm::split(*text, '\n')) {
    line = line.rtrim('\r');
    if (line.consume_front("SOURCE:")) {
      applies = llvm::sys::fs::equivalent(line, source.path);
    } else if (!applies || line.empty()) {
      continue;
    } else if (line.consume_front("SHELL:")) {
      llvm::cl::TokenizeGNUCommandLine(line, saver, words);
    } else if (line.consume_front("HEADER:")) {
      words.append({"-include", saver.save(line.trim("<\">")).data()});
    } else {
      words.push_back(saver.save(line).data());
    }
  }
  llvm::cl::ExpansionContext expansion(memory, llvm::cl::TokenizeGNUCommandLine);
  if (auto error = expansion.expandResponseFiles(words)) return error;
  llvm::append_range(source.given_flags, words);
  return llvm::Error::success();
}

llvm::Error apply_options(const Options& options, Source& source) {
  const bool is_c = source.path.ends_with(".c");
  const std::string& compiler = is_c ? options.c_compiler : options.cxx_compiler;
  if (!compiler.empty()) source.compiler = frontend::split_command(compiler);
  if (auto error =
          append_flags_from(is_c ? options.c_flags_path : options.cxx_flags_path, source)) {
    return error;
  }
  llvm::append_range(source.given_flags, options.compiler_flags);
  return llvm::Error::success();
}

bool is_chosen(const Source& source, StringRef wanted) {
  return StringRef(source.entry).contains(wanted) ||
         StringRef(source.working_directory).contains(wanted);
}

// Those that --entry chooses, or all if it chooses none of this file's.
std::vector<Source> entries_for(const tooling::CompilationDatabase& database,
                                const std::string& path, StringRef wanted) {
  std::vector<Source> entries;
  std::set<std::pair<std::string, std::string>> seen;
  for (const tooling::CompileCommand& command : database.getCompileCommands(absolute_path(path))) {
    Source source = source_of(command, path);
    if (seen.emplace(source.working_directory, source.entry).second) {
      entries.push_back(std::move(source));
    }
  }
  const auto is_passed_over = [&](const Source& each) { return !is_chosen(each, wanted); };
  if (!llvm::all_of(entries, is_passed_over)) std::erase_if(entries, is_passed_over);
  return entries;
}

// The same file may be named twice, or be compiled for several targets.
std::vector<std::string> distinct_files(const std::vector<std::string>& paths) {
  std::set<std::string> seen;
  std::vector<std::string> distinct;
  for (const std::string& path : paths) {
    if (seen.insert(absolute_path(path)).second) distinct.push_back(path);
  }
  return distinct;
}

}  // namespace

std::string resolve_path(const std::string& directory, StringRef path) {
  if (directory.empty() || llvm::sys::path::is_absolute(path)) return path.str();
  llvm::SmallString<256> joined(directory);
  llvm::sys::path::append(joined, path);
  return joined.str().str();
}

std::string Source::full_path() const {
  return std::filesystem::absolute(resolve_path(working_directory, path));
}

llvm::Expected<Sources> find_sources(const Options& options) {
  std::unique_ptr<tooling::CompilationDatabase> database;
  std::vector<std::string> paths = options.sources;
  if (!options.database_directory.empty()) {
    if (auto error = load_database(options.database_directory).moveInto(database)) return error;
    std::vector<std::string> listed;
    llvm::copy_if(database->getAllFiles(), std::back_inserter(listed), is_c_or_cxx);
    llvm::sort(listed);
    llvm::append_range(paths, listed);
    if (paths.empty()) {
      return llvm::createStringError("the compilation database in '" + options.database_directory +
                                     "' lists no C or C++ file");
    }
  }
  std::vector<Source> sources;
  for (const std::string& path : distinct_files(paths)) {
    std::vector<Source> entries;
    if (database != nullptr) entries = entries_for(*database, path, options.entry);
    if (entries.empty()) entries.push_back({path, {}, {}, ""});
    for (Source& entry : entries) {
      if (auto error = apply_options(options, entry)) return error;
    }
    sources.push_back(entries.front());
    sources.back().other_entries.assign(entries.begin() + 1, entries.end());
  }
  const std::size_t named =
      options.sources.empty() ? sources.size() : distinct_files(options.sources).size();
  if (llvm::none_of(llvm::ArrayRef(sources).take_front(named),
                    [&](const Source& each) { return is_chosen(each, options.entry); })) {
    return llvm::createStringError("--entry: no compile command of these sources holds '" +
                                   options.entry + "'");
  }
  return Sources{std::move(sources), named};
}

}  // namespace avx2cuda::driver
