#include "verify/user_build.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/Parallel.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Regex.h>

#include "driver/diagnostic_printer.h"
#include "verify/originals.h"
#include "verify/user_flags.h"
#include "verify/user_link.h"

namespace avx2cuda::verify {
namespace {

// The first error of a compiler's or a linker's log, or else its last line.
std::string complaint_in(llvm::Error error) {
  const std::string log = llvm::toString(std::move(error));
  llvm::SmallVector<llvm::StringRef> lines;
  llvm::StringRef(log).rtrim().split(lines, '\n');
  const auto* first = llvm::find_if(
      lines, [](llvm::StringRef line) { return line.contains("error:") || line.contains("ld: "); });
  return driver::printable((first == lines.end() ? lines.back() : *first).take_front(500));
}

// A source can grant itself what -ffast-math does. Gives its words for that.
Words revoke_freedoms(std::string& text) {
  static const llvm::Regex kPragma(
      "^#pragma +(GCC +optimize.*(fast|math)|clang +fp .*\\((on|fast)\\)|STDC +FP_CONTRACT +ON|"
      "float_control *\\( *precise *, *off)");
  static const llvm::Regex kAttribute(R"re(optimize(__)? *\( *"[^)]*(fast|math)[^)]*\))re");
  Words granted;
  std::string literal;
  for (const llvm::StringRef line : llvm::split(text, '\n')) {
    std::string kept = line.str();
    if (line.starts_with("#pragma") && kPragma.match(line)) {
      granted.push_back(std::exchange(kept, ""));
    }
    llvm::SmallVector<llvm::StringRef> parts;
    while (line.contains("optimize") && kAttribute.match(kept, &parts)) {
      granted.push_back(parts[0].str());
      kept = kAttribute.sub("unused\\1", kept);
    }
    literal += kept + "\n";
  }
  text = std::move(literal);
  return granted;
}

// The pragma with which one thread adds to the variable itself, in the order of the source.
std::string without_reduction(std::string pragma) {
  static const llvm::Regex kOrdering(
      "[ ,]*(reduction|schedule|safelen|simdlen|aligned|nontemporal|num_threads) *"
      "\\(([^()]|\\([^()]*\\))*\\)|[ ,]*default *\\( *none *\\)");
  static const llvm::Regex kSimd(" simd( |$)");
  while (kOrdering.match(pragma)) pragma = kOrdering.sub(" ", pragma);
  pragma = kSimd.sub(" ", pragma) + " ";
  if (llvm::StringRef(pragma).contains(" parallel ")) return pragma + "num_threads(1)";
  return llvm::StringRef(pragma).contains(" for ") ? pragma + "schedule(static, 1 << 30)" : "";
}

// All else that OpenMP means is kept. Gives whether there were any.
bool put_reductions_in_order(std::string& text) {
  static const llvm::Regex kReduction("^#pragma omp +(parallel|for|simd).*[ ,)]reduction *\\(");
  bool found = false;
  std::string ordered;
  for (const llvm::StringRef line : llvm::split(text, '\n')) {
    const bool reorders =
        line.starts_with("#pragma omp") && kReduction.match(line) && !line.contains("inscan");
    ordered += (reorders ? without_reduction(line.str()) : line.str()) + "\n";
    found |= reorders;
  }
  text = std::move(ordered);
  return found;
}

// The address of a virtual function is a place in the vtable, so its symbol is used. That alone
// makes Clang emit it. GCC wants the cast of a constant.
constexpr const char* kVirtualReference = R"(
#ifndef __clang__
extern "C++" template <{0} {2}_member> void* {2}_of() {{ return (void*){2}_member; }
void* (*{2}_use)() = {2}_of<{1}>;
#endif
{3}void* {4} = (void*){2};
)";

// A variable that holds the function's address. Only its type can choose among overloads.
std::string reference_to(const Target& target, bool with_type) {
  if (target.unit->program().is_c) return c_reference(target);
  const ir::Signature& signature = target.entry->signature;
  const std::string address = "&::" + target.entry->source_name;
  const std::string variable = target.symbol("address");
  const std::string type = target.symbol("type");
  // Inside __typeof__, GCC does not work out the size of a vector type.
  const std::string text =
      with_type
          ? llvm::formatv(
                "extern \"C++\" template <class {0}_T> struct {0}_of {{ typedef {0}_T {0}_is; };\n"
                "typedef {0}_of<{1} >::{0}_is {0};\n",
                type, signature.original_pointer_type)
                .str()
          : "typedef __typeof__(" + address + ") " + type + ";\n";
  if (!signature.is_virtual) return text + type + " " + variable + " = " + address + ";\n";
  return text + llvm::formatv(kVirtualReference, type, address, target.symbol("label"),
                              label_declaration(target), variable)
                    .str();
}

