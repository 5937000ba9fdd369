// What the nodes of the tree do besides giving a value. Whatever asks "does this write?" asks here.
#pragma once

#include <vector>

#include "ir/tree.h"

namespace avx2cuda::ir {

// Of one node, apart from its operands.
struct Effect {
  const Expr* stored = nullptr;    // The place that it assigns.
  std::vector<unsigned> reads{};   // The operands through which it reads bytes,
  std::vector<unsigned> writes{};  // and writes them.
  bool runs_statements = false;    // Those of a callee, or its own.
  bool fails = false;
  bool sets_modes = false;
  bool needs_host = false;  // It may then touch any memory.
  bool is_hint = false;  // A prefetch or a fence, which is kept although no result depends on it.

  // Whether it must happen even if the node's value is not used.
  [[nodiscard]] bool matters() const {
    return stored != nullptr || !writes.empty() || runs_statements || fails || sets_modes ||
           needs_host || is_hint;
  }
};

Effect effect_of(const Expr& node);

inline bool is_store(const Expr& node) {
  return node.kind == ExprKind::Assign || node.kind == ExprKind::Update;
}
// The place that the node assigns, or the pointer that it writes through; else null.
const Expr* written_operand(const Expr& node);
// Whether the node, or a function that it calls, writes through a pointer.
bool writes_through_pointer(const Expr& node);

// Whether an expression must be evaluated even if its value is not used.
bool has_effect(const Expr* expr);
// Whether a body writes anything but its function's own variables.
bool writes_memory(const Stmt& body);

// Whether the node itself allocates or frees memory.
bool is_heap_call(const Expr& node);

// The Local, Global, Deref or Index that holds a place. A local array's element lies in the array.
const Expr* root_of(const Expr* place);

}  // namespace avx2cuda::ir
