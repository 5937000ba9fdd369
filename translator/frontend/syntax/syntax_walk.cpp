#include "frontend/syntax/syntax_walk.h"

#include <clang/AST/DeclFriend.h>

namespace avx2cuda::frontend {

void for_each_declaration(const clang::ASTContext& context,
                          const std::function<void(const clang::Decl&)>& visit) {
  std::vector<const clang::Decl*> pending;
  llvm::DenseSet<const clang::Decl*> seen;
  const auto add = [&](auto decls) {
    const auto start = static_cast<std::ptrdiff_t>(pending.size());
    for (const clang::Decl* decl : decls) pending.push_back(decl);
    std::reverse(pending.begin() + start, pending.end());
  };
  add(context.getTranslationUnitDecl()->decls());
  while (!pending.empty()) {
    const clang::Decl* decl = pending.back();
    pending.pop_back();
    if (decl == nullptr || !seen.insert(decl).second) continue;
    if (const auto* friendship = dyn_cast<clang::FriendDecl>(decl)) {
      pending.push_back(friendship->getFriendDecl());
    } else if (const auto* function = dyn_cast<clang::FunctionTemplateDecl>(decl)) {
      visit(*decl);
      add(function->specializations());
    } else if (const auto* record = dyn_cast<clang::ClassTemplateDecl>(decl)) {
      add(record->specializations());
    } else if (const auto* variable = dyn_cast<clang::VarTemplateDecl>(decl)) {
      add(variable->specializations());
    } else if (!decl->isTemplated()) {
      visit(*decl);
      if (const auto* inner = dyn_cast<clang::DeclContext>(decl)) add(inner->decls());
    }
  }
}

void for_each_class(const clang::ASTContext& context,
                    const std::function<void(const clang::CXXRecordDecl&)>& visit) {
  for_each_declaration(context, [&](const clang::Decl& decl) {
    const auto* record = dyn_cast<clang::CXXRecordDecl>(&decl);
    if (record != nullptr && record->isCompleteDefinition() && !record->isInvalidDecl() &&
        record->isDynamicClass() && record->getNumVBases() == 0)
      visit(*record);
  });
}

void for_each_node(const clang::Stmt* root, const std::function<void(const clang::Stmt&)>& visit) {
  std::vector<const clang::Stmt*> pending = {root};
  while (!pending.empty()) {
    const clang::Stmt* node = pending.back();
    pending.pop_back();
    if (node == nullptr) continue;
    visit(*node);
    if (const auto* argument = dyn_cast<clang::CXXDefaultArgExpr>(node)) {
      pending.push_back(argument->getExpr());
    } else if (const auto* member = dyn_cast<clang::CXXDefaultInitExpr>(node)) {
      pending.push_back(member->getExpr());
    } else if (const auto* list = dyn_cast<clang::InitListExpr>(node)) {
      pending.push_back(list->getArrayFiller());
    } else if (const auto* loop = dyn_cast<clang::ArrayInitLoopExpr>(node)) {
      pending.push_back(loop->getCommonExpr()->getSourceExpr());
    }
    llvm::append_range(pending, node->children());
  }
}

void for_each_node(const clang::FunctionDecl& function,
                   const std::function<void(const clang::Stmt&)>& visit) {
  if (const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(&function)) {
    for (const clang::CXXCtorInitializer* init : constructor->inits()) {
      for_each_node(init->getInit(), visit);
    }
  }
  for_each_node(function.getBody(), visit);
}

const clang::FunctionDecl* callee_of(const clang::Stmt& node) {
  const clang::Decl* decl = named_by(&node);
  if (const auto* member = dyn_cast<clang::MemberExpr>(&node)) decl = member->getMemberDecl();
  if (const auto* object = dyn_cast<clang::CXXConstructExpr>(&node))
    decl = object->getConstructor();
  return dyn_cast_or_null<clang::FunctionDecl>(decl);
}

bool is_only_read(const clang::VarDecl& variable, const clang::FunctionDecl& function) {
  if (variable.getType()->isFunctionReferenceType()) return true;
  const auto is_name = [&](const clang::Stmt& node) { return named_by(&node) == &variable; };
  const auto is_read = [&](const clang::ImplicitCastExpr& cast) {
    return cast.getCastKind() == clang::CK_LValueToRValue &&
           is_name(*cast.getSubExpr()->IgnoreParens());
  };
  return count_where(function, is_name) == count_where<clang::ImplicitCastExpr>(function, is_read);
}

}  // namespace avx2cuda::frontend
