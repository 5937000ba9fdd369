#include "verify/originals.h"

#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Parallel.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "verify/folded_calls.h"
#include "verify/imports.h"
#include "verify/instrumentation.h"
#include "verify/isolation.h"

namespace avx2cuda::verify {
namespace {

void prepare(llvm::Module& module, const driver::Unit& file, const ir::Program& program) {
  if (file.program().folds_libm_calls) fold_libm_calls(module);
  redirect_imports(module, program, file.lowered.file);
  // Files may differ in these.
  if (llvm::NamedMDNode* flags = module.getModuleFlagsMetadata();
      flags != nullptr && &file.program() != &program)
    module.eraseNamedMetadata(flags);
}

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

class OriginalCompiler {
 public:
  OriginalCompiler(const driver::Toolchain& toolchain, std::string clang, bool as_assembly)
      : toolchain_(toolchain), clang_(std::move(clang)), as_assembly_(as_assembly) {}

  // The targets are those of one source file.
  llvm::Error add(const std::vector<Target*>& targets, const std::vector<Build>& builds) {
    llvm::LLVMContext context;
    const driver::Unit& unit = *targets[0]->unit;
    const bool is_c = unit.program().is_c;
    auto module = parse(unit, references(targets, {}, is_c), context);
    if (!module) return module.takeError();
    std::vector<Target*> missing;
    llvm::copy_if(targets, std::back_inserter(missing), [&](const Target* target) {
      return find_original(**module, *target) == nullptr;
    });
    if (!missing.empty()) {
      // If this fails, those that are missing are reported below.
      llvm::consumeError(
          parse(unit, references(targets, missing, is_c), context).moveInto(*module));
    }
    prepare(**module, unit, unit.program());
    for (const driver::Unit& other : unit.others) {
      auto more = parse(other, "", context);
      if (!more) return more.takeError();
      prepare(**more, other, unit.program());
      hide_unused(**more, other.lowered.used_symbols);
      if (llvm::Linker::linkModules(**module, std::move(*more)))
        return llvm::createStringError("cannot link '" + other.source.path + "' with '" +
                                       unit.source.path + "'");
    }
    redirect_indirect_calls(**module, unit.program());
    for (const Build build : builds) {
      if (auto error = write_build(*llvm::CloneModule(**module), targets, build)) return error;
    }
    return llvm::Error::success();
  }

  llvm::Expected<std::vector<std::string>> finish() const {
    if (auto error = llvm::parallelForEachError(
            commands_, [&](const auto& command) { return toolchain_.run(command).takeError(); })) {
      return error;
    }
    std::vector<std::string> outputs;
    for (const std::vector<std::string>& command : commands_) outputs.push_back(command.back());
    return outputs;
  }

 private:
  std::string new_path(const char* extension) {
    return toolchain_.scratch().file("original" + std::to_string(files_++) + extension);
  }

  // Clang emits a static or inline function only if something refers to it. An assembler label does
  // that whatever the function's type, overloads or access; a template instance that the source
  // never uses must be named as well.
  static std::string references(const std::vector<Target*>& targets,
                                const std::vector<Target*>& to_name, bool is_c) {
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
        text +=
            label_declaration(*target) + keep + "void (*" + label + "_use)() = " + label + ";\n";
      }
    }
    return text;
  }

  llvm::Expected<std::unique_ptr<llvm::Module>> parse(const driver::Unit& unit,
                                                      const std::string& ending,
                                                      llvm::LLVMContext& context) {
    const std::string wrapper = new_path(".txt");
    if (auto error = driver::write_file(wrapper, ending)) {
      return error;
    }
    return frontend::compile_reference(
        *unit.lowered.reading,
        {"-isystem", toolchain_.scratch().file("openmp"), "-Xclang", "-include", "-Xclang",
         unit.source.full_path(), "-fPIC", "-fno-access-control", "-gline-tables-only", "-Xclang",
         "-disable-O0-optnone", wrapper},
        context);
  }

  llvm::Error write_build(llvm::Module& module, const std::vector<Target*>& targets, Build build) {
    isolate_originals(module, targets, build);
    if (build == Build::Reference) surround_tables(module, 0);
    if (build == Build::Instrumented) instrument(module, targets);
    llvm::StripDebugInfo(module);
    std::string bytes;
    llvm::raw_string_ostream stream(bytes);
    llvm::WriteBitcodeToFile(module, stream);
    const std::string bitcode = new_path(".bc");
    commands_.push_back({clang_, build == Build::Optimised ? "-O2" : "-O0", "-fPIC", "-w",
                         "-ffp-contract=off", "-fno-addrsig", "-fno-verbose-asm",
                         as_assembly_ ? "-S" : "-c", bitcode, "-o",
                         new_path(as_assembly_ ? ".s" : ".o")});
    return driver::write_file(bitcode, bytes);
  }

  const driver::Toolchain& toolchain_;
  std::string clang_;
  bool as_assembly_;
  unsigned files_ = 0;
  std::vector<std::vector<std::string>> commands_;
};

}  // namespace

std::vector<Build> builds_for(driver::Backend backend) {
  if (backend == driver::Backend::Emulator) return {Build::Reference, Build::Instrumented};
  return {Build::Reference, Build::Instrumented, Build::Optimised};
}

std::string original_symbol(const Target& target, Build build) {
  return target.symbol("original" + std::to_string(static_cast<int>(build)));
}

std::string label_declaration(const Target& target) {
  return "void " + target.symbol("label") + "() __asm__(" +
         string_literal(target.entry->signature.original_symbol) + ");\n";
}

std::string c_reference(const Target& target) {
  const std::string& name = target.entry->source_name;
  // The declaration makes an `inline` definition a real one.
  return "#undef " + name + "\nextern __typeof__(" + name + ") " + name + ";\nvoid* " +
         target.symbol("address") + " = (void*)" + name + ";\n";
}

llvm::Expected<std::vector<std::string>> compile_originals(std::vector<Target>& targets,
                                                           const driver::Toolchain& toolchain,
                                                           driver::Backend backend,
                                                           bool as_assembly) {
  auto clang = driver::find_clang();
  if (!clang) return clang.takeError();
  const std::string openmp = toolchain.scratch().file("openmp");
  if (const auto problem = llvm::sys::fs::create_directory(openmp)) {
    return llvm::createFileError(openmp, problem);
  }
  if (auto error = driver::write_file(openmp + "/omp.h", frontend::serial_openmp_header())) {
    return error;
  }
  OriginalCompiler compiler(toolchain, *clang, as_assembly);
  for (const std::vector<Target*>& of_unit : running_by_unit(targets)) {
    if (auto error = compiler.add(of_unit, builds_for(backend))) return error;
  }
  return compiler.finish();
}

}  // namespace avx2cuda::verify