// The targets are those of one source file.
class UserCompiler {
 public:
  UserCompiler(const driver::Toolchain& toolchain, const driver::Unit& unit,
               std::vector<Target*> targets, std::string stem, std::string clang)
      : toolchain_(toolchain),
        targets_(std::move(targets)),
        unit_(unit),
        stem_(std::move(stem)),
        clang_(std::move(clang)),
        compiler_(unit_.source.compiler) {
    if (compiler_.empty()) {
      compiler_ = frontend::default_compiler(is_c());
      is_guessed_ = compiler_ == Words{is_c() ? "cc" : "c++"};
    }
    flags_ = sort_user_flags(unit_, compiler_);
  }

  llvm::Error build() {
    llvm::Error error = try_build();
    if (!error || error.isA<driver::SetupError>()) return error;
    const std::string problem =
        name() + " cannot build the source: " + complaint_in(std::move(error)) +
        "; name your compiler with " + (is_c() ? "--c-compiler" : "--cxx-compiler");
    for (Target* target : targets_) target->user_problem = problem;
    return llvm::Error::success();
  }

 private:
  [[nodiscard]] bool is_c() const { return unit_.program().is_c; }

  [[nodiscard]] std::string name() const {
    Words words = compiler_;
    words[0] = llvm::sys::path::filename(words[0]);
    return driver::printable(llvm::join(words, " "));
  }

  [[nodiscard]] std::string path(const std::string& ending) const {
    return toolchain_.scratch().file(stem_ + ending);
  }

  // GCC has no flag for its working directory.
  [[nodiscard]] llvm::Error run(const Words& arguments) const {
    const std::string& directory = unit_.source.working_directory;
    const Words shell = {"/bin/sh", "-c", R"(cd -- "$0" && exec "$@")",
                         directory.empty() ? "." : directory};
    return toolchain_.run(shell + compiler_ + arguments).takeError();
  }

  // These bear only on how the code is packed, and on diagnostics.
  [[nodiscard]] Words packing() const {
    Words flags = {"-w", "-g0", "-fPIC", "-fno-lto", "-ffunction-sections", "-fdata-sections"};
    if (!is_c()) flags.emplace_back("-fno-access-control");
    return assumed_standard_ + flags;
  }

  // The source comes after the headers that the flags include, and before `references`.
  llvm::Error process(const std::string& references, const Words& action) const {
    const std::string missing = std::string("__attribute__((weak)) void ") + kMissingSymbol +
                                "(void) { __builtin_trap(); }\n";
    const std::string text = "#pragma GCC visibility push(default)\n" + missing + references +
                             "#pragma GCC visibility pop\n";
    const std::string wrapper = path(is_c() ? ".c" : ".cpp");
    if (auto error =
            driver::write_file(wrapper, is_c() ? text : "extern \"C\" {\n" + text + "}\n")) {
      return error;
    }
    const std::string last =
        llvm::is_contained(flags_.as_built, "-Xclang") ? "-Xclang" : "-Xpreprocessor";
    const std::string source = unit_.source.full_path();
    return run(flags_.as_built + packing() + action +
               Words{last, "-include", last, source, "-x", is_c() ? "c" : "c++", wrapper});
  }

  [[nodiscard]] bool accepts(const std::string& references) const {
    return !llvm::errorToBool(process(references, {"-fsyntax-only"}));
  }

  // Where the user has left the standard or the compiler open, the first guess may be wrong.
  llvm::Error find_working_command() {
    llvm::Error first = process("", {"-fsyntax-only"});
    if (!first) return first;
    if (!flags_.standard.empty()) assumed_standard_ = {flags_.standard};
    const Words asked = compiler_;
    for (const Words& compiler : {asked, is_guessed_ ? Words{clang_} : asked}) {
      compiler_ = compiler;
      if (!accepts("")) continue;
      const std::string complaint = complaint_in(std::move(first));
      if (compiler != asked) {
        remark_ =
            "compared with the build by " + name() + ", since " + asked[0] + " fails: " + complaint;
      }
      return llvm::Error::success();
    }
    compiler_ = asked;
    return first;
  }

  // Gives the references that it has compiled.
  llvm::Expected<std::string> compile_as_built(const std::string& object) {
    const Words action = {"-c", "-o", object};
    std::string references;
    for (const Target* target : targets_) references += reference_to(*target, true);
    if (!llvm::errorToBool(process(references, action))) return references;
    if (auto error = find_working_command()) return error;
    if (!llvm::errorToBool(process(references, action))) return references;

    references.clear();
    for (Target* target : targets_) {
      const std::string reference = reference_to(*target, accepts(reference_to(*target, true)));
      if (auto error = process(reference, {"-fsyntax-only"})) {
        target->user_problem =
            name() + " does not find the function: " + complaint_in(std::move(error));
      } else {
        references += reference;
      }
    }
    if (auto error = process(references, action)) return error;
    return references;
  }

