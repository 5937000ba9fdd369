#include "frontend/lower/linker.h"

#include <llvm/Support/xxhash.h>

#include <filesystem>

#include "frontend/host/thunk.h"
#include "frontend/syntax/refusal.h"
#include "ir/packing.h"

namespace avx2cuda::frontend {
namespace {

std::filesystem::path path_of(const Unit& unit) {
  const std::filesystem::path folder = unit.request.working_directory;
  return std::filesystem::absolute(folder / unit.request.source_path).lexically_normal();
}

}  // namespace

Linker::Linker(Workspace& files, std::size_t file, const Request& request, ParsedSource& source,
               ir::Program& output)
    : workspace(files), program(output) {
  units.push_back(std::make_unique<Unit>(*this, file, request, source));
}

Unit* Linker::unit_of(std::size_t file) {
  for (const std::unique_ptr<Unit>& unit : units) {
    if (unit->file == file) return unit.get();
  }
  const auto tree = llvm::expectedToOptional(workspace.open(file));
  if (!tree) return nullptr;
  trees_.push_back(*tree);
  return units
      .emplace_back(std::make_unique<Unit>(*this, file, workspace.request(file), (*tree)->parsed()))
      .get();
}

Definition Linker::definition_in(std::size_t file, const std::string& symbol) {
  Unit* unit = unit_of(file);
  const clang::NamedDecl* decl = unit != nullptr ? unit->definition_of(symbol) : nullptr;
  if (decl == nullptr) return {};
  unit->used_symbols.insert(symbol);
  return {unit, decl};
}

Definition Linker::definition_of(const clang::NamedDecl& declared) {
  if (!may_lie_elsewhere(declared)) return {};
  const Symbol symbol = Symbol::of(declared);
  const std::vector<std::size_t> files = workspace.definers_of(symbol);
  return files.size() == 1 ? definition_in(files[0], symbol.linked) : Definition{};
}

Definition Linker::definition_of(const Workspace::Target& target) {
  const std::string& symbol = target.function.symbol;
  const std::vector<std::size_t> files = target.function.is_external
                                             ? workspace.definers_of({symbol, ""})
                                             : std::vector<std::size_t>{};
  if (files.size() > 1) return {};
  return definition_in(files.empty() ? target.file : files[0], symbol);
}

std::optional<std::string> Linker::find_outside(const Unit& user,
                                                const clang::NamedDecl& declared) {
  const auto folder_of = [](llvm::StringRef file) {
    return llvm::sys::path::parent_path(file).str();
  };
  const clang::SourceManager& sources = user.context.getSourceManager();
  const std::vector<std::string> folders = {
      folder_of(user.request.source_path),
      folder_of(sources.getFilename(sources.getFileLoc(declared.getLocation())))};
  return workspace.find_outside(Symbol::of(declared), user.file, folders);
}

bool Linker::is_in_no_source(const Unit& user, const clang::NamedDecl& declared) {
  if (!may_lie_elsewhere(declared)) return declared.isExternallyVisible();
  const Symbol symbol = Symbol::of(declared);
  const auto [known, is_new] = is_in_no_source_.try_emplace(symbol.linked);
  if (is_new) {
    known->second = workspace.definers_of(symbol).empty() && !find_outside(user, declared) &&
                    !workspace.unread_file();
  }
  return known->second;
}

ir::Diagnostic Linker::explain_absence(const Unit& user, const clang::NamedDecl& declared,
                                       const ir::Location& location) {
  const std::string name = "'" + qualified_name(declared) + "'";
  ir::Diagnostic diagnostic =
      refusal::kNoDefinition.at(location, name + " has no definition in these sources");
  if (!may_lie_elsewhere(declared)) return diagnostic;
  const Symbol symbol = Symbol::of(declared);
  const auto path = [&](std::size_t file) {
    return "'" + workspace.request(file).source_path + "'";
  };
  if (const std::vector<std::size_t> files = workspace.definers_of(symbol); files.size() > 1) {
    diagnostic.message = name + " is defined in both " + path(files[0]) + " and " + path(files[1]);
    diagnostic.remedy = "name only the one that the program is linked with among the sources";
  } else if (const auto outside = find_outside(user, declared)) {
    diagnostic.message = name + " is defined in '" + *outside + "', which is not among the sources";
    diagnostic.remedy = "name that file too, or pass the build's compile commands with -p";
  } else if (const auto unread = workspace.unread_file()) {
    diagnostic.message += ", of which '" + *unread + "' cannot be parsed";
  }
  return diagnostic;
}

ir::Import& Linker::add_import(ir::Import::Kind kind, const std::string& name,
                               const ir::Type* type) {
  ir::Import& import = program.imports.emplace_back();
  import.kind = kind;
  import.number = program.imports.size();
  import.stand_in = program.make(ir::Variable{.name = name, .type = type});
  return import;
}

ir::Import& Linker::import_of_code(const std::string& assembly) {
  ir::Import*& import = made_imports_[{ir::Import::Kind::HostCode, assembly}];
  if (import != nullptr) return *import;
  import = &add_import(ir::Import::Kind::HostCode, "host_code", first().types.size_type());
  import->symbol = kThunkName.str() + "_" + std::to_string(import->number);
  for (const llvm::StringRef line : llvm::split(assembly, '\n')) {
    const bool is_text = line.ltrim().starts_with(".asci");
    import->assembly +=
        (is_text ? line.str() : llvm::join(llvm::split(line, kThunkName), import->symbol)) + "\n";
  }
  return *import;
}

ir::Import& Linker::import_of_text(const ir::Constant& text) {
  std::string bytes;
  ir::pack(*text.value, 0, bytes);
  const std::string key = bytes + ":" + std::to_string(text.variable.type->size);
  ir::Import*& import = made_imports_[{ir::Import::Kind::Static, key}];
  if (import != nullptr) return *import;
  import = &add_import(ir::Import::Kind::Static, "text",
                       first().types.pointer_to(text.variable.type, true));
  import->storage = "avx2cuda_text_" + llvm::utohexstr(llvm::xxh3_64bits(key), true);
  import->alignment = std::max<std::uint64_t>(text.variable.alignment, 1);
  import->first_bytes = bytes;
  import->has_size = true;
  return *import;
}

Node Linker::thrown_flag(Builder& make) {
  ir::Import*& import = made_imports_[{ir::Import::Kind::Thrown, ""}];
  if (import == nullptr)
    import = &add_import(ir::Import::Kind::Thrown, "thrown",
                         make.types().pointer_to(make.types().boolean(), false));
  return make.deref(make.load(import->stand_in));
}

ir::Import& Linker::import_of(Unit& unit, const clang::ValueDecl& decl) {
  const auto* variable = dyn_cast<clang::VarDecl>(&decl);
  const bool is_static_local = variable != nullptr && variable->isStaticLocal();
  const bool is_external = decl.isExternallyVisible();
  const std::string symbol = symbol_of(decl);
  const ir::Location place = unit.locate(decl.getCanonicalDecl()->getLocation());
  // C gives the static locals of one function's blocks the same symbol.
  const std::string key = is_static_local ? symbol + ":" + std::to_string(place.line) + ":" +
                                                std::to_string(place.column)
                                          : symbol;
  const bool is_shared = is_external && (!is_static_local || unit.context.getLangOpts().CPlusPlus);
  Import& own = imports_[{is_shared ? nullptr : &unit, key}];
  if (own.import != nullptr) return *own.import;

  own = {&program.imports.emplace_back(), {&unit, &decl}};
  ir::Import& import = *own.import;
  import.symbol = symbol;
  import.file = unit.file;
  import.is_external = is_shared;
  import.number = program.imports.size();
  const std::filesystem::path file = path_of(unit);
  const ir::Type* type = unit.types.integer(8, false);
  if (variable == nullptr) {
    import.kind = ir::Import::Kind::Function;
    import.is_findable = is_external || !workspace.has_namesake(symbol, unit.file);
    if (!is_external) import.file_name = file.filename();
  } else {
    type = unit.types.pointer_to(unit.types.lower(variable->getType()), false);
    import.has_size = !variable->getType()->isIncompleteType();
    if (!is_shared) {
      import.kind = ir::Import::Kind::Static;
      import.storage =
          "avx2cuda_static_" + llvm::utohexstr(llvm::xxh3_64bits(file.string() + key), true);
      import.alignment = unit.context.getDeclAlign(variable).getQuantity();
    }
  }
  import.stand_in = program.make(ir::Variable{
      .name = variable != nullptr ? decl.getNameAsString() : "address_of_" + decl.getNameAsString(),
      .type = type,
      .location = place});
  return import;
}

ir::Import& Linker::import_of_table(Unit& unit, const clang::CXXRecordDecl& record) {
  const std::string symbol = virtual_table_of(record);
  const bool is_external = record.isExternallyVisible();
  const std::filesystem::path file = path_of(unit);
  const std::string key = is_external ? symbol : file.string() + symbol;
  ir::Import*& import = made_imports_[{ir::Import::Kind::Table, key}];
  if (import != nullptr) return *import;
  import = &add_import(ir::Import::Kind::Table, "table_of_" + suggested_name(record),
                       unit.types.size_type());
  import->symbol = symbol;
  import->file = unit.file;
  import->is_external = is_external;
  import->is_findable = is_external || !workspace.has_namesake(symbol, unit.file);
  if (!is_external) import->file_name = file.filename();
  import->storage = "avx2cuda_table_" + llvm::utohexstr(llvm::xxh3_64bits(key), true);
  return *import;
}

const Definition& Linker::source_of(const ir::Import& import) const {
  return llvm::find_if(imports_, [&](const auto& each) { return each.second.import == &import; })
      ->second.source;
}

}  // namespace avx2cuda::frontend
