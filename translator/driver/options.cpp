#include "driver/options.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Regex.h>

#include "driver/help.h"
#include "driver/nearest.h"

namespace avx2cuda::driver {
namespace {

namespace cl = llvm::cl;
using llvm::StringRef;

// Registers itself with llvm::cl for as long as it lives.
struct Flags {
  using Text = cl::opt<std::string>;
  using List = cl::list<std::string>;
  using Switch = cl::opt<bool>;

  Flags() = default;
  Flags(const Flags&) = delete;
  Flags& operator=(const Flags&) = delete;
  ~Flags() { cl::ResetCommandLineParser(); }

  List sources{cl::Positional};
  Text database{"p", cl::Prefix, cl::value_desc("BUILD_DIR"),
                cl::desc("Take flags from BUILD_DIR/compile_commands.json;\n"
                         "without SRC, take all of its C and C++ files")};
  Text entry{"entry", cl::value_desc("TEXT"),
             cl::desc("Of a file's several commands in the database, take\n"
                      "the one that holds TEXT")};
  Text c_compiler{"c-compiler", cl::value_desc("PROGRAM"),
                  cl::desc("What compiles your .c sources. Default: the\n"
                           "database's compiler, else CC, else cc")};
  Text cxx_compiler{"cxx-compiler", cl::value_desc("PROGRAM"),
                    cl::desc("The same for all other sources, with CXX and c++")};
  Text c_flags{"c-flags", cl::value_desc("FILE"), cl::desc("Flags for .c sources, one a line")};
  Text cxx_flags{"cxx-flags", cl::value_desc("FILE"), cl::desc("The same for all other sources")};
  Text output{"o", cl::Prefix, cl::value_desc("PATH"),
              cl::desc("The folder for translate; the library for build,\n"
                       "or an object without the runtime if it ends in .o")};
  List functions{"function", cl::value_desc("NAME"),
                 cl::desc("Port NAME: plain or qualified, * for any text, f<4>\n"
                          "for an instance. Repeatable. Default: each visible\n"
                          "function in SRC that reaches an intrinsic")};
  Text format{"format", cl::value_desc("text|json"), cl::desc("The form of the report")};
  Text dump{"dump", cl::value_desc("lower|wrap|choose|outline|fuse|configure|reuse|storage"),
            cl::desc("For scan: print the translator's state after a stage")};
  Text backend{"backend", cl::value_desc("cuda|emulator"),
               cl::desc("Default: cuda for build, the GPU if present for verify")};
  List architectures{"arch", cl::value_desc("sm_NN"), cl::CommaSeparated,
                     cl::desc("Repeatable. Default: the GPU present, else a portable set")};
  Text lanes{"lanes", cl::value_desc("auto|8|4|2|1"),
             cl::desc("Threads that hold one 256-bit register")};
  Text tuning{"tuning", cl::value_desc("FILE"),
              cl::desc("Where tune stores its choices, and the other\n"
                       "commands take them from")};
  Text math{"math", cl::value_desc("strict|precise|fast"),
            cl::desc("strict gives x86's bits, precise all but those of NaNs\n"
                     "and estimates, and fast gives up exactness")};
  Switch reassociate{"reassociate", cl::desc("Let floating-point reductions change their order")};
  List extents{"extent", cl::value_desc("NAME=EXPR"),
               cl::desc("Elements that pointer [FUNCTION:]NAME spans")};
  List batches{"batch", cl::value_desc("NAME=EXPR,..."),
               cl::desc("Also emit F_cuda_batch, in which pointer\n"
                        "[FUNCTION:]NAME advances by EXPR elements an item")};
  List parallel_loops{"parallel", cl::value_desc("FILE:LINE"),
                      cl::desc("Vouch that this loop's iterations are independent")};
  Switch require_parallel{"require-parallel",
                          cl::desc("Fail if a function, or a call, would run on one group")};
  Switch checked{"checked", cl::desc("Make each call run the original too, and compare")};
  Text suffix{"suffix", cl::value_desc("S"), cl::init("_cuda"),
              cl::desc("Default _cuda; '' makes a drop-in replacement")};
  Text stem_suffix{"stem-suffix", cl::value_desc("S"),
                   cl::desc("Add S to each STEM, to link several ports of one file")};
  Text depfile{"depfile", cl::value_desc("FILE"), cl::desc("Write the files read as a Make rule")};
  Switch plain_depfile{"plain-depfile", cl::desc("Write that rule for Ninja or CMake, not Make")};
  Switch keep_unchanged{"keep-unchanged", cl::desc("Do not touch outputs whose text is the same")};
  Switch hide_warnings{"w", cl::desc("Print only errors")};
  List arguments{"arg", cl::value_desc("NAME=VALUE"),
                 cl::desc("For verify and tune: a scalar's value, a buffer's\n"
                          "range (-1..1) or its raw data (@FILE)")};
  Text emit{"emit", cl::value_desc("FILE"),
            cl::desc("For verify and tune: write the program, do not run it")};
  Text seed{"seed", cl::value_desc("N"), cl::init("1"),
            cl::desc("For verify and tune: generate other inputs")};
  Text timing{"timing", cl::value_desc("full|device|none"),
              cl::desc("For verify on a GPU: compare with the CPU at many\n"
                       "sizes, time one size on device memory, or do neither")};
  Switch help{"help", cl::desc("Show this help; after a command, that command's")};
  Switch short_help{"h", cl::Hidden};
  Switch version{"version", cl::desc("Show the version")};