  // Compiling the preprocessed text keeps each #if on the branch that the real flags choose.
  llvm::Error compile_literal(const std::string& references, const std::string& object,
                              Words& freedoms) const {
    const std::string preprocessed = path(is_c() ? ".i" : ".ii");
    if (auto error = process(references, {"-E", "-o", preprocessed})) return error;
    auto text = driver::read_file(preprocessed);
    if (!text) return text.takeError();
    freedoms = flags_.freedoms + revoke_freedoms(*text);
    if (put_reductions_in_order(*text)) llvm::append_range(freedoms, flags_.openmp);
    if (auto error = driver::write_file(preprocessed, *text)) return error;
    const bool is_fast =
        llvm::is_contained(freedoms, "-ffast-math") || llvm::is_contained(freedoms, "-Ofast");
    if (!is_fast && flags_.contraction != "-ffp-contract=off") {
      freedoms.push_back(flags_.contraction.empty() ? "contraction (its default -ffp-contract)"
                                                    : flags_.contraction);
    }
    return run(
        flags_.literal + flags_.openmp + packing() +
        Words{"-c", "-o", object, "-x", is_c() ? "cpp-output" : "c++-cpp-output", preprocessed});
  }

  // With -ffast-math or the start files, a library would set MXCSR as it is loaded.
  llvm::Expected<std::string> link(const Words& objects) const {
    const std::string object = objects[0] + ".whole";
    if (auto error = run(Words{"-r", "-nostdlib", "-Wl,--allow-multiple-definition", "-o", object} +
                         objects))
      return error;
    auto undefined = undefined_symbols(object);
    if (!undefined) return undefined.takeError();
    for (Target* target : targets_) {
      if (!undefined->contains(target->entry->signature.original_symbol)) continue;
      target->user_problem = name() + " finds no definition of the function";
    }
    const std::string script = object + ".ld";
    const std::string library = object + ".so";
    if (auto error = driver::write_file(script, linker_script(*undefined))) return error;
    Words arguments = {
        "-shared", "-nostartfiles", "-s", "-Wl,--gc-sections,--as-needed", "-T", script, object,
        "-o",      library,         "-lm"};
    if (!is_c() || objects.size() > 1) arguments.emplace_back("-lstdc++");
    if (auto error = run(arguments + flags_.openmp)) return error;
    return driver::read_file(library);
  }

  // Adds to each list of objects, but to the literal one only if it is wanted.
  llvm::Error compile(Words& as_built, Words* literal, Words& freedoms) {
    auto references = compile_as_built(as_built.emplace_back(path(".o")));
    if (!references || literal == nullptr) return references.takeError();
    Words own;
    llvm::Error error =
        compile_literal(*references, literal->emplace_back(path("_literal.o")), own);
    llvm::copy_if(own, std::back_inserter(freedoms),
                  [&](const std::string& each) { return !llvm::is_contained(freedoms, each); });
    return error;
  }

  llvm::Error try_build() {
    auto build = std::make_shared<UserBuild>();
    const bool has_floats =
        llvm::any_of(targets_, [](const Target* target) { return target->facts.has_floats; });
    Words as_built;
    Words literal;
    if (auto error = compile(as_built, has_floats ? &literal : nullptr, build->freedoms))
      return error;
    for (const driver::Unit& other : unit_.others) {
      UserCompiler compiler(toolchain_, other, {}, stem_ + "_" + std::to_string(other.lowered.file),
                            clang_);
      if (auto error = compiler.compile(as_built, has_floats ? &literal : nullptr, build->freedoms))
        return error;
    }
    if (auto error = link(as_built).moveInto(build->as_built)) return error;
    if (has_floats) {
      if (auto error = link(literal).moveInto(build->literal)) return error;
      if (build->literal == build->as_built) build->literal.clear();
    }
    build->compiler = name();
    build->remark = remark_;
    for (Target* target : targets_) {
      if (target->user_problem.empty()) target->user_build = build;
    }
    return llvm::Error::success();
  }

  const driver::Toolchain& toolchain_;
  std::vector<Target*> targets_;
  const driver::Unit& unit_;
  std::string stem_;
  UserFlags flags_;
  std::string clang_;
  Words compiler_;
  bool is_guessed_ = false;
  Words assumed_standard_;
  std::string remark_;
};

}  // namespace

llvm::Error compile_user_builds(std::vector<Target>& targets, const driver::Toolchain& toolchain) {
  auto clang = driver::find_clang();
  if (!clang) return clang.takeError();
  return llvm::parallelForEachError(
      running_by_unit(targets), [&](std::vector<Target*> of_unit) -> llvm::Error {
        std::erase_if(of_unit, [](const Target* target) { return target->entry->has_addresses; });
        if (of_unit.empty()) return llvm::Error::success();
        return UserCompiler(toolchain, *of_unit[0]->unit, of_unit, of_unit[0]->symbol("user"),
                            *clang)
            .build();
      });
}

}  // namespace avx2cuda::verify
