#include "frontend/lower/unit.h"

#include <filesystem>

#include "frontend/lower/linker.h"
#include "frontend/lower/lowering.h"
#include "frontend/syntax/syntax_walk.h"

namespace avx2cuda::frontend {
namespace {

// `wanted` is the file's path, or the last parts of it.
bool names_file(llvm::StringRef wanted, clang::FileEntryRef file, clang::FileManager& files) {
  for (const llvm::StringRef path : {file.getName(), files.getCanonicalName(file)}) {
    if (path == wanted || path.ends_with(("/" + wanted).str())) return true;
  }
  llvm::sys::fs::UniqueID identity;
  return !llvm::sys::fs::getUniqueID(wanted, identity) && identity == file.getUniqueID();
}

// Where nothing is known of the build, it is taken to be an optimised one.
bool is_optimised_with_builtins(const clang::LangOptions& language, const Request& request) {
  const auto is_given = [&](llvm::StringRef flag) {
    return llvm::is_contained(request.compiler_flags, flag);
  };
  if (is_given("-fno-builtin") || is_given("-ffreestanding")) return false;
  return language.Optimize || (!request.has_all_flags && !is_given("-O0"));
}

}  // namespace

Unit::Unit(Linker& whole, std::size_t number, const Request& asked, ParsedSource& parsed)
    : linker(whole),
      file(number),
      request(asked),
      source(parsed),
      context(parsed.sema.getASTContext()),
      program(whole.program),
      types(context, program, whole.records),
      matched_loops(asked.parallel_loops.size()),
      folds_libm_calls(is_optimised_with_builtins(context.getLangOpts(), asked)) {}

const clang::NamedDecl* Unit::definition_of(const std::string& symbol) {
  if (definitions_.empty()) {
    for_each_declaration(context, [&](const clang::Decl& decl) {
      const auto* function = dyn_cast<clang::FunctionDecl>(&decl);
      if (is_exported_definition(decl) ||
          (function != nullptr && function->doesThisDeclarationHaveABody() && !function->isWeak() &&
           !is_in_system_header(decl))) {
        const auto& named = llvm::cast<clang::NamedDecl>(decl);
        definitions_[symbol_of(named)] = &named;
      }
    });
  }
  const auto found = definitions_.find(symbol);
  return found != definitions_.end() ? found->second : nullptr;
}

std::string Unit::as_seen_from_first(llvm::StringRef path) const {
  if (request.working_directory == linker.first().request.working_directory) return path.str();
  return std::filesystem::absolute(std::filesystem::path(request.working_directory) / path.str());
}

const StaticUses& Unit::static_uses() {
  if (!static_uses_) static_uses_ = find_static_uses(context, source.headers);
  return *static_uses_;
}

std::vector<const LoweredFunction*> functions_reached(const LoweredFunction& root) {
  llvm::SetVector<const LoweredFunction*> reached;
  reached.insert(&root);
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (const LoweredFunction::Call& call : reached[next]->calls) reached.insert(call.callee);
  }
  return {reached.begin(), reached.end()};
}

ImportUses imports_reached(const LoweredFunction& root) {
  ImportUses uses;
  std::set<const ir::Import*> seen;
  for (const LoweredFunction* function : functions_reached(root)) {
    llvm::copy_if(function->imports, std::back_inserter(uses),
                  [&](const auto& use) { return seen.insert(use.first).second; });
  }
  return uses;
}

const LoweredFunction& Unit::lower(const clang::FunctionDecl& definition, const Targets& targets,
                                   bool copies_objects) {
  const auto [position, is_new] = functions_.try_emplace({&definition, targets, copies_objects});
  LoweredFunction& lowered = position->second;
  if (!is_new) return lowered;
  lowered.source = &definition;
  lowered.copies_objects = copies_objects;
  lowered.function = program.make<ir::Function>();
  const llvm::SaveAndRestore depth(linker.functions_in_progress, linker.functions_in_progress + 1);
  const llvm::SaveAndRestore folding(program.folds_libm_calls, folds_libm_calls);
  Lowering(*this, lowered, targets).lower_function();
  const std::vector<const LoweredFunction*> mistaken = linker.recursion.finish(lowered);
  if (mistaken.empty()) return lowered;
  for (const std::unique_ptr<Unit>& unit : linker.units) {
    std::erase_if(unit->functions_,
                  [&](const auto& each) { return llvm::is_contained(mistaken, &each.second); });
  }
  return lower(definition, targets, copies_objects);
}

const clang::CXXRecordDecl* Unit::class_of(const std::string& table) {
  if (classes_.empty()) {
    for_each_class(context, [&](const clang::CXXRecordDecl& record) {
      classes_[virtual_table_of(record)] = &record;
    });
  }
  const auto found = classes_.find(table);
  return found != classes_.end() ? found->second : nullptr;
}

ir::Location Unit::locate(clang::SourceLocation location) {
  if (location.isInvalid()) return {};
  const clang::SourceManager& sources = context.getSourceManager();
  location = sources.getFileLoc(location);
  const auto [id, offset] = sources.getDecomposedLoc(location);
  std::string_view& name = file_names_[id];
  if (name.empty()) name = program.intern(as_seen_from_first(sources.getBufferName(location)));
  return {name, sources.getLineNumber(id, offset), sources.getColumnNumber(id, offset)};
}

bool Unit::is_vouched_for(clang::SourceLocation loop) {
  const clang::SourceManager& sources = context.getSourceManager();
  const auto entry = sources.getFileEntryRefForID(sources.getFileID(sources.getFileLoc(loop)));
  bool is_named = false;
  for (std::size_t i = 0; entry && i < request.parallel_loops.size(); ++i) {
    if (request.parallel_loops[i].line == locate(loop).line &&
        names_file(request.parallel_loops[i].file, *entry, sources.getFileManager())) {
      matched_loops[i] = is_named = true;
    }
  }
  return is_named;
}

bool Unit::never_changes(const clang::VarDecl& variable) {
  const clang::QualType type = context.getBaseElementType(variable.getType().getNonReferenceType());
  if (type.isVolatileQualified() || has_mutable_fields(type)) return false;
  if (type.isConstQualified()) return true;
  if (variable.getType()->isReferenceType()) return false;
  if (variable.isExternallyVisible() && !variable.isStaticLocal()) return false;
  if (!source.reading.unread_bodies.empty()) return false;
  return static_uses().writers_of(variable).empty();
}

bool has_mutable_fields(clang::QualType type) {
  const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
  return record != nullptr && record->hasDefinition() && record->hasMutableFields();
}

bool is_standard(const clang::Decl& decl) {
  const clang::NamespaceDecl* outermost = nullptr;
  for (const auto* context = decl.getDeclContext(); context; context = context->getParent()) {
    if (const auto* space = dyn_cast<clang::NamespaceDecl>(context)) outermost = space;
  }
  if (!is_in_system_header(decl)) return false;
  if (outermost != nullptr) return llvm::is_contained({"std", "__gnu_cxx"}, outermost->getName());
  // <tgmath.h> and <byteswap.h> have such helpers.
  return plain_name(dyn_cast<clang::NamedDecl>(&decl)).starts_with("__");
}

}  // namespace avx2cuda::frontend
