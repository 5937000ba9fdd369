// What the functions of one source file share while they are lowered.
#pragma once

#include "frontend/host/compiler.h"
#include "frontend/lower/escape.h"
#include "frontend/lower/static_usage.h"
#include "frontend/lower/types.h"
#include "frontend/parse/parser.h"

namespace avx2cuda::frontend {

class Linker;

// With the place of each use.
using ImportUses = std::vector<std::pair<const ir::Import*, ir::Location>>;

// What function pointers are known to point to. Null is the null pointer.
using Targets = std::map<const clang::VarDecl*, const clang::FunctionDecl*>;

struct LoweredFunction {
  struct Call {
    const LoweredFunction* callee;
    ir::Location location;
  };

  const clang::FunctionDecl* source = nullptr;
  ir::Function* function = nullptr;  // It has no body while it is being lowered.
  std::map<const clang::VarDecl*, const ir::Variable*> parameters{};
  bool copies_objects = false;

  // Of the function itself.
  std::vector<ir::Diagnostic> diagnostics{};
  std::vector<ir::Diagnostic> warnings{};
  std::vector<Call> calls{};
  ImportUses imports{};
  std::map<std::string, unsigned> intrinsics{};

  // With all that it calls.
  std::uint64_t inlined_nodes = 0;
  unsigned call_depth = 1;
  bool knows_threads = false;  // It takes a lock, or asks which thread it is.
};

class Unit {
 public:
  Unit(Linker& whole, std::size_t number, const Request& asked, ParsedSource& parsed);

  // Lowers a definition once for each set of targets, whose parameters the result lacks. An object
  // that has a destructor is passed by its address, unless the function `copies_objects`.
  const LoweredFunction& lower(const clang::FunctionDecl& definition, const Targets& targets = {},
                               bool copies_objects = false);
  // Of a function or a variable outside functions. Null if the file has none.
  const clang::NamedDecl* definition_of(const std::string& symbol);
  // By the symbol of its virtual table. Null likewise.
  const clang::CXXRecordDecl* class_of(const std::string& table);

  ir::Location locate(clang::SourceLocation location);
  // A path that is relative to its own working directory.
  [[nodiscard]] std::string as_seen_from_first(llvm::StringRef path) const;
  // Whether `--parallel` names the loop that starts here.
  bool is_vouched_for(clang::SourceLocation loop);
  // Whether a variable with static storage keeps its first value.
  bool never_changes(const clang::VarDecl& variable);

  const StaticUses& static_uses();

  Linker& linker;
  const std::size_t file;
  const Request& request;
  ParsedSource& source;
  clang::ASTContext& context;
  ir::Program& program;
  Types types;
  EscapeAnalysis escapes;
  HostCompiler host_compiler{source};
  std::map<const clang::CXXRecordDecl*, bool> host_types;
  std::map<const void*, const ir::Constant*> constants;  // By declaration or string literal.
  std::vector<bool> matched_loops;
  std::set<std::string> used_symbols;  // By other files.
  const bool folds_libm_calls;

 private:
  std::map<std::string, const clang::NamedDecl*> definitions_;
  std::map<std::string, const clang::CXXRecordDecl*> classes_;
  std::map<std::tuple<const clang::FunctionDecl*, Targets, bool>, LoweredFunction> functions_;
  std::map<clang::FileID, std::string_view> file_names_;
  std::optional<StaticUses> static_uses_;
};

// With all that it calls, each once.
std::vector<const LoweredFunction*> functions_reached(const LoweredFunction& root);
ImportUses imports_reached(const LoweredFunction& root);

bool has_mutable_fields(clang::QualType type);
// Whether the standard library declares it.
bool is_standard(const clang::Decl& decl);

}  // namespace avx2cuda::frontend
