#include "frontend/entries/entry_maker.h"

#include "floats/modes.h"
#include "frontend/entries/blockers.h"
#include "frontend/entries/host_work.h"
#include "frontend/entries/parameter_options.h"
#include "frontend/entries/shared_types.h"
#include "frontend/entries/signature.h"
#include "frontend/entries/statics.h"
#include "frontend/parse/openmp_teams.h"
#include "frontend/syntax/refusal.h"
#include "ir/large_variables.h"

namespace avx2cuda::frontend {
namespace {

class EntryMaker {
 public:
  explicit EntryMaker(Linker& linker)
      : unit_(linker.first()),
        program_(linker.program),
        judge_(linker),
        passer_(program_),
        text_passer_(program_, [&](const ir::Constant& text) -> const ir::Import& {
          return linker.import_of_text(text);
        }) {}

  llvm::Error add(const clang::FunctionDecl& function, const std::string* changed_type,
                  Matches& matches) {
    ir::Entry& entry = program_.entries.emplace_back();
    entry.source_name = qualified_name(function);
    entry.location = unit_.locate(function.getLocation());
    if (function.isTemplated()) {
      entry.diagnostics.push_back(refusal::kTemplateArguments.at(
          entry.location, "the template '" + entry.source_name + "' needs arguments that fit it"));
      return llvm::Error::success();
    }
    const LoweredFunction& lowered = lower_entry(function);
    gather_findings(lowered, entry);
    if (changed_type != nullptr) {
      entry.diagnostics.push_back(refusal::kAssumedInstructions.at(
          entry.location, *changed_type + " depends on the instruction set, and no flag says "
                                          "which one the caller is built for"));
    }
    for (const auto& [location, message] : find_team_problems(unit_.source, function))
      entry.diagnostics.push_back(refusal::kOpenMpTeam.at(unit_.locate(location), message));
    judge_statics(lowered, entry);
    entry.has_addresses = !imports_reached(lowered).empty();
    entry.signature = describe_signature(function);
    if (entry.diagnostics.empty()) note_host_work(lowered, entry);
    if (entry.diagnostics.empty()) check_boundary(unit_, *lowered.function, entry);
    if (auto error = apply_parameter_options(unit_, lowered, unit_.request, matches, entry))
      return error;
    if (entry.is_batched && lowered.function->may_throw) {
      entry.diagnostics.push_back(
          refusal::kException.at(entry.location, "a function that may throw has no batch"));
    }
    if (entry.diagnostics.empty()) adopt(*lowered.function, entry);
    if (entry.function != nullptr) gather_warnings(lowered, entry);
    return llvm::Error::success();
  }

  // Each gives true, which a call that has failed does not.
  void add_fillers() {
    for (const auto& [filler, symbol] : fillers_) {
      const ir::Function& fills = *filler->function;
      ir::Builder make(program_);
      make.here = fills.location;
      const ir::Type* flag = make.types().boolean();
      ir::Entry& entry = program_.entries.emplace_back();
      entry.source_name = fills.source_name;
      entry.location = fills.location;
      entry.filler_symbol = symbol;
      adopt(*program_.make(ir::Function{
                .name = program_.names.global("first_" + fills.name),
                .source_name = fills.source_name,
                .location = fills.location,
                .result = flag,
                .body = make.block({make.discard(make.call(fills, {})),
                                    make.statement(ir::StmtKind::Return, make.integer(flag, 1))}),
                .writes_memory = true}),
            entry);
    }
  }

 private:
  // A copy of an object that is passed by value can go to the kernels with the other arguments.
  const LoweredFunction& lower_entry(const clang::FunctionDecl& function) {
    const LoweredFunction& lowered = unit_.lower(function);
    const bool takes_objects = llvm::any_of(lowered.parameters, [](const auto& each) {
      return each.first->getType()->isRecordType() && each.second->is_reference;
    });
    const bool is_whole = llvm::all_of(functions_reached(lowered), [](const LoweredFunction* each) {
      return each->diagnostics.empty();
    });
    return takes_objects && is_whole && !may_move_ownership(*lowered.function)
               ? unit_.lower(function, {}, true)
               : lowered;
  }

