// What the other files of a program need to know of one, without its syntax tree.
#pragma once

#include "frontend/parse/parser.h"
#include "frontend/parse/pointer_flow.h"

namespace avx2cuda::frontend {

struct Symbol {
  static Symbol of(const clang::NamedDecl& decl);

  std::string linked;      // As the linker knows it.
  std::string identifier;  // Its definition is likely to have this in its text.
};

// Whether the file has the one definition that the linker would take.
bool is_exported_definition(const clang::Decl& decl);
// Whether another of the program's files may define it.
bool may_lie_elsewhere(const clang::NamedDecl& decl);

struct FileIndex {
  // A function or a variable.
  struct Node {
    bool uses_intrinsic = false;
    std::vector<std::size_t> mentions{};
    std::optional<Symbol> elsewhere{};  // If this file only declares it.
  };

  static FileIndex of(const ParsedSource& source);

  std::vector<Node> nodes;
  std::map<std::string, std::size_t> exported;
  PointerFlow pointers;
};

}  // namespace avx2cuda::frontend
