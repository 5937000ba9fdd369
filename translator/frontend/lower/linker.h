// The files that one source's functions reach, each lowered into that source's program.
#pragma once

#include "frontend/lower/recursion.h"
#include "frontend/lower/unit.h"
#include "frontend/parse/workspace.h"
#include "frontend/syntax/nodes.h"

namespace avx2cuda::frontend {

struct Definition {
  Unit* unit = nullptr;  // Null if there is none.
  const clang::NamedDecl* decl = nullptr;
};

// What the port gets from the program at each call.
struct Import {
  ir::Import* import = nullptr;
  Definition source{};  // Any declaration, unless it is a `static` variable.
};

class Linker {
 public:
  Linker(Workspace& files, std::size_t file, const Request& request, ParsedSource& source,
         ir::Program& output);

  [[nodiscard]] Unit& first() const { return *units.front(); }
  Unit* unit_of(std::size_t file);  // Null if it cannot be parsed.
  // In another file.
  Definition definition_of(const clang::NamedDecl& declared);
  Definition definition_of(const Workspace::Target& target);
  // Why there is none, and what the user can do.
  ir::Diagnostic explain_absence(const Unit& user, const clang::NamedDecl& declared,
                                 const ir::Location& location);

  // Whether only a library can define it, since no source nearby does.
  bool is_in_no_source(const Unit& user, const clang::NamedDecl& declared);

  ir::Import& import_of_code(const std::string& assembly);
  ir::Import& import_of_text(const ir::Constant& text);
  Node thrown_flag(Builder& make);  // Its place.
  // Of the address of a function or a variable.
  ir::Import& import_of(Unit& unit, const clang::ValueDecl& decl);
  ir::Import& import_of_table(Unit& unit, const clang::CXXRecordDecl& record);  // The virtual one.
  [[nodiscard]] const Definition& source_of(const ir::Import& import) const;

  Workspace& workspace;
  ir::Program& program;
  SharedRecords records;
  Recursion recursion{program};
  unsigned functions_in_progress = 0;

 private:
  ir::Import& add_import(ir::Import::Kind kind, const std::string& name, const ir::Type* type);
  std::optional<std::string> find_outside(const Unit& user, const clang::NamedDecl& declared);
  Definition definition_in(std::size_t file, const std::string& symbol);

  std::vector<std::shared_ptr<OpenSource>> trees_;
  std::map<std::pair<const Unit*, std::string>, Import> imports_;
  std::map<std::pair<ir::Import::Kind, std::string>, ir::Import*>
      made_imports_;                             // By their content.
  std::map<std::string, bool> is_in_no_source_;  // By symbol.

 public:
  std::vector<std::unique_ptr<Unit>> units;
};

}  // namespace avx2cuda::frontend
