// `translate`, and `build`, which compiles the sources instead of writing them.
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <filesystem>
#include <set>

#include "driver/authorship.h"
#include "driver/commands.h"
#include "driver/depfile.h"
#include "driver/diagnostic_printer.h"
#include "driver/generate.h"
#include "driver/name_clashes.h"
#include "driver/output_set.h"
#include "driver/toolchain.h"
#include "emit/entry_names.h"

namespace avx2cuda::driver {
namespace {

void drop_warnings(std::vector<Unit>& units) {
  for (Unit& unit : units) {
    for (report::Report& report : unit.reports) {
      std::erase_if(report.diagnostics, [](const ir::Diagnostic& diagnostic) {
        return diagnostic.severity != ir::Severity::Error;
      });
    }
  }
}

llvm::Error check_inputs_are_spared(const std::vector<Output>& outputs,
                                    const std::set<std::string>& inputs) {
  std::set<llvm::sys::fs::UniqueID> identities;
  llvm::sys::fs::UniqueID identity;
  for (const std::string& input : inputs) {
    if (!llvm::sys::fs::getUniqueID(input, identity)) identities.insert(identity);
  }
  for (const Output& output : outputs) {
    if (llvm::sys::fs::getUniqueID(output.path, identity) || !identities.contains(identity))
      continue;
    // A source may well include its own port's header, which an earlier run wrote.
    auto existing = read_file(output.path);
    if (!existing) return existing.takeError();
    if (authorship_of(*existing) != Authorship::Foreign) continue;
    return llvm::createStringError("will not overwrite '" + output.path + "', which is an input");
  }
  return llvm::Error::success();
}

// A linker's version script. All else is local, so that each library keeps to its own runtime.
std::string exported_symbols(const std::vector<Unit>& units, const std::string& suffix) {
  std::string script = "{\nglobal:\n  avx2cuda_*;\n";
  for (const Unit& unit : units) {
    for (const report::Report& report : unit.reports) {
      if (report.ports.empty()) continue;
      for (const emit::HostFunction& function : emit::host_functions(*report.entry, suffix)) {
        script += "  \"" + function.symbol + "\";\n";
      }
    }
  }
  return script + "local: *;\n};\n";
}

llvm::Expected<Output> compile_library(Toolchain& toolchain, const std::vector<std::string>& texts,
                                       const std::vector<Unit>& units, const Options& options) {
  const std::string& path = options.output;
  const Product product = path.ends_with(".o") ? Product::Object : Product::SharedLibrary;
  auto inputs = toolchain.compile(texts);
  if (!inputs) return inputs.takeError();
  if (product == Product::SharedLibrary) {
    const std::string script = toolchain.scratch().file("exports");
    if (auto error = write_file(script, exported_symbols(units, options.suffix))) return error;
    inputs->push_back("-Wl,--version-script=" + script);
    // Host code may call what only the program has.
    const auto has_host_code = [](const Unit& unit) {
      return std::ranges::count(unit.program().imports, ir::Import::Kind::HostCode,
                                &ir::Import::kind) != 0;
    };
    if (llvm::none_of(units, has_host_code)) inputs->emplace_back("-Wl,-z,defs");
  }
  auto linked = toolchain.link(*inputs, product);
  if (!linked) return linked.takeError();
  auto content = read_file(*linked);
  if (!content) return content.takeError();
  return Output{path, std::move(*content), product == Product::SharedLibrary};
}

}  // namespace

llvm::Expected<ExitStatus> run_translate(const Options& options, OriginalPrinter print_originals) {
  auto units = load_units(options, Stage::Emit);
  if (!units) return units.takeError();
  if (options.sources.empty()) {
    std::erase_if(*units, [](const Unit& unit) { return unit.reports.empty(); });
  }
  if (auto error = check_distinct_stems(*units)) return error;
  mark_function_clashes(*units, options.suffix);
  if (options.hides_warnings) drop_warnings(*units);
  if (!report_diagnostics(*units)) return ExitStatus::Failed;

  const bool builds = options.command == Command::Build;
  const std::string directory =
      builds ? llvm::sys::path::parent_path(options.output).str() : options.output;
  std::vector<Output> outputs;
  std::vector<std::string> texts;
  for (const Unit& unit : *units) {
    GeneratedFiles files = generate(unit, options, std::filesystem::current_path() / directory);
    if (options.checked) {
      auto originals = print_originals(unit);
      if (!originals) return originals.takeError();
      files.source += *originals;
      files.standalone_source += *originals;
    }
    const std::string stem = resolve_path(directory, unit.stem);
    if (!builds) outputs.push_back({stem + ".cu", std::move(files.source)});
    outputs.push_back({stem + "_cuda.h", std::move(files.host_header)});
    outputs.push_back({stem + "_cuda.cuh", std::move(files.device_header)});
    if (builds && !unit.reports.empty()) texts.push_back(std::move(files.standalone_source));
  }
  std::vector<std::string> targets;
  if (builds) {
    auto toolchain =
        Toolchain::create(options.backend.value_or(Backend::Cuda), options.architectures);
    if (!toolchain) return toolchain.takeError();
    auto library = compile_library(*toolchain, texts, *units, options);
    if (library.errorIsA<SetupError>()) return library.takeError();
    if (!library) {
      print_error(library.takeError());
      llvm::errs() << "An error in generated code is a bug in avx2cuda; please report it. "
                      "'avx2cuda translate' writes that code.\n";
      return ExitStatus::Failed;
    }
    outputs.push_back(std::move(*library));
    targets = {options.output};
    if (!options.output.ends_with(".o")) {
      auto header = read_file(toolchain->installation().include_directory + "/avx2cuda/host.h");
      if (!header) return header.takeError();
      outputs.push_back({resolve_path(directory, "avx2cuda/host.h"), std::move(*header)});
    }
  } else {
    for (const Output& output : outputs) targets.push_back(output.path);
  }
  const std::set<std::string> inputs = files_read(*units);
  if (!options.depfile.empty()) {
    const auto syntax = options.has_plain_depfile ? DepfileSyntax::Plain : DepfileSyntax::Make;
    outputs.push_back({options.depfile, print_depfile(targets, inputs, syntax)});
  }
  if (auto error = check_inputs_are_spared(outputs, inputs)) return error;
  if (auto error = write_outputs(std::move(outputs), options.keep_unchanged)) return error;
  return ExitStatus::Done;
}

}  // namespace avx2cuda::driver
