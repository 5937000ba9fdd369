#include "frontend/flags.h"

#include <clang/Driver/Options.h>
#include <llvm/Option/ArgList.h>
#include <llvm/TargetParser/X86TargetParser.h>

namespace avx2cuda::frontend {
namespace {

namespace options = clang::driver::options;
using Flags = std::vector<std::string>;

constexpr options::ID kKeptOptions[] = {options::OPT_I,
                                        options::OPT_isystem,
                                        options::OPT_iquote,
                                        options::OPT_idirafter,
                                        options::OPT_include,
                                        options::OPT_imacros,
                                        options::OPT_D,
                                        options::OPT_U,
                                        options::OPT__sysroot_EQ,
                                        options::OPT_isysroot,
                                        options::OPT_nostdincxx,
                                        options::OPT_stdlib_EQ,
                                        options::OPT_pthread,
                                        options::OPT_O,
                                        options::OPT_O0,
                                        options::OPT_gcc_toolchain,
                                        options::OPT_gcc_install_dir_EQ};

// `-fNAME`, `-fno-NAME` or `-fNAME=VALUE`.
constexpr llvm::StringRef kKeptFeatures[] = {"signed-char",        "unsigned-char",
                                             "short-enums",        "short-wchar",
                                             "pack-struct",        "wrapv",
                                             "strict-overflow",    "strict-aliasing",
                                             "ms-extensions",      "declspec",
                                             "exceptions",         "rtti",
                                             "gnu89-inline",       "char8_t",
                                             "constexpr-depth",    "constexpr-steps",
                                             "template-depth",     "operator-names",
                                             "bracket-depth",      "access-control",
                                             "elide-constructors", "single-precision-constant"};

// Libraries often take their AVX2 path only if the last two, which cannot be ported, are there too.
constexpr const char* kDefaultInstructions[] = {
    "-mavx2", "-mfma", "-mf16c", "-mbmi", "-mbmi2", "-mlzcnt", "-mpopcnt", "-maes", "-mpclmul"};

bool is_kept(const llvm::opt::Arg& arg) {
  const llvm::opt::Option option = arg.getOption();
  // GCC's own headers need GCC's built-in functions.
  if (arg.getNumValues() == 1 && llvm::StringRef(arg.getValue()).contains("/lib/gcc/") &&
      llvm::StringRef(arg.getValue()).ends_with("/include")) {
    return false;
  }
  if (llvm::any_of(kKeptOptions, [&](options::ID id) { return option.matches(id); })) return true;
  llvm::StringRef name = option.getName();
  if (!name.consume_front("f")) return false;
  name.consume_front("no-");
  return llvm::is_contained(kKeptFeatures, name.rtrim('='));
}

bool chooses_instructions(const llvm::opt::Arg& arg) {
  if (arg.getOption().matches(options::OPT_m_x86_Features_Group)) return true;
  if (!arg.getOption().matches(options::OPT_march_EQ)) return false;
  const llvm::StringRef processor = arg.getValue();
  return processor == "native" || llvm::X86::parseArchX86(processor, true) != llvm::X86::CK_None;
}

struct Choices {
  Flags kept;
  std::string language;
  std::string standard;
  bool has_instructions = false;
};

llvm::Expected<Choices> read_flags(const Flags& user_flags) {
  Flags expanded;
  for (const llvm::StringRef flag : user_flags) {
    if (flag.starts_with("-Wp,-D") || flag.starts_with("-Wp,-U") || flag.starts_with("-Wp,-I")) {
      for (const llvm::StringRef part : llvm::split(flag.drop_front(4), ',')) {
        expanded.push_back(part.str());
      }
    } else {
      expanded.push_back(flag.str());
    }
  }
  std::vector<const char*> pointers;
  for (const std::string& flag : expanded) pointers.push_back(flag.c_str());
  unsigned missing_index = 0;
  unsigned missing_count = 0;
  const llvm::opt::InputArgList args = clang::driver::getDriverOptTable().ParseArgs(
      pointers, missing_index, missing_count, llvm::opt::Visibility(options::ClangOption));
  if (missing_count != 0) {
    return llvm::createStringError("the compiler flag '" + expanded[missing_index] +
                                   "' lacks its value");
  }

  Choices choices;
  for (const llvm::opt::Arg* arg : args) {
    const llvm::opt::Option option = arg->getOption();
    if (option.matches(options::OPT_m32) || option.matches(options::OPT_mx32)) {
      return llvm::createStringError("'" + arg->getSpelling() +
                                     "' is not supported: ports have the layout of x86-64");
    }
    if (option.matches(options::OPT_x)) {
      const llvm::StringRef language = arg->getValue();
      choices.language = language == "none" ? "" : language.starts_with("c++") ? "c++" : "c";
    } else if (option.matches(options::OPT_fopenmp) || option.matches(options::OPT_fopenmp_EQ)) {
      // Pragmas often stand under `#ifdef _OPENMP`.
      choices.kept.emplace_back("-D_OPENMP=201511");
    } else if (option.matches(options::OPT_std_EQ)) {
      choices.standard = arg->getValue();
    } else if (chooses_instructions(*arg) || is_kept(*arg)) {
      choices.has_instructions |=
          chooses_instructions(*arg) && !option.getName().starts_with("mno-");
      llvm::opt::ArgStringList rendered;
      arg->render(args, rendered);
      llvm::append_range(choices.kept, rendered);
    }
  }
  return choices;
}

Flags languages(const Choices& choices, llvm::StringRef path) {
  if (!choices.language.empty()) return {choices.language};
  // A C++ driver compiles a .c file as C++, and its standard shows that one was used.
  if (llvm::StringRef(choices.standard).contains("++")) return {"c++"};
  const llvm::StringRef extension = llvm::sys::path::extension(path);
  if (extension == ".c" || extension == ".i") return {"c"};
  if (llvm::is_contained({".h", ".inc", ".inl", ""}, extension)) {
    return choices.standard.empty() ? Flags{"c", "c++"} : Flags{"c"};
  }
  return {"c++"};
}

}  // namespace

llvm::Expected<std::vector<Flags>> candidate_flags(const Flags& user_flags,
                                                   llvm::StringRef source_path) {
  llvm::Expected<Choices> choices = read_flags(user_flags);
  if (!choices) return choices.takeError();
  std::vector<Flags> candidates;
  for (const std::string& language : languages(*choices, source_path)) {
    Flags standards = language == "c" ? Flags{"gnu17"} : Flags{"gnu++17", "gnu++20"};
    if (!choices->standard.empty() &&
        llvm::StringRef(choices->standard).contains("++") == (language == "c++")) {
      standards = {choices->standard};
    }
    for (const std::string& standard : standards) {
      // Silencing all warnings also lets through what GCC only warns of and Clang rejects.
      Flags flags = {"-x", language, "-std=" + standard, "-ffp-contract=off", "-Wno-everything"};
      if (!choices->has_instructions) llvm::append_range(flags, kDefaultInstructions);
      llvm::append_range(flags, choices->kept);
      candidates.push_back(std::move(flags));
    }
  }
  return candidates;
}

bool is_header_path(llvm::StringRef path) {
  return llvm::is_contained({".h", ".hh", ".hpp", ".hxx", ".h++", ".inc", ".inl", ".ipp", ".tcc"},
                            llvm::sys::path::extension(path).lower());
}

}  // namespace avx2cuda::frontend
