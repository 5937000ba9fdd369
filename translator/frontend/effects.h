// What lowered code reads and writes, as far as the order of evaluation depends on it.
#pragma once

#include <set>

#include "ir/tree.h"

namespace avx2cuda::frontend {

// Whether an expression must be evaluated even if its value is not used.
bool has_effect(const ir::Expr* expr);

bool is_jump(const ir::Stmt& stmt);
bool is_store(const ir::Expr& node);
// The place that a store writes, or the pointer that an intrinsic or a built-in writes through.
const ir::Expr* written_operand(const ir::Expr& node);
// Whether the node itself writes. `writers` are the functions that write memory.
bool is_writing(const ir::Expr& node, const std::set<const ir::Function*>& writers);

// The Local, Global, Deref or Index that holds a place. A local array's element lies in the array.
const ir::Expr* root_of(const ir::Expr* place);

// Whether a function writes anything but its own variables. `writers` are the callees that do.
bool writes_memory(const ir::Stmt& body, const std::set<const ir::Function*>& writers);

class Effects {
 public:
  struct Context {
    const std::set<const ir::Function*>& writers;
    const std::set<const ir::Variable*>& exposed;      // Pointers may reach these.
    const std::set<const ir::Variable*>& temporaries;  // Each belongs to one operand.
  };

  Effects() = default;
  // For a place, the effects of finding it.
  Effects(const ir::Expr& expr, const Context& context);

  void add(const Effects& other);

  [[nodiscard]] bool conflicts_with(const Effects& other) const {
    return disturbs(other) || other.disturbs(*this);
  }

 private:
  void touch(const ir::Expr* place, bool writes, const Context& context);
  [[nodiscard]] bool disturbs(const Effects& other) const;

  // Null stands for all memory.
  std::set<const ir::Variable*> touched_;
  std::set<const ir::Variable*> written_;
  bool jumps_ = false;  // Perhaps out of a statement expression, past the other operands.
};

}  // namespace avx2cuda::frontend
