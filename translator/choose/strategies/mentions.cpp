#include "choose/strategies/mentions.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/effects.h"
#include "ir/jumps.h"

namespace avx2cuda::choose {

using ir::ExprKind;
using ir::StmtKind;
using wrap::Region;

bool meet(const VariableSet& a, const VariableSet& b) {
  return llvm::any_of(a, [&](const ir::Variable* variable) { return b.contains(variable); });
}

void Mentions::add(const ir::Stmt& stmt) {
  const auto on_stmt = [&](const ir::Stmt& inner) {
    if (inner.kind != StmtKind::Declare) return;
    declared.insert(inner.variable);
    if (inner.expr != nullptr) all.insert(*written.insert(inner.variable).first);
  };
  const auto on_expr = [&](const ir::Expr& expr) {
    const bool is_address = expr.kind == ExprKind::AddressOf || expr.kind == ExprKind::Decay;
    if (is_store(expr) || is_address)
      (is_address ? addressed : written).insert(root_of(expr.operands[0])->variable);
    all.insert(expr.variable);
    touches_memory |= expr.kind == ExprKind::Deref || expr.kind == ExprKind::Index ||
                      expr.function != nullptr || !effect_of(expr).reads.empty();
  };
  ir::walk(stmt, {on_stmt, on_expr});
  for (VariableSet* set : {&all, &written, &addressed}) set->erase(nullptr);
}

void Mentions::add_around(const wrap::Regions& regions, const Region& left_out) {
  for (const Region& region : regions) {
    if (&region == &left_out) continue;
    if (region.kind == Region::Kind::Expanded ||
        (region.flag != nullptr && region.has_left == nullptr)) {
      for (const auto* parts : {&region.start, &region.test, &region.body, &region.otherwise})
        add_around(*parts, left_out);
    } else {
      add(*region.stmt);
    }
  }
}

Mentions Mentions::in(const ir::Stmt& stmt) {
  Mentions mentions;
  mentions.add(stmt);
  return mentions;
}

VariableSet variables_pointed_to(const Site& site) {
  VariableSet found;
  for (const ir::Variable* variable : site.summary->body.variables_read(site.summary->began)) {
    for (const Term* base : value_of(site.pass.terms, site.start.state, *variable)->bases)
      found.insert(base->object);
  }
  return found;
}

bool leaves_or_is_entered(const ir::Stmt& stmt) {
  return has_jump(stmt, StmtKind::Break) || has_jump(stmt, StmtKind::Continue) ||
         contains(stmt, [](const ir::Stmt& inner) {
           return inner.kind == StmtKind::Goto || inner.kind == StmtKind::Label ||
                  inner.kind == StmtKind::Return;
         });
}

}  // namespace avx2cuda::choose
