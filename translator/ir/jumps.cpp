#include "ir/jumps.h"

#include <llvm/ADT/STLExtras.h>

#include <map>
#include <set>

namespace avx2cuda::ir {

namespace {

// A body's statements, numbered in the order of the text.
class Positions {
 public:
  struct Goto {
    const Stmt* stmt;
    std::size_t from;
    std::size_t to;

    [[nodiscard]] bool enters(std::size_t first, std::size_t last) const {
      return first < to && to <= last && (from < first || from > last);
    }
  };

  explicit Positions(const Stmt& body) {
    walk(body, {.on_stmt = [&](const Stmt& stmt) { statements.push_back(&stmt); }});
    std::map<std::string, std::size_t> labels;
    for (const auto& [position, stmt] : llvm::enumerate(statements)) {
      if (stmt->kind == StmtKind::Label) labels[stmt->label] = position;
    }
    for (const auto& [position, stmt] : llvm::enumerate(statements)) {
      if (stmt->kind == StmtKind::Goto) gotos.push_back({stmt, position, labels[stmt->label]});
    }
  }

  [[nodiscard]] std::size_t end_of(std::size_t position) const {
    walk(*statements[position], {.on_stmt = [&](const Stmt&) { ++position; }});
    return position;
  }

  // A `goto` from outside to a label inside the statement at this position; else null.
  [[nodiscard]] const Goto* goto_into(std::size_t first, bool only_backward = false) const {
    const std::size_t end = gotos.empty() ? first : end_of(first);
    const auto found = llvm::find_if(gotos, [&](const Goto& jump) {
      return jump.enters(first, end - 1) && (!only_backward || jump.from > jump.to);
    });
    return found != gotos.end() ? &*found : nullptr;
  }

  std::vector<const Stmt*> statements;
  std::vector<Goto> gotos;
};

}  // namespace

bool has_jump(const Stmt& stmt, StmtKind kind) {
  if (stmt.is_loop() || (stmt.kind == StmtKind::Switch && kind == StmtKind::Break)) return false;
  const auto has_one = [&](const Stmt* part) { return part != nullptr && has_jump(*part, kind); };
  bool found = stmt.kind == kind || has_one(stmt.body) || has_one(stmt.otherwise) ||
               llvm::any_of(stmt.children, has_one);
  if (stmt.expr != nullptr) {
    walk(*stmt.expr, {.on_expr = [&](const Expr& expr) { found |= has_one(expr.body); }});
  }
  return found;
}

const Stmt* find_escaping_goto(const Stmt& stmt) {
  std::set<std::string> labels;
  Statements gotos;
  walk(stmt, {.on_stmt = [&](const Stmt& inner) {
         if (inner.kind == StmtKind::Label) labels.insert(inner.label);
         if (inner.kind == StmtKind::Goto) gotos.push_back(&inner);
       }});
  const auto found =
      llvm::find_if(gotos, [&](const Stmt* jump) { return !labels.contains(jump->label); });
  return found != gotos.end() ? *found : nullptr;
}

bool jumps_from_expression(const Stmt& stmt) {
  const auto goes_far = [](const Stmt& inner) {
    return inner.kind == StmtKind::Return || inner.kind == StmtKind::Goto;
  };
  return contains(stmt, [&](const Expr& expr) {
    return expr.body != nullptr &&
           (has_jump(*expr.body, StmtKind::Break) || has_jump(*expr.body, StmtKind::Continue) ||
            contains(*expr.body, goes_far));
  });
}

bool never_repeats(const Stmt& loop) {
  return loop.expr != nullptr && loop.expr->kind == ExprKind::Integer && loop.expr->bits == 0;
}

std::vector<const Stmt*> cases_in(const Stmt& stmt) {
  if (stmt.kind == StmtKind::Case) return {&stmt};
  if (stmt.kind == StmtKind::Switch) return {};
  std::vector<const Stmt*> cases;
  for (const Stmt* child : stmt.children) llvm::append_range(cases, cases_in(*child));
  for (const Stmt* part : {stmt.body, stmt.otherwise}) {
    if (part != nullptr) llvm::append_range(cases, cases_in(*part));
  }
  return cases;
}

std::size_t backward_reach(std::span<const Stmt* const> list) {
  const auto goes_back = [&](const Stmt& stmt) {
    return stmt.kind == StmtKind::Goto && stmt.label == list[0]->label;
  };
  std::size_t reach = list.size() - 1;
  while (reach != 0 && !contains(*list[reach], goes_back)) --reach;
  return reach;
}

std::vector<const Stmt*> backward_targets(std::span<const Stmt* const> list) {
  const Stmt block{.children = {list.begin(), list.end()}};
  const Positions positions(block);
  std::map<std::size_t, const Stmt*> targets;
  for (const Positions::Goto& jump : positions.gotos) {
    // A label that lies elsewhere has the block's position.
    if (jump.to != 0 && jump.to < jump.from) targets[jump.to] = positions.statements[jump.to];
  }
  const auto labels = llvm::make_second_range(targets);
  return {labels.begin(), labels.end()};
}

const Stmt* find_intruding_goto(const Stmt& body) {
  const Positions positions(body);
  for (const auto& [position, stmt] : llvm::enumerate(positions.statements)) {
    const bool is_block = stmt->kind == StmtKind::Block;
    if (!is_block && !stmt->is_loop() && stmt->kind != StmtKind::Switch) continue;
    if (const Positions::Goto* jump = positions.goto_into(position, is_block)) return jump->stmt;
  }
  return nullptr;
}

std::unordered_set<const Variable*> bypassed_variables(const Stmt& body) {
  const Positions positions(body);
  std::unordered_set<const Variable*> variables;
  for (const auto& [position, scope] : llvm::enumerate(positions.statements)) {
    std::size_t cases_left = cases_in(*scope).size();
    const std::size_t last = positions.end_of(position) - 1;
    std::size_t at = position + 1;
    for (const Stmt* child : scope->children) {
      const auto passes = [&](const Positions::Goto& jump) { return jump.enters(at, last); };
      if (child->kind == StmtKind::Declare &&
          (cases_left != 0 || llvm::any_of(positions.gotos, passes)))
        variables.insert(child->variable);
      cases_left -= cases_in(*child).size();
      at = positions.end_of(at);
    }
  }
  return variables;
}

}  // namespace avx2cuda::ir
