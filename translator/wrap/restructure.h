// Rewrites code into plain lists of statements and `if`s, between which a kernel can end.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>

#include "ir/builder.h"

namespace avx2cuda::wrap {

using ir::Statements;

// An allocation that a variable is declared with, or a release, whose operands are variables.
bool is_plain_heap_call(const ir::Stmt& stmt);

// Each function that gives an optional gives nothing where the code does not allow the rewrite.
class Restructurer {
 public:
  // It inlines the functions that hold a loop, or else those that are `wanted`.
  explicit Restructurer(ir::Builder& make, std::function<bool(const ir::Function&)> wanted = {})
      : make_(make), wanted_(std::move(wanted)) {}

  // Through calls too. A use of the heap counts as one, since it is also a step of its own.
  bool has_loop(const ir::Stmt& stmt);

  // The first part of the statement's expression that calls a function with a loop, as statements,
  // and then the rest.
  std::optional<Statements> inline_call(const ir::Stmt& stmt);
  // The same for all statements in the list, at any depth. A loop's own test keeps its calls.
  Statements with_loops_inlined(const Statements& list);
  // A call, or a choice between calls. `result` is null if it is void.
  std::optional<Statements> statements_for(const ir::Expr& part, const ir::Variable* result);
  // A copy that leaves its result in a variable. `renaming` has its parameters.
  std::optional<Statements> body_of(const ir::Function& function, ir::Renaming& renaming,
                                    const ir::Variable* result);
  std::optional<Statements> without_labels(const Statements& list);
  // A `switch`, or a `do ... while (0)`.
  std::optional<Statements> without_breaks(const ir::Stmt& stmt);
  // A loop's body and step. A `break`, or a jump to the label that follows the loop, sets
  // `has_left` and skips the rest. That may be null if there is no such jump.
  std::optional<Statements> iteration_of(const ir::Stmt& loop, const ir::Variable* has_left,
                                         const std::string& label);

 private:
  // A jump to the end of a list, which becomes a flag that skips what lies between.
  struct Skip {
    ir::StmtKind kind = ir::StmtKind::Return;
    std::string label{};
    const ir::Variable* result = nullptr;
    const ir::Variable* flag = nullptr;

    [[nodiscard]] bool is(const ir::Stmt& stmt) const {
      return stmt.kind == kind && stmt.label == label;
    }
    [[nodiscard]] bool is_in(const ir::Stmt& stmt) const;
  };

  bool has_loop(const ir::Function& function);
  std::optional<Statements> without_switch(const ir::Stmt& stmt);
  Statements as_plain_heap_call(const ir::Expr& call, const ir::Variable* result);
  std::optional<Statements> without(Skip skip, const Statements& list);
  Statements lower(const Skip& skip, std::span<const ir::Stmt* const> list);
  Statements take(const Skip& skip, const ir::Stmt& jump);
  const ir::Stmt* redirect(const Skip& skip, const ir::Stmt& stmt, const std::string& label);
  const ir::Stmt* set_flag(const ir::Variable* flag);
  const ir::Stmt* labelled(ir::StmtKind kind, const std::string& label);

  ir::Builder& make_;
  std::function<bool(const ir::Function&)> wanted_;
  std::map<const ir::Function*, bool> loops_;
};

}  // namespace avx2cuda::wrap
