// Statements other than loops and declarations. Code that cannot run is left out unseen.
#include "frontend/lower/lowering.h"

namespace avx2cuda::frontend {

using ir::StmtKind;

bool ends_in_jump(const ir::Stmt& stmt) {
  if (stmt.kind == StmtKind::Block) {
    return !stmt.children.empty() && ends_in_jump(*stmt.children.back());
  }
  return stmt.is_jump();
}

bool has_label(const clang::Stmt* stmt) {
  // With each node, whether a switch inside `stmt` owns its cases.
  std::vector<std::pair<const clang::Stmt*, bool>> pending = {{stmt, false}};
  while (!pending.empty()) {
    const auto [node, in_switch] = pending.back();
    pending.pop_back();
    if (node == nullptr || isa<clang::Expr>(node)) continue;
    if (isa<clang::LabelStmt>(node) || (isa<clang::SwitchCase>(node) && !in_switch)) return true;
    for (const clang::Stmt* child : node->children()) {
      pending.emplace_back(child, in_switch || isa<clang::SwitchStmt>(node));
    }
  }
  return false;
}

ir::Stmt* Lowering::block(const clang::Stmt* source) {
  Statements out;
  const auto* compound = dyn_cast_or_null<clang::CompoundStmt>(source);
  if (compound == nullptr) {
    if (source != nullptr) statement_list(source, out);
    return make_.block({out.begin(), out.end()});
  }
  statement_list({compound->body_begin(), compound->size()}, out);
  ir::Stmt* result = make_.block({out.begin(), out.end()});
  result->comments_after = comments_.take_until(compound->getRBracLoc());
  return result;
}

void Lowering::statement_list(llvm::ArrayRef<const clang::Stmt*> list, Statements& out) {
  const auto last_label = llvm::find_if(llvm::reverse(list), has_label).base();
  CommentCursor::Lines waiting;
  for (const auto* next = list.begin(); next != list.end(); ++next) {
    if (!out.empty() && ends_in_jump(*out.back()) && next >= last_label) return;
    const clang::Stmt& source = **next;
    const bool is_spaced = comments_.is_blank_line_before(source.getBeginLoc());
    llvm::append_range(waiting, comments_.take_until(source.getBeginLoc()));
    const std::size_t first = out.size();
    statement(&source, out);
    llvm::append_range(waiting, comments_.take_until(source.getEndLoc()));
    if (out.size() == first) continue;
    llvm::append_range(waiting, out[first]->comments_before);
    out[first]->comments_before = std::exchange(waiting, {});
    out[first]->blank_line_before = is_spaced && first != 0;
    llvm::append_range(out.back()->comments_after,
                       comments_.take_trailing(source.getSourceRange()));
  }
}

// What is declared in a condition, or in a block that has been dissolved, must still end with it.
void Lowering::statement(const clang::Stmt* source, Statements& out) {
  if (source == nullptr) return;
  if (isa<clang::DeclStmt, clang::LabelStmt, clang::SwitchCase, clang::AttributedStmt>(source))
    return plain_statement(source, out);
  Statements own;
  full_expression(own, [&](Statements& inner) { plain_statement(source, inner); });
  if (llvm::none_of(own, Lifetimes::begins_one)) return llvm::append_range(out, own);
  out.push_back(make_.block({own.begin(), own.end()}));
}

void Lowering::plain_statement(const clang::Stmt* source, Statements& out) {
  using S = clang::Stmt;
  const Visit visit(*this, source->getBeginLoc());
  if (visit.is_too_deep) return;
  if (const auto* expr = dyn_cast<clang::Expr>(source)) return add_effect(effect(*expr), out);
  switch (source->getStmtClass()) {
    case S::NullStmtClass:
      return;
    case S::CompoundStmtClass:
      if (ir::Stmt* inner = block(source); !inner->children.empty()) out.push_back(inner);
      return;
    case S::DeclStmtClass:
      for (const auto* decl : llvm::cast<clang::DeclStmt>(source)->decls())
        full_expression(out, [&](Statements& own) { declaration(*decl, own); });
      return;
    case S::AttributedStmtClass:
      return statement(llvm::cast<clang::AttributedStmt>(source)->getSubStmt(), out);
    case S::IfStmtClass:
      return if_statement(*llvm::cast<clang::IfStmt>(source), out);
    case S::ForStmtClass:
    case S::CXXForRangeStmtClass:
    case S::WhileStmtClass:
    case S::DoStmtClass:
      return loop(*source, out);
    case S::SwitchStmtClass:
      return switch_statement(*llvm::cast<clang::SwitchStmt>(source), out);
    case S::CaseStmtClass:
    case S::DefaultStmtClass:
      return case_label(*llvm::cast<clang::SwitchCase>(source), out);
    case S::LabelStmtClass: {
      const auto* labelled = llvm::cast<clang::LabelStmt>(source);
      out.emplace_back(make_.statement(StmtKind::Label))->label = label_name(*labelled->getDecl());
      return statement(labelled->getSubStmt(), out);
    }
    case S::GotoStmtClass:
      out.emplace_back(make_.statement(StmtKind::Goto))->label =
          label_name(*llvm::cast<clang::GotoStmt>(source)->getLabel());
      return;
    case S::BreakStmtClass:
      return out.push_back(make_.statement(StmtKind::Break));
    case S::ContinueStmtClass:
      return out.push_back(make_.statement(StmtKind::Continue));
    case S::ReturnStmtClass:
      return return_statement(*llvm::cast<clang::ReturnStmt>(source), out);
    case S::GCCAsmStmtClass:
      return assembly(*llvm::cast<clang::GCCAsmStmt>(source), out);
    case S::MSAsmStmtClass:
      return refuse(refusal::kInlineAssembly, "inline assembly cannot be ported");
    case S::CXXTryStmtClass:
      return try_statement(*llvm::cast<clang::CXXTryStmt>(source), out);
    default:
      return refuse(refusal::kUnsupportedConstruct, std::string("this kind of statement (") +
                                                        source->getStmtClassName() +
                                                        ") cannot be ported");
  }
}

void Lowering::add_effect(Node effect, Statements& out) {
  if (has_effect(effect)) out.push_back(make_.evaluate(effect));
}

void Lowering::if_statement(const clang::IfStmt& source, Statements& out) {
  statement(source.getInit(), out);
  statement(source.getConditionVariableDeclStmt(), out);
  const Node test = source.isConsteval()
                        ? make_.integer(types_.boolean(), source.isNegatedConsteval())
                        : ended_at_once([&] { return condition(*source.getCond()); });
  if (is_literal(test)) {
    const clang::Stmt* taken = test->bits != 0 ? source.getThen() : source.getElse();
    if (!has_label(test->bits != 0 ? source.getElse() : source.getThen())) {
      if (taken != nullptr) comments_.take_until(taken->getBeginLoc());
      for (const ir::Stmt* child : block(taken)->children) out.push_back(make_.copy(*child));
      comments_.take_until(source.getEndLoc());
      return;
    }
  }
  ir::Stmt* result = make_.statement(StmtKind::If, test);
  result->body = block(source.getThen());
  result->otherwise = block(source.getElse());
  if (result->body->children.empty()) {
    if (result->otherwise->children.empty()) return add_effect(test, out);
    result->expr = make_.unary(ir::Op::Not, test);
    std::swap(result->body, result->otherwise);
  }
  if (result->otherwise->children.empty()) result->otherwise = nullptr;
  out.push_back(result);
}

void Lowering::switch_statement(const clang::SwitchStmt& source, Statements& out) {
  statement(source.getInit(), out);
  statement(source.getConditionVariableDeclStmt(), out);
  Node selector = ended_at_once([&] { return value(*source.getCond()); });
  if (selector->type->size < 4) selector = make_.convert(selector, types_.integer(4, true));
  const llvm::SaveAndRestore type(switch_type_, selector->type);
  ir::Stmt* result = make_.statement(StmtKind::Switch, selector);
  result->body = block(source.getBody());
  out.push_back(result);
}

void Lowering::case_label(const clang::SwitchCase& source, Statements& out) {
  // A run of labels nests in Clang's tree, and may be long.
  const clang::Stmt* next = &source;
  for (; isa<clang::SwitchCase>(next); next = llvm::cast<clang::SwitchCase>(next)->getSubStmt()) {
    const Visit visit(*this, next->getBeginLoc());
    const auto* label = dyn_cast<clang::CaseStmt>(next);
    if (label == nullptr) {
      out.push_back(make_.statement(StmtKind::Case));
      continue;
    }
    if (!switch_type_->is_integral()) continue;
    const llvm::APSInt low = label->getLHS()->EvaluateKnownConstInt(context_).extend(256);
    const llvm::APSInt high = label->getRHS() != nullptr
                                  ? label->getRHS()->EvaluateKnownConstInt(context_).extend(256)
                                  : low;
    if (high < low || !check_expansion((high - low).getLimitedValue())) continue;
    for (llvm::APSInt each = low; each <= high; ++each) {
      out.push_back(
          make_.statement(StmtKind::Case, make_.integer(switch_type_, each.getRawData()[0])));
    }
  }
  statement_list(next, out);
}

void Lowering::return_statement(const clang::ReturnStmt& source, Statements& out) {
  const clang::Expr* operand = source.getRetValue();
  const clang::VarDecl* in_place = source.getNRVOCandidate();
  Node result = nullptr;
  if (isa<clang::CXXConstructorDecl>(result_.source)) {
    result = make_.load(make_.substitute(object_));
  } else if (result_.function->result->is(ir::TypeKind::Void)) {
    if (operand != nullptr) add_effect(effect(*operand), out);
  } else if (operand == nullptr) {
    result = make_.zero(result_.function->result);
  } else if (in_place != nullptr && in_place->isNRVOVariable() && places_.contains(in_place)) {
    result = make_.load(make_.substitute(places_[in_place]));
    if (variable_lives_.contains(in_place)) {
      return out.push_back(make_.block(
          {lives_.drop(variable_lives_[in_place]), make_.statement(StmtKind::Return, result)}));
    }
  } else {
    result = initial_value(*operand, result_.source->getReturnType());
  }
  out.push_back(make_.statement(StmtKind::Return, result));
}

std::string Lowering::label_name(const clang::LabelDecl& label) {
  std::string& name = labels_[&label];
  if (name.empty()) name = unit_.program.names.local(label.getName(), label_names_);
  return name;
}

Node Lowering::statement_expression(const clang::StmtExpr& source) {
  const clang::CompoundStmt& compound = *source.getSubStmt();
  llvm::ArrayRef<const clang::Stmt*> list(compound.body_begin(), compound.size());
  const clang::Expr* last = nullptr;
  if (!source.getType()->isVoidType()) {
    last = dyn_cast<clang::Expr>(compound.getStmtExprResult());
    if (last == nullptr) return unsupported(source);
    list = list.take_until([&](const clang::Stmt* stmt) { return stmt == last; });
  }
  Statements out;
  statement_list(list, out);
  const Node result = last != nullptr ? value(*last) : make_.nothing();
  if (contains(*make_.block({out.begin(), out.end()}),
               [](const ir::Stmt& each) { return Lifetimes::begins_one(&each); }))
    refuse(refusal::kDestructor, "an object in a statement expression must be destroyed or freed");
  if (out.empty()) return result;
  ir::Expr* expr = make_.node(ir::ExprKind::Statements, result->type);
  expr->body = make_.block({out.begin(), out.end()});
  if (last != nullptr) expr->operands = {result};
  return expr;
}

}  // namespace avx2cuda::frontend
