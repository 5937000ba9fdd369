#include "verify/source_module.h"

#include <llvm/Linker/Linker.h>
#include <llvm/Support/FileSystem.h>

#include "verify/folded_calls.h"
#include "verify/isolation.h"

namespace avx2cuda::verify {
namespace {

// Two files may define one name, such as `main`.
void hide_unused(llvm::Module& module, const std::set<std::string>& used) {
  for (llvm::GlobalValue& value : module.global_values()) {
    // A constructor for a base is another name for that of a whole object.
    std::string whole = value.getName().str();
    if (const std::size_t kind = whole.find("C2E"); kind != std::string::npos)
      whole[kind + 1] = '1';
    if (value.hasExternalLinkage() && !value.isDeclaration() &&
        !used.contains(value.getName().str()) && !used.contains(whole))
      value.setLinkage(llvm::GlobalValue::InternalLinkage);
  }
}

// Clang emits a static or inline function only if something refers to it. An assembler label does
// that whatever the function's type, overloads or access; a template instance that the source
// never uses must be named as well.
std::string references(const std::vector<Target*>& targets, const std::vector<Target*>& to_name,
                       bool is_c) {
  std::string text;
  for (const Target* target : targets) {
    const std::string& name = target->entry->source_name;
    const std::string label = target->symbol("label");
    const std::string keep = "__attribute__((used)) static ";
    if (is_c) {
      text += c_reference(*target);
    } else if (llvm::is_contained(to_name, target)) {
      text += keep + "auto " + label + " = &::" + name + ";\n";
    } else {
      text += label_declaration(*target) + keep + "void (*" + label + "_use)() = " + label + ";\n";
    }
  }
  return text;
}

// Likewise for the virtual functions that ports call, and that the module lacks.
std::string overrider_references(const llvm::Module& module, const ir::Program& program,
                                 std::size_t file) {
  std::set<std::string> symbols;
  for (const ir::Import& import : program.imports) {
    if (import.file != file) continue;
    for (const std::string& symbol : llvm::make_second_range(import.overriders)) {
      if (module.getFunction(symbol) == nullptr) symbols.insert(symbol);
    }
  }
  std::string text;
  for (const auto& [number, symbol] : llvm::enumerate(symbols)) {
    const std::string label = "avx2cuda_overrider_" + std::to_string(number);
    text += "void " + label + "() __asm__(" + string_literal(symbol) +
            ");\n__attribute__((used)) static void (*" + label + "_use)() = " + label + ";\n";
  }
  return text;
}

}  // namespace

llvm::Expected<std::unique_ptr<llvm::Module>> read_module(const std::vector<Target*>& targets,
                                                          const driver::ScratchDirectory& scratch,
                                                          Redirection redirect,
                                                          llvm::LLVMContext& context) {
  const std::string openmp = scratch.file("openmp");
  if (const auto problem = llvm::sys::fs::create_directory(openmp))
    return llvm::createFileError(openmp, problem);
  if (auto error = driver::write_file(openmp + "/omp.h", frontend::serial_openmp_header()))
    return error;
  const driver::Unit& unit = *targets[0]->unit;
  const ir::Program& program = unit.program();
  const auto parse =
      [&](const driver::Unit& file,
          const std::string& ending) -> llvm::Expected<std::unique_ptr<llvm::Module>> {
    const std::string wrapper = scratch.file("ending.txt");
    if (auto error = driver::write_file(wrapper, ending)) return error;
    return frontend::compile_reference(
        *file.lowered.reading,
        {"-isystem", openmp, "-Xclang", "-include", "-Xclang", file.source.full_path(), "-fPIC",
         "-fno-access-control", "-gline-tables-only", "-Xclang", "-disable-O0-optnone", wrapper},
        context);
  };
  const auto prepare = [&](llvm::Module& module, const driver::Unit& file) {
    if (file.program().folds_libm_calls) fold_libm_calls(module);
    redirect(module, program, file.lowered.file);
  };

  auto module = parse(unit, references(targets, {}, program.is_c));
  if (!module) return module;
  std::vector<Target*> missing;
  llvm::copy_if(targets, std::back_inserter(missing),
                [&](const Target* target) { return find_original(**module, *target) == nullptr; });
  // If this fails, the caller finds what is missing.
  const std::string overriders = overrider_references(**module, program, unit.lowered.file);
  if (!missing.empty() || !overriders.empty()) {
    llvm::consumeError(
        parse(unit, references(targets, missing, program.is_c) + overriders).moveInto(*module));
  }
  prepare(**module, unit);
  for (const driver::Unit& other : unit.others) {
    auto more = parse(other, "");
    if (!more) return more;
    if (const std::string own = overrider_references(**more, program, other.lowered.file);
        !own.empty())
      llvm::consumeError(parse(other, own).moveInto(*more));
    prepare(**more, other);
    // Files may differ in these.
    if (llvm::NamedMDNode* flags = (*more)->getModuleFlagsMetadata())
      (*more)->eraseNamedMetadata(flags);
    hide_unused(**more, other.lowered.used_symbols);
    if (llvm::Linker::linkModules(**module, std::move(*more)))
      return llvm::createStringError("cannot link '" + other.source.path + "' with '" +
                                     unit.source.path + "'");
  }
  return module;
}

}  // namespace avx2cuda::verify