  std::vector<std::reference_wrapper<cl::Option>> foreign_to(Command command) {
    switch (command) {
      case Command::Scan:
        return {output,    depfile, plain_depfile, keep_unchanged, hide_warnings,
                arguments, emit,    seed,          timing};
      case Command::Translate:
      case Command::Build:
        return {format, dump, arguments, emit, seed, timing};
      default:
        return {output, depfile, plain_depfile, keep_unchanged, hide_warnings, dump, checked};
    }
  }
};

llvm::Error usage_error(const llvm::Twine& message) { return llvm::createStringError(message); }

// `values` stand for the words that the flag's help lists, in their order.
template <class Value>
llvm::Error choose(const Flags::Text& flag, const std::vector<Value>& values, Value& chosen) {
  if (flag.getNumOccurrences() == 0) return llvm::Error::success();
  llvm::SmallVector<StringRef> words;
  flag.ValueStr.split(words, '|');
  for (const auto& [word, value] : llvm::zip_equal(words, values)) {
    if (word != flag) continue;
    chosen = value;
    return llvm::Error::success();
  }
  return usage_error("--" + flag.ArgStr + " takes " + flag.ValueStr + ", not '" + flag + "'");
}

// Commas inside brackets belong to an expression or to template arguments.
std::vector<std::string> split_items(StringRef text) {
  std::vector<std::string> items(1);
  int depth = 0;
  bool in_name = true;
  for (const char character : text) {
    if (character == '=') in_name = false;
    if (StringRef(in_name ? "(<" : "([{").contains(character)) ++depth;
    if (StringRef(in_name ? ")>" : ")]}").contains(character)) --depth;
    if (character == ',' && depth == 0) {
      items.emplace_back();
      in_name = true;
    } else {
      items.back() += character;
    }
  }
  return items;
}

llvm::Error parse_parameters(const Flags::List& flag, bool takes_lists,
                             std::vector<frontend::ParameterOption>& parsed) {
  for (const std::string& given : flag) {
    // In `f:a=1,b=2` the function holds for both.
    std::string function;
    for (const std::string& item : takes_lists ? split_items(given) : std::vector{given}) {
      auto [name, value] = StringRef(item).split('=');
      if (const std::size_t colon = name.rfind(':'); colon != StringRef::npos) {
        function = name.take_front(colon).trim();
        name = name.drop_front(colon + 1);
      }
      if (name.trim().empty() || value.trim().empty() || StringRef(function).ends_with(":")) {
        return usage_error("--" + flag.ArgStr + " takes [FUNCTION:]" + flag.ValueStr + ", not '" +
                           given + "'");
      }
      parsed.push_back({function, name.trim().str(), value.str()});
    }
  }
  return llvm::Error::success();
}

llvm::Error parse_lines(const Flags::List& flag, std::vector<frontend::SourceLine>& parsed) {
  for (const std::string& given : flag) {
    const auto [file, number] = StringRef(given).rsplit(':');
    unsigned line = 0;
    if (file.empty() || number.getAsInteger(10, line) || line == 0) {
      return usage_error("--parallel takes FILE:LINE, not '" + given + "'");
    }
    parsed.push_back({file.str(), line});
  }
  return llvm::Error::success();
}

llvm::Error read_choices(const Flags& flags, Options& options) {
  using enum Backend;
  using enum Stage;
  using enum floats::Math;
  if (auto error = choose(flags.backend, {Cuda, Emulator}, options.backend)) return error;
  if (auto error =
          choose(flags.dump, {Lower, Wrap, Choose, Outline, Fuse, Configure, Reuse, Storage},
                 options.dump))
    return error;
  if (auto error = choose(flags.format, {Format::Text, Format::Json}, options.format)) return error;
  if (auto error = choose(flags.lanes, {0, 8, 4, 2, 1}, options.lanes)) return error;
  if (StringRef(flags.seed).getAsInteger(10, options.seed)) {
    return usage_error("--seed takes a whole number, not '" + flags.seed + "'");
  }
  if (auto error = choose(flags.timing, {"full", "device", "none"}, options.timing)) return error;
  return choose(flags.math, {Strict, Precise, Fast}, options.math);
}

llvm::Error read_flags(const Flags& flags, Options& options) {
  options.sources = {flags.sources.begin(), flags.sources.end()};
  options.database_directory = flags.database;
  options.entry = flags.entry;
  options.c_compiler = flags.c_compiler;
  options.cxx_compiler = flags.cxx_compiler;
  options.c_flags_path = flags.c_flags;
  options.cxx_flags_path = flags.cxx_flags;
  options.functions = {flags.functions.begin(), flags.functions.end()};
  options.reassociate = flags.reassociate;
  options.require_parallel = flags.require_parallel;
  options.checked = flags.checked;
  options.suffix = flags.suffix;
  options.stem_suffix = flags.stem_suffix;
  options.output = flags.output;
  options.depfile = flags.depfile;
  options.has_plain_depfile = flags.plain_depfile;
  options.keep_unchanged = flags.keep_unchanged;
  options.hides_warnings = flags.hide_warnings;
  options.architectures = {flags.architectures.begin(), flags.architectures.end()};
  options.emit_path = flags.emit;
  options.tuning_path = flags.tuning;
  if (auto error = read_choices(flags, options)) return error;
  if (auto error = parse_parameters(flags.extents, true, options.extents)) return error;
  if (auto error = parse_parameters(flags.batches, true, options.batch_strides)) return error;
  if (auto error = parse_parameters(flags.arguments, false, options.arguments)) return error;
  return parse_lines(flags.parallel_loops, options.parallel_loops);
}

llvm::Error check(const Options& options, const CommandHelp& command) {
  const std::string usage =
      std::string("; usage: avx2cuda ") + command.name + " " + command.operands;
  if (options.sources.empty() && options.database_directory.empty()) {
    return usage_error("no source file" + usage);
  }
  const bool writes = options.command == Command::Translate || options.command == Command::Build;
  if (writes && options.output.empty()) return usage_error("-o is missing" + usage);
  if (options.lanes != 0 && !options.tuning_path.empty())
    return usage_error("--lanes and --tuning both choose the width; give one of them");
  for (const std::string& suffix : {options.suffix, options.stem_suffix}) {
    if (!llvm::all_of(suffix, [](char each) { return llvm::isAlnum(each) || each == '_'; })) {
      return usage_error("a suffix may hold only letters, digits and '_', not '" + suffix + "'");
    }
  }
  for (const std::string& architecture : options.architectures) {
    if (!llvm::Regex("^sm_[0-9]{2,3}[af]?$").match(architecture)) {
      return usage_error("--arch takes sm_NN, such as sm_90, not '" + architecture + "'");
    }
  }
  return llvm::Error::success();
}

llvm::Expected<const CommandHelp*> find_command(StringRef name) {
  std::vector<std::string> names;
  for (const CommandHelp& command : all_commands()) {
    if (name == command.name) return &command;
    names.emplace_back(command.name);
  }
  const std::string suggestion = did_you_mean(name.str(), names);
  return usage_error("unknown command '" + name + "'" +
                     (suggestion.empty() ? "; use one of " + llvm::join(names, ", ") : suggestion));
}

llvm::Expected<std::vector<std::string>> expand_response_files(llvm::ArrayRef<const char*> given) {
  llvm::BumpPtrAllocator memory;
  llvm::SmallVector<const char*> words(given);
  cl::ExpansionContext expansion(memory, cl::TokenizeGNUCommandLine);
  if (auto error = expansion.expandResponseFiles(words)) return error;
  for (const StringRef word : words) {
    if (word.starts_with("@")) return usage_error("cannot read '" + word.drop_front() + "'");
  }
  return std::vector<std::string>(words.begin(), words.end());
}

llvm::Error run_parser(const std::vector<const char*>& arguments) {
  std::string complaints;
  llvm::raw_string_ostream stream(complaints);
  if (cl::ParseCommandLineOptions(static_cast<int>(arguments.size()), arguments.data(), "", &stream,
                                  nullptr, /*LongOptionsUseDoubleDash=*/true)) {
    return llvm::Error::success();
  }
  std::vector<StringRef> lines;
  for (StringRef line : llvm::split(StringRef(complaints).trim(), '\n')) {
    line.consume_front("avx2cuda: ");
    lines.push_back(line);
  }
  std::string message = complaints.empty() ? "invalid command line" : llvm::join(lines, "\n");
  if (StringRef(message).contains("Unknown")) message += "\nCompiler flags go after '--'.";
  return usage_error(message);
}

}  // namespace

llvm::Expected<Options> parse_options(llvm::ArrayRef<const char*> command_line) {
  Options options;
  options.program_name = command_line.front();
  llvm::ArrayRef<const char*> words = command_line.drop_front();
  const bool asks_for_help = !words.empty() && StringRef(words.front()) == "help";
  if (asks_for_help) words = words.drop_front();
  const CommandHelp* command = nullptr;
  if (!words.empty() && !StringRef(words.front()).starts_with("-")) {
    if (auto error = find_command(words.front()).moveInto(command)) return error;
    words = words.drop_front();
  }
  const auto* const dashes = llvm::find(words, StringRef("--"));
  if (dashes != words.end()) {
    auto flags = expand_response_files({dashes + 1, words.end()});
    if (auto error = std::move(flags).moveInto(options.compiler_flags)) return error;
  }
  std::vector<const char*> arguments = {"avx2cuda"};
  arguments.insert(arguments.end(), words.begin(), dashes);

  // LLVM's own hundreds of options are not ours. The first call registers the last of them.
  cl::getRegisteredOptions();
  cl::ResetCommandLineParser();
  Flags flags;
  if (auto error = run_parser(arguments)) return error;
  if (command != nullptr) {
    for (cl::Option& flag : flags.foreign_to(command->command)) {
      flag.setHiddenFlag(cl::Hidden);
      if (flag.getNumOccurrences() == 0) continue;
      return usage_error((flag.ArgStr.size() == 1 ? "-" : "--") + flag.ArgStr +
                         " is not an option of " + command->name);
    }
  }
  if (asks_for_help || flags.help || flags.short_help) {
    print_help(command);
    return options;
  }
  if (flags.version) {
    llvm::outs() << "avx2cuda " AVX2CUDA_VERSION " (Clang " LLVM_VERSION_STRING ")\n";
    return options;
  }
  if (command == nullptr) return usage_error("no command; see 'avx2cuda --help'");
  options.command = command->command;
  if (auto error = read_flags(flags, options)) return error;
  if (auto error = check(options, *command)) return error;
  return options;
}

}  // namespace avx2cuda::driver
