#include "analysis/assembly.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/walk.h"

namespace avx2cuda::analysis {

Piece* Assembly::add(Piece piece) {
  std::erase(piece.needs, nullptr);
  piece.order = static_cast<unsigned>(pieces_.size());
  piece.is_free = piece.home == nullptr && piece.stores.empty() && !piece.obstacle &&
                  llvm::all_of(piece.needs, std::mem_fn(&Piece::is_free));
  return &pieces_.emplace_back(std::move(piece));
}

std::optional<Obstacle> Assembly::assemble(const std::vector<const Piece*>& wanted) {
  std::map<Kernel*, std::map<unsigned, const Piece*>> chosen;
  std::vector<std::pair<Kernel*, const Piece*>> pending;
  for (const Piece* piece : wanted) pending.emplace_back(piece->home, piece);
  while (!pending.empty()) {
    auto [kernel, piece] = pending.back();
    pending.pop_back();
    if (piece->original != nullptr && piece->stores[0]->home == kernel) piece = piece->original;
    if (piece->obstacle) return piece->obstacle;
    if (!chosen[kernel].emplace(piece->order, piece).second) continue;
    frame_holds_pointers_ |= piece->carries_pointer;
    for (const Piece* need : piece->needs) pending.emplace_back(kernel, need);
    for (const Piece* store : piece->stores) pending.emplace_back(store->home, store);
  }
  for (const auto& [kernel, pieces] : chosen) {
    Actions actions;
    for (const auto& [order, piece] : pieces) llvm::append_range(actions, piece->actions);
    kernel->actions = declared(actions);
  }
  return std::nullopt;
}

Actions Assembly::declared(const Actions& actions) {
  Actions result;
  std::set<const ir::Variable*> known;
  const auto mention = [&](const ir::Variable* variable) {
    if (!known.insert(variable).second) return;
    builder_.make_assignable(*variable);
    result.push_back({.kind = Action::Kind::Declare, .variable = variable});
  };
  for (const Action& action : actions) {
    if (action.stmt == nullptr) {
      mention(action.variable);
      builder_.make_assignable(*action.variable);
    } else {
      ir::walk(*action.stmt, {.on_stmt =
                                  [&](const ir::Stmt& stmt) {
                                    if (stmt.kind == ir::StmtKind::Declare)
                                      known.insert(stmt.variable);
                                  },
                              .on_expr =
                                  [&](const ir::Expr& expr) {
                                    if (expr.variable != nullptr) mention(expr.variable);
                                  }});
    }
    result.push_back(action);
  }
  return result;
}

Actions actions_of(const Statements& statements) {
  Actions actions;
  for (const ir::Stmt* stmt : statements) actions.push_back({.stmt = stmt});
  return actions;
}

}  // namespace avx2cuda::analysis
