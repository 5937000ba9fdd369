#include "frontend/parse/file_index.h"

#include "frontend/syntax/names.h"
#include "frontend/syntax/syntax_walk.h"

namespace avx2cuda::frontend {

Symbol Symbol::of(const clang::NamedDecl& decl) {
  const auto* owner = dyn_cast<clang::CXXRecordDecl>(decl.getDeclContext());
  return {symbol_of(decl), plain_name(decl.getIdentifier() != nullptr ? &decl : owner).str()};
}

bool is_exported_definition(const clang::Decl& decl) {
  const auto is_strong = [](clang::GVALinkage linkage) {
    return linkage == clang::GVA_StrongExternal || linkage == clang::GVA_StrongODR;
  };
  clang::ASTContext& context = decl.getASTContext();
  if (const auto* function = dyn_cast<clang::FunctionDecl>(&decl)) {
    return function->doesThisDeclarationHaveABody() && !function->isWeak() &&
           is_strong(context.GetGVALinkageForFunction(function));
  }
  const auto* variable = dyn_cast<clang::VarDecl>(&decl);
  return variable != nullptr && variable->isFileVarDecl() && !variable->isWeak() &&
         variable->isThisDeclarationADefinition() != clang::VarDecl::DeclarationOnly &&
         is_strong(context.GetGVALinkageForVariable(variable));
}

bool may_lie_elsewhere(const clang::NamedDecl& decl) {
  const auto* function = dyn_cast<clang::FunctionDecl>(&decl);
  if (function != nullptr && (function->getBuiltinID() != 0 || function->isDefaulted() ||
                              (function->hasBody() && !function->getDefinition()->isWeak())))
    return false;
  // A project may include its own headers by -isystem.
  const llvm::StringRef file = decl.getASTContext().getSourceManager().getFilename(
      decl.getASTContext().getSourceManager().getFileLoc(decl.getCanonicalDecl()->getLocation()));
  return !decl.isTemplated() && !decl.isImplicit() && decl.isExternallyVisible() &&
         !(is_in_system_header(*decl.getCanonicalDecl()) &&
           (file.starts_with("/usr/") || file.contains("/c++/")));
}

FileIndex FileIndex::of(const ParsedSource& source) {
  const clang::ASTContext& context = source.sema.getASTContext();
  FileIndex index{.nodes = {}, .exported = {}, .pointers = PointerFlow::of(context)};
  for_each_class(context, [&](const clang::CXXRecordDecl& record) {
    const PointerFlow::Function table{virtual_table_of(record), record.isExternallyVisible()};
    index.pointers.heirs.emplace(table.symbol, table);
    record.forallBases([&](const clang::CXXRecordDecl* base) {
      if (base->isDynamicClass()) index.pointers.heirs.emplace(virtual_table_of(*base), table);
      return true;
    });
  });
  std::vector<const clang::NamedDecl*> decls;
  llvm::DenseMap<const clang::Decl*, std::size_t> numbers;
  const auto number_of = [&](const clang::NamedDecl& decl) {
    const auto [place, is_new] = numbers.try_emplace(decl.getCanonicalDecl(), decls.size());
    if (is_new) decls.push_back(&decl);
    return place->second;
  };
  for_each_declaration(context, [&](const clang::Decl& decl) {
    if (!is_exported_definition(decl)) return;
    const auto& named = llvm::cast<clang::NamedDecl>(decl);
    index.exported[symbol_of(named)] = number_of(named);
  });
  while (index.nodes.size() < decls.size()) {
    const clang::NamedDecl& decl = *decls[index.nodes.size()];
    Node node;
    const auto visit = [&](const clang::Stmt& inner) {
      const auto* variable = named_by<clang::VarDecl>(&inner);
      if (const clang::FunctionDecl* callee = callee_of(inner)) {
        node.uses_intrinsic |= !source.headers.intrinsic_name(*callee).empty();
        node.mentions.push_back(number_of(*callee));
      } else if (variable != nullptr && variable->hasGlobalStorage()) {
        node.mentions.push_back(number_of(*variable));
      }
    };
    if (const auto* function = dyn_cast<clang::FunctionDecl>(&decl)) {
      if (function->getDefinition() != nullptr) for_each_node(*function->getDefinition(), visit);
      if (may_lie_elsewhere(decl)) node.elsewhere = Symbol::of(decl);
    } else {
      for_each_node(llvm::cast<clang::VarDecl>(decl).getAnyInitializer(), visit);
    }
    index.nodes.push_back(std::move(node));
  }
  return index;
}

}  // namespace avx2cuda::frontend
