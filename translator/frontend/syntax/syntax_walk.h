// Walks over Clang's syntax tree. They loop rather than recurse, as unrelated code has no limits.
#pragma once

#include "frontend/syntax/queries.h"

namespace avx2cuda::frontend {

// Each declaration in the file, with the instances of templates and without their patterns.
void for_each_declaration(const clang::ASTContext& context,
                          const std::function<void(const clang::Decl&)>& visit);
// Each definition of a class that has virtual functions, and no virtual base.
void for_each_class(const clang::ASTContext& context,
                    const std::function<void(const clang::CXXRecordDecl&)>& visit);

// Each node below `root`, parents first, with default arguments and default member initialisers.
void for_each_node(const clang::Stmt* root, const std::function<void(const clang::Stmt&)>& visit);
// Likewise for a function's body and member initialisers.
void for_each_node(const clang::FunctionDecl& function,
                   const std::function<void(const clang::Stmt&)>& visit);

// The function that a node names or constructs with, if any.
const clang::FunctionDecl* callee_of(const clang::Stmt& node);

// Whether a function only ever reads the variable.
bool is_only_read(const clang::VarDecl& variable, const clang::FunctionDecl& function);

// Each of those nodes that is of one kind.
template <class Kind, class Root>
void for_each_of(const Root& root, const std::function<void(const Kind&)>& visit) {
  for_each_node(root, [&](const clang::Stmt& node) {
    if (const auto* match = dyn_cast<Kind>(&node)) visit(*match);
  });
}

template <class Kind = clang::Stmt, class Root, class Test>
int count_where(const Root& root, const Test& matches) {
  int count = 0;
  for_each_of<Kind>(root, [&](const Kind& node) { count += static_cast<int>(matches(node)); });
  return count;
}

template <class Kind, class Root>
bool has_node(const Root& root) {
  return count_where<Kind>(root, [](const Kind&) { return true; }) != 0;
}

}  // namespace avx2cuda::frontend
