#include "verify/originals.h"

#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Parallel.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "verify/imports.h"
#include "verify/instrumentation.h"
#include "verify/isolation.h"
#include "verify/source_module.h"

namespace avx2cuda::verify {
namespace {

class OriginalCompiler {
 public:
  OriginalCompiler(const driver::Toolchain& toolchain, std::string clang, bool as_assembly)
      : toolchain_(toolchain), clang_(std::move(clang)), as_assembly_(as_assembly) {}

  // The targets are those of one source file.
  llvm::Error add(const std::vector<Target*>& targets, const std::vector<Build>& builds) {
    llvm::LLVMContext context;
    auto module = read_module(targets, toolchain_.scratch(), redirect_imports, context);
    if (!module) return module.takeError();
    redirect_indirect_calls(**module, targets[0]->unit->program());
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
  OriginalCompiler compiler(toolchain, *clang, as_assembly);
  for (const std::vector<Target*>& of_unit : running_by_unit(targets)) {
    if (auto error = compiler.add(of_unit, builds_for(backend))) return error;
  }
  return compiler.finish();
}

}  // namespace avx2cuda::verify
