// Loops, and the user's promises about them.
#include "frontend/lower/lowering.h"
#include "frontend/parse/openmp_teams.h"

namespace avx2cuda::frontend {
namespace {

struct LoopParts {
  ir::StmtKind kind = ir::StmtKind::For;
  std::vector<const clang::Stmt*> start = {};
  const clang::VarDecl* tested = nullptr;  // `while (T x = ...)`
  const clang::Expr* condition = nullptr;
  const clang::Expr* step = nullptr;
  const clang::Stmt* element = nullptr;  // Of a range.
  const clang::Stmt* body = nullptr;
};

LoopParts parts_of(const clang::Stmt& source) {
  if (const auto* loop = dyn_cast<clang::ForStmt>(&source)) {
    return {.start = {loop->getInit()},
            .tested = loop->getConditionVariable(),
            .condition = loop->getCond(),
            .step = loop->getInc(),
            .body = loop->getBody()};
  }
  if (const auto* loop = dyn_cast<clang::CXXForRangeStmt>(&source)) {
    return {
        .start = {loop->getInit(), loop->getRangeStmt(), loop->getBeginStmt(), loop->getEndStmt()},
        .condition = loop->getCond(),
        .step = loop->getInc(),
        .element = loop->getLoopVarStmt(),
        .body = loop->getBody()};
  }
  if (const auto* loop = dyn_cast<clang::WhileStmt>(&source)) {
    return {.kind = ir::StmtKind::While,
            .tested = loop->getConditionVariable(),
            .condition = loop->getCond(),
            .body = loop->getBody()};
  }
  const auto& loop = llvm::cast<clang::DoStmt>(source);
  return {.kind = ir::StmtKind::DoWhile, .condition = loop.getCond(), .body = loop.getBody()};
}

bool is_break_or_continue(const ir::Stmt& stmt) {
  return stmt.kind == ir::StmtKind::Break || stmt.kind == ir::StmtKind::Continue;
}

}  // namespace

void Lowering::loop(const clang::Stmt& source, Statements& out) {
  const LoopParts parts = parts_of(source);
  ir::Stmt* result = make_.statement(parts.kind);
  Statements start;
  for (const clang::Stmt* stmt : parts.start) statement(stmt, start);
  const unsigned earlier_thread_calls = thread_calls_;

  Nodes steps;
  if (parts.tested != nullptr) {
    if (needs_destructor(parts.tested->getType()))
      refuse(refusal::kDestructor,
             "the variable of a loop's condition has a destructor that does work");
    ir::Variable* variable = new_variable(*parts.tested, parts.tested->getType());
    variable->is_const = variable->is_reference = false;
    bind(*parts.tested, variable);
    out.push_back(make_.declare(variable));
    steps.push_back(make_.assign(make_.local(variable), ended_at_once([&] {
                                   return initial_value(*parts.tested->getInit(),
                                                        parts.tested->getType());
                                 })));
  }
  if (parts.condition != nullptr)
    result->expr = make_.after(steps, ended_at_once([&] { return condition(*parts.condition); }));
  const bool never_repeats = result->expr != nullptr && is_all_zero(result->expr);
  if (never_repeats && parts.kind != ir::StmtKind::DoWhile && !has_label(parts.body)) {
    return llvm::append_range(out, start);
  }
  if (parts.step != nullptr) {
    const Node step = ended_at_once([&] { return effect(*parts.step); });
    if (has_effect(step)) result->step = step;
  }

  Statements element;
  statement(parts.element, element);
  ir::Stmt* body = block(parts.body);
  if (never_repeats && parts.kind == ir::StmtKind::DoWhile &&
      !contains(*body, is_break_or_continue)) {
    for (const ir::Stmt* child : body->children) out.push_back(make_.copy(*child));
    return;
  }
  body->children.insert(body->children.begin(), element.begin(), element.end());
  result->body = body;
  result->children.assign(start.begin(), start.end());
  result->promise = promise_for(source, thread_calls_ != earlier_thread_calls);
  out.push_back(result);
}

// A pragma whose terms the plan cannot keep is no promise: the loop is then analysed like any
// other.
ir::ParallelPromise Lowering::promise_for(const clang::Stmt& loop, bool knows_threads) {
  const SourceNotes& notes = unit_.source.notes;
  ir::ParallelPromise plain{.given = unit_.is_vouched_for(loop.getBeginLoc()) && !knows_threads};
  const auto found = notes.loop_pragmas.find(loop.getBeginLoc());
  if (found == notes.loop_pragmas.end() || knows_threads ||
      may_run_alone(unit_.source, loop, *result_.source) ||
      notes.synchronizes(loop.getSourceRange(), context_.getSourceManager())) {
    return plain;
  }
  const LoopPragma& pragma = found->second;
  ir::ParallelPromise promise{.given = true, .collapse = pragma.collapse};
  std::set<const clang::Decl*> seen;
  bool can_keep = true;
  for_each_of<clang::DeclStmt>(&loop, [&](const auto& declarations) {
    seen.insert(declarations.decl_begin(), declarations.decl_end());
  });
  for_each_node(&loop, [&](const clang::Stmt& node) {
    const clang::ValueDecl* decl = named_by(&node);
    if (const auto* member = dyn_cast<clang::MemberExpr>(&node)) {
      if (member->isImplicitAccess()) decl = member->getMemberDecl();
    }
    if (decl == nullptr || !seen.insert(decl).second) return;
    const bool is_reduced = llvm::is_contained(pragma.reductions, decl->getNameAsString());
    if (!is_reduced && !llvm::is_contained(pragma.privates, decl->getNameAsString())) return;
    const auto known = places_.find(decl);
    const ir::Variable* variable = known != places_.end() ? known->second->variable : nullptr;
    if (variable == nullptr || (is_reduced && variable->type->is(ir::TypeKind::Pointer))) {
      can_keep &= !is_reduced && decl->getType().isConstant(context_);
    } else {
      (is_reduced ? promise.reductions : promise.privates).push_back(variable);
    }
  });
  return can_keep ? promise : plain;
}

}  // namespace avx2cuda::frontend
