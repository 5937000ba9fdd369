#include "frontend/frontend.h"

#include <filesystem>

#include "frontend/entries/entry_maker.h"
#include "frontend/entries/selection.h"
#include "frontend/parse/clang_run.h"

namespace avx2cuda::frontend {
namespace {

void describe(const Unit& unit, Result& result) {
  result.file = unit.file;
  result.program->source_path = unit.request.source_path;
  result.program->is_c = !unit.context.getLangOpts().CPlusPlus;
  result.program->folds_libm_calls = unit.folds_libm_calls;
  result.effective_flags = unit.source.reading.flags;
  result.reading = std::make_shared<Reading>(unit.source.reading);
  result.used_symbols = unit.used_symbols;
}

llvm::Error lower_parsed(ParsedSource& source, const Request& request, Workspace& workspace,
                         Result& result) {
  ir::Program& program = *result.program;
  Matches& matches = result.matches;
  matches.extents.resize(request.extents.size());
  matches.batch_strides.resize(request.batch_strides.size());
  matches.parallel_loops.resize(request.parallel_loops.size());
  if (workspace.size() > 1) workspace.note(result.file, source);

  auto chosen = choose_functions(source, request, workspace, matches);
  if (!chosen) return chosen.takeError();
  Linker linker(workspace, result.file, request, source, program);
  describe(linker.first(), result);
  if (auto error = add_entries(linker, *chosen, matches)) return error;
  for (const std::unique_ptr<Unit>& unit : linker.units) {
    for (const auto [k, is_matched] : llvm::enumerate(unit->matched_loops))
      matches.parallel_loops[k] = matches.parallel_loops[k] || is_matched;
    for (const std::string& path : unit->source.files_read())
      program.files_read.push_back(unit->as_seen_from_first(path));
    if (unit.get() == &linker.first()) continue;
    result.others.emplace_back().program = std::make_unique<ir::Program>();
    describe(*unit, result.others.back());
  }
  describe(linker.first(), result);
  return llvm::Error::success();
}

}  // namespace

std::shared_ptr<Workspace> make_workspace(ProgramFiles files) {
  return std::make_shared<Workspace>(std::move(files));
}

llvm::Expected<Result> lower_source(const Request& request, Workspace& workspace,
                                    std::size_t file) {
  Result result;
  result.file = file;
  result.program = std::make_unique<ir::Program>();
  const auto lower = [&](ParsedSource& source) {
    return lower_parsed(source, request, workspace, result);
  };
  if (auto error = run_on_large_stack([&] { return parse(request, lower); })) return error;
  return result;
}

llvm::Expected<Result> lower_source(const Request& request) {
  Workspace workspace({.requests = {request}, .named = 1});
  return lower_source(request, workspace, 0);
}

}  // namespace avx2cuda::frontend
