#include "ir/walk.h"

#include <set>

namespace avx2cuda::ir {

void walk(const Stmt& stmt, const Visitor& visitor) {
  visitor.on_stmt(stmt);
  for (const Stmt* child : stmt.children) walk(*child, visitor);
  for (const Expr* expr : {stmt.expr, stmt.step}) {
    if (expr != nullptr) walk(*expr, visitor);
  }
  for (const Stmt* block : {stmt.body, stmt.otherwise}) {
    if (block != nullptr) walk(*block, visitor);
  }
}

void walk(const Expr& expr, const Visitor& visitor) {
  visitor.on_expr(expr);
  if (expr.body != nullptr) walk(*expr.body, visitor);
  for (const Expr* operand : expr.operands) walk(*operand, visitor);
}

std::vector<const Function*> reachable_functions(const std::vector<const Function*>& roots) {
  std::vector<const Function*> order;
  std::set<const Function*> seen;
  const std::function<void(const Function*)> add = [&](const Function* function) {
    if (function == nullptr || !seen.insert(function).second) return;
    walk(*function->body, {.on_expr = [&](const Expr& expr) { add(expr.function); }});
    order.push_back(function);
  };
  for (const Function* root : roots) add(root);
  return order;
}

}  // namespace avx2cuda::ir
