#include "driver/units.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include "driver/diagnostic_printer.h"
#include "driver/nearest.h"
#include "driver/progress.h"
#include "driver/stages.h"

namespace avx2cuda::driver {
namespace {

void merge(std::vector<bool>& total, const std::vector<bool>& more) {
  total.resize(std::max(total.size(), more.size()));
  for (std::size_t i = 0; i < more.size(); ++i) total[i] = total[i] || more[i];
}

void merge(frontend::Matches& total, const frontend::Matches& more) {
  merge(total.function_patterns, more.function_patterns);
  merge(total.extents, more.extents);
  merge(total.batch_strides, more.batch_strides);
  merge(total.parallel_loops, more.parallel_loops);
  llvm::append_range(total.defined_functions, more.defined_functions);
}

template <class Option, class Describe>
void add_unmatched(llvm::Error& errors, const std::vector<Option>& options,
                   const std::vector<bool>& matched, Describe describe) {
  for (std::size_t i = 0; i < options.size(); ++i) {
    if (i < matched.size() && matched[i]) continue;
    errors = llvm::joinErrors(std::move(errors), llvm::createStringError(describe(options[i])));
  }
}

std::vector<std::string> pointer_parameters(const std::vector<Unit>& units) {
  std::vector<std::string> names;
  for (const Unit& unit : units) {
    for (const ir::Entry& entry : unit.program().entries) {
      if (entry.function == nullptr) continue;
      for (const ir::Variable* parameter : entry.function->parameters) {
        if (parameter->type->is(ir::TypeKind::Pointer)) names.push_back(parameter->name);
      }
    }
  }
  return names;
}

llvm::Error check_matches(const Options& options, const frontend::Matches& matches,
                          const std::vector<Unit>& units) {
  llvm::Error errors = llvm::Error::success();
  add_unmatched(errors, options.functions, matches.function_patterns, [&](const std::string& name) {
    return "no function with a definition matches '" + name + "'" +
           did_you_mean(name, matches.defined_functions);
  });
  if (errors) return errors;
  const auto describe_for = [&](const std::string& flag) {
    return [&units, flag](const frontend::ParameterOption& option) {
      const std::string owner = option.function.empty()
                                    ? "no chosen function"
                                    : "no chosen function named '" + option.function + "'";
      const std::vector<std::string> names = pointer_parameters(units);
      return flag + ": " + owner + " has a pointer parameter '" + option.parameter + "'" +
             (llvm::is_contained(names, option.parameter) ? ""
                                                          : did_you_mean(option.parameter, names));
    };
  };
  add_unmatched(errors, options.extents, matches.extents, describe_for("--extent"));
  add_unmatched(errors, options.batch_strides, matches.batch_strides, describe_for("--batch"));
  add_unmatched(errors, options.parallel_loops, matches.parallel_loops,
                [](const frontend::SourceLine& loop) {
                  return "--parallel: no loop of a chosen function starts at " + loop.file + ":" +
                         std::to_string(loop.line);
                });
  return errors;
}

// All that the user would get of it.
std::string port_text(const Unit& unit) {
  std::string text = unit.text.header + unit.text.ports + unit.text.entry_points;
  for (const ir::Entry& entry : unit.program().entries) text += entry.source_name + "\n";
  return text;
}

// A file that the build compiles several times must give one port.
llvm::Expected<Unit> load_unit(const Source& source, Options options, Stage last,
                               frontend::Workspace& workspace, std::size_t file,
                               frontend::Matches& matches) {
  llvm::Expected<Unit> unit = run_stages(
      source, options, source.other_entries.empty() ? last : Stage::Emit, workspace, file);
  if (!unit) return unit;
  merge(matches, unit->lowered.matches);
  options.dump.reset();
  for (const Source& other : source.other_entries) {
    llvm::Expected<Unit> again = run_stages(other, options, Stage::Emit, workspace, file);
    if (again && port_text(*again) == port_text(*unit)) {
      merge(matches, again->lowered.matches);
      llvm::append_range(unit->program().files_read, again->program().files_read);
      continue;
    }
    return llvm::joinErrors(
        again.takeError(),
        llvm::createStringError(
            "the compilation database has several entries for '" + source.path +
            "', and these two give different ports:\n  " + source.entry + "\n  " + other.entry +
            "\nChoose one with --entry and some text that only its command has"));
  }
  return unit;
}

}  // namespace

llvm::Expected<std::vector<Unit>> load_units(const Options& options, Stage last,
                                             std::vector<UnreadFile>* unread) {
  auto sources = find_sources(options);
  if (!sources) return sources.takeError();
  std::vector<Unit> units;
  frontend::Matches matches;
  llvm::Error errors = llvm::Error::success();
  Progress progress(sources->named);
  Progress reading(sources->all.size());
  frontend::ProgramFiles files{
      .requests = {}, .named = sources->named, .on_reading = [&](const std::string& path) {
        reading.begin_item("reading " + path);
      }};
  for (const Source& source : sources->all) files.requests.push_back(request_for(source, options));
  const std::shared_ptr<frontend::Workspace> workspace = frontend::make_workspace(std::move(files));
  for (std::size_t file = 0; file < sources->named; ++file) {
    const Source& source = sources->all[file];
    progress.begin_item(source.path);
    llvm::Expected<Unit> unit = load_unit(source, options, last, *workspace, file, matches);
    if (!unit) {
      const std::string problem = llvm::toString(unit.takeError());
      if (unread != nullptr) unread->push_back({source.path, problem});
      errors = llvm::joinErrors(std::move(errors), llvm::createStringError(problem));
      continue;
    }
    for (frontend::Result& other : std::exchange(unit->lowered.others, {}))
      unit->others.push_back(
          {.source = sources->all[other.file], .stem = "", .lowered = std::move(other)});
    units.push_back(std::move(*unit));
  }
  if (errors && (unread == nullptr || units.empty())) return errors;
  if (errors) print_error(std::move(errors));
  if (auto error = check_matches(options, matches, units)) return error;
  return units;
}

std::set<std::string> files_read(const std::vector<Unit>& units) {
  std::set<std::string> paths;
  for (const Unit& unit : units) {
    std::vector<std::string> names = unit.program().files_read;
    names.push_back(unit.source.path);
    for (const std::string& name : names) {
      llvm::SmallString<256> path(resolve_path(unit.source.working_directory, name));
      if (llvm::sys::fs::make_absolute(path) || !llvm::sys::fs::exists(path)) continue;
      // Build tools drop `dir/..` without regard to links.
      if (path.str().contains("/../")) llvm::sys::fs::real_path(std::string(path), path);
      llvm::sys::path::remove_dots(path);
      paths.emplace(path);
    }
  }
  return paths;
}

bool report_diagnostics(const std::vector<Unit>& units) {
  std::size_t chosen = 0;
  std::size_t failed = 0;
  for (const Unit& unit : units) {
    DiagnosticPrinter printer(llvm::errs(), unit.source.working_directory);
    for (const report::Report& report : unit.reports) {
      bool has_error = report.status == report::Status::Unsupported;
      for (const ir::Diagnostic& diagnostic : report.diagnostics) {
        printer.print(diagnostic);
        has_error = has_error || diagnostic.severity == ir::Severity::Error;
      }
      ++chosen;
      if (has_error) ++failed;
    }
  }
  if (chosen == 0) {
    print_error(llvm::createStringError(
        "nothing to port: no externally visible function reaches an intrinsic. Name one with "
        "--function, or pass the flags that enable its code after '--'"));
  } else if (failed > 0) {
    print_error(llvm::createStringError(llvm::Twine(failed) + " of " + llvm::Twine(chosen) +
                                        (chosen == 1 ? " function" : " functions") +
                                        " cannot be ported"));
  }
  return chosen > 0 && failed == 0;
}

}  // namespace avx2cuda::driver
