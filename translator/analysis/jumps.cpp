#include "analysis/jumps.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/walk.h"

namespace avx2cuda::analysis {

using ir::StmtKind;

bool contains(const ir::Stmt& stmt, const std::function<bool(const ir::Stmt&)>& matches) {
  bool found = false;
  ir::walk(stmt, {.on_stmt = [&](const ir::Stmt& inner) { found |= matches(inner); }});
  return found;
}

bool has_jump(const ir::Stmt& stmt, StmtKind kind) {
  if (stmt.is_loop() || (stmt.kind == StmtKind::Switch && kind == StmtKind::Break)) return false;
  const auto has_one = [&](const ir::Stmt* part) {
    return part != nullptr && has_jump(*part, kind);
  };
  bool found = stmt.kind == kind || has_one(stmt.body) || has_one(stmt.otherwise) ||
               llvm::any_of(stmt.children, has_one);
  if (stmt.expr != nullptr) {
    ir::walk(*stmt.expr, {.on_expr = [&](const ir::Expr& expr) { found |= has_one(expr.body); }});
  }
  return found;
}

bool jumps_out_of(const ir::Stmt& loop) {
  return contains(*loop.body, [&](const ir::Stmt& jump) {
    return jump.kind == StmtKind::Goto && !contains(*loop.body, [&](const ir::Stmt& label) {
             return label.kind == StmtKind::Label && label.label == jump.label;
           });
  });
}

bool jumps_from_expression(const ir::Stmt& stmt) {
  bool found = false;
  ir::walk(stmt, {.on_expr = [&](const ir::Expr& expr) {
             found |= expr.body != nullptr && (has_jump(*expr.body, StmtKind::Break) ||
                                               has_jump(*expr.body, StmtKind::Continue) ||
                                               contains(*expr.body, [](const ir::Stmt& inner) {
                                                 return inner.kind == StmtKind::Return ||
                                                        inner.kind == StmtKind::Goto;
                                               }));
           }});
  return found;
}

bool never_repeats(const ir::Stmt& loop) {
  return loop.expr != nullptr && loop.expr->kind == ir::ExprKind::Integer && loop.expr->bits == 0;
}

std::vector<const ir::Stmt*> cases_in(const ir::Stmt& stmt) {
  if (stmt.kind == StmtKind::Case) return {&stmt};
  if (stmt.kind == StmtKind::Switch) return {};
  std::vector<const ir::Stmt*> cases;
  for (const ir::Stmt* child : stmt.children) llvm::append_range(cases, cases_in(*child));
  for (const ir::Stmt* part : {stmt.body, stmt.otherwise}) {
    if (part != nullptr) llvm::append_range(cases, cases_in(*part));
  }
  return cases;
}

std::size_t backward_reach(std::span<const ir::Stmt* const> list) {
  std::size_t reach = 0;
  for (std::size_t k = 1; k < list.size(); ++k) {
    ir::walk(*list[k], {.on_stmt = [&](const ir::Stmt& stmt) {
      if (stmt.kind == StmtKind::Goto && stmt.label == list[0]->label) reach = k;
    }});
  }
  return reach;
}

}  // namespace avx2cuda::analysis
