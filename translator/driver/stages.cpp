#include "driver/stages.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/xxhash.h>

#include "choose/plan.h"
#include "configure/configure.h"
#include "driver/progress.h"
#include "driver/tuning.h"
#include "fuse/fuse.h"
#include "inspect/check.h"
#include "inspect/print.h"
#include "reuse/reuse.h"
#include "wrap/call.h"

namespace avx2cuda::driver {
namespace {

// Runs a stage that takes one call at a time.
template <class Input, class Run>
auto for_each_call(const std::vector<Input>& inputs, const Run& run) {
  std::vector<decltype(run(inputs[0]))> outputs;
  outputs.reserve(inputs.size());
  for (const Input& input : inputs) outputs.push_back(run(input));
  return outputs;
}

storage::Module place_values(ir::Program& program, const std::vector<report::Report>& reports,
                             floats::Math math) {
  std::vector<const ir::Entry*> entries;
  std::vector<outline::Port> ports;
  for (const report::Report& report : reports) {
    if (report.status != report::Status::Unsupported) entries.push_back(report.entry);
    llvm::append_range(ports, report.ports);
  }
  return storage::place_values(program, entries, std::move(ports), math);
}

void mark_as_checked(ir::Program& program, const Options& options) {
  for (ir::Entry& entry : program.entries) {
    if (entry.function == nullptr || !entry.filler_symbol.empty() ||
        entry.signature.passes_vectors())
      continue;
    const std::string key = program.source_path + entry.signature.original_symbol + options.suffix;
    entry.checked_original = "avx2cuda_original_" + llvm::utohexstr(llvm::xxh3_64bits(key), true);
    const auto call = llvm::find_if(entry.libm_calls, std::mem_fn(&ir::LibmCall::ulps));
    const std::string cause = options.math != floats::Math::Strict ? "--math"
                              : options.reassociate                ? "--reassociate"
                              : call != entry.libm_calls.end()     ? "'" + call->name + "'"
                                                                   : "";
    if (cause.empty()) continue;
    entry.is_exact = false;
    entry.diagnostics.push_back({.id = "not-compared",
                                 .severity = ir::Severity::Warning,
                                 .location = entry.location,
                                 .message = cause + " may change the bits of '" +
                                            entry.source_name +
                                            "', so --checked only looks for stale mirrors",
                                 .remedy = "use 'avx2cuda verify', which allows for that"});
  }
}

}  // namespace

frontend::Request request_for(const Source& source, const Options& options) {
  return {.source_path = source.path,
          .compiler_flags = source.given_flags,
          .compiler = source.compiler,
          .has_all_flags = !source.entry.empty(),
          .working_directory = source.working_directory,
          .function_patterns = options.functions,
          .lists_helpers = options.command == Command::Scan && !options.dump,
          .extents = options.extents,
          .batch_strides = options.batch_strides,
          .parallel_loops = options.parallel_loops,
          .stands_alone = options.command == Command::Verify || options.command == Command::Tune};
}

llvm::Expected<Unit> run_stages(const Source& source, const Options& options, Stage last,
                                frontend::Workspace& workspace, std::size_t file) {
  const auto after = [&](Stage stage, auto&& state) -> decltype(auto) {
    if (options.dump == stage) llvm::outs() << inspect::print(state);
    const std::string fault = AVX2CUDA_CHECKS_STAGES ? inspect::check(state) : "";
    if (!fault.empty())
      llvm::report_fatal_error("after stage " + llvm::Twine(static_cast<int>(stage) + 1) + ", " +
                               fault);
    return std::forward<decltype(state)>(state);
  };
  Tuning tuning;
  const bool reads_tuning = !options.tuning_path.empty() && options.command != Command::Tune;
  if (reads_tuning) {
    if (auto error = read_tuning(options.tuning_path).moveInto(tuning)) return error;
  }
  const auto choices = [&](const outline::Port& port) -> const reuse::Options& {
    return tuning.functions.try_emplace(tuning_key(port), reuse::Options{options.lanes})
        .first->second;
  };
  Unit unit{.source = source,
            .stem = llvm::sys::path::stem(source.path).str() + options.stem_suffix};
  if (auto error = frontend::lower_source(request_for(source, options), workspace, file)
                       .moveInto(unit.lowered))
    return error;
  ir::Program& program = after(Stage::Lower, *unit.lowered.program);
  if (llvm::SmallString<256> path(options.tuning_path);
      reads_tuning && !llvm::sys::fs::make_absolute(path))
    program.files_read.emplace_back(path);

  if (options.checked && !request_for(source, options).stands_alone)
    mark_as_checked(program, options);

  const auto calls = after(Stage::Wrap, wrap::wrap_entries(program));
  Progress progress(calls.size());
  const auto plans = after(Stage::Choose, for_each_call(calls, [&](const wrap::Call& call) {
                             progress.begin_item(source.path + ": " + call.entry->source_name);
                             return choose::plan_call(program, call, options.reassociate);
                           }));
  auto ports = after(Stage::Outline, for_each_call(plans, [&](const choose::Plan& plan) {
                       return outline::outline_plan(program, plan);
                     }));
  ports = after(Stage::Fuse, for_each_call(ports, [&](const outline::Port& port) {
                  return fuse::fuse_loops(program, port);
                }));
  // `verify` makes calls fall back on purpose.
  const bool forbids_fallback =
      options.require_parallel &&
      (options.command == Command::Translate || options.command == Command::Build);
  ports = after(Stage::Configure, for_each_call(ports, [&](const outline::Port& port) {
                  return configure::configure_port(
                      port, {choices(port).lanes, options.math,
                             forbids_fallback && port.entry->filler_symbol.empty()});
                }));
  ports = after(Stage::Reuse, for_each_call(ports, [&](const outline::Port& port) {
                  return reuse::plan_reuse(program, port, choices(port));
                }));
  unit.reports = report::report_on(program.entries, std::move(ports),
                                   {options.lanes, options.require_parallel});
  if (last >= Stage::Storage) {
    const auto module = after(Stage::Storage, place_values(program, unit.reports, options.math));
    if (last == Stage::Emit)
      unit.text = emit::print_module(module, source.path, unit.stem, options.suffix);
  }
  std::erase_if(unit.reports, [](const report::Report& report) {
    return !report.entry->filler_symbol.empty() && !report.ports.empty();
  });
  return unit;
}

}  // namespace avx2cuda::driver