  static void note_host_work(const LoweredFunction& lowered, ir::Entry& entry) {
    ir::Signature& signature = entry.signature;
    for (auto [value, parameter] : llvm::zip(signature.parameters, lowered.function->parameters)) {
      if (parameter->is_reference) value.passing = {};
    }
    if (!lowered.function->needs_host) return;
    describe_host_work(*lowered.function, entry);
    if (signature.passes_vectors()) {
      entry.diagnostics.push_back(refusal::kHostCode.at(
          entry.location,
          "'" + entry.source_name +
              "' takes or returns vector registers, and so is for device code only, but " +
              entry.host_work));
    }
  }

  void judge_statics(const LoweredFunction& lowered, ir::Entry& entry) {
    for (const auto& [import, use] : imports_reached(lowered)) {
      if (import->kind != ir::Import::Kind::Static) continue;
      const auto [refusal, filler] = judge_.judge(*import, use, *lowered.source);
      if (refusal) entry.diagnostics.push_back(*refusal);
      if (filler == nullptr || unit_.request.stands_alone) continue;
      const ImportUses own = imports_reached(*filler);
      const auto first = llvm::find_if(
          own, [](const auto& each) { return each.first->kind == ir::Import::Kind::Static; });
      const std::string symbol = first->first->storage + "_fill";
      fillers_.insert({filler, symbol});
      if (!llvm::is_contained(entry.fillers, symbol)) entry.fillers.push_back(symbol);
    }
  }

  void adopt(const ir::Function& function, ir::Entry& entry) {
    if (const auto shortage = ir::check_storage(function))
      return entry.diagnostics.push_back(*shortage);
    // Host code cannot read the constants, which are on the device.
    const bool shares_text =
        unit_.escapes.reaches_host(function, nullptr) && !unit_.request.stands_alone;
    const ir::ImportPasser::Passed passed =
        with_own_flag(program_, (shares_text ? text_passer_ : passer_).pass_to(function));
    if (shares_text && unit_.escapes.reaches_host(*passed.function, nullptr)) {
      return entry.diagnostics.push_back(refusal::kKeptAddress.at(
          entry.location,
          "host code may get a pointer to a constant, which in a port is on the GPU"));
    }
    entry.function = passed.function;
    entry.imports = passed.imports;
    ir::Builder make(program_);
    make.here = entry.location;
    const auto parameters = std::span(entry.function->parameters).last(entry.imports.size());
    for (const auto [import, parameter] : llvm::zip(entry.imports, parameters)) {
      if (import->has_size) {
        entry.extents.push_back(
            {parameter->name, make.load(parameter), make.integer(make.types().size_type(), 1)});
      }
    }
    if (const std::optional<ir::Location> place = floats::pass_modes(program_, entry)) {
      entry.diagnostics.push_back(refusal::kFloatEnvironment.at(
          *place, "this may depend on the exception flags that were read with MXCSR"));
      entry.function = entry.with_modes = nullptr;
    }
  }

  Unit& unit_;
  ir::Program& program_;
  StaticJudge judge_;
  ir::ImportPasser passer_;
  ir::ImportPasser text_passer_;
  llvm::MapVector<const LoweredFunction*, std::string> fillers_;
};

}  // namespace

llvm::Error add_entries(Linker& linker, const std::vector<const clang::FunctionDecl*>& chosen,
                        Matches& matches) {
  const auto changed_types = find_changed_types(linker.first().source, chosen);
  EntryMaker maker(linker);
  for (const clang::FunctionDecl* function : chosen) {
    const auto changed = changed_types.find(function);
    if (auto error = maker.add(
            *function, changed != changed_types.end() ? &changed->second : nullptr, matches))
      return error;
  }
  maker.add_fillers();
  return llvm::Error::success();
}

}  // namespace avx2cuda::frontend
