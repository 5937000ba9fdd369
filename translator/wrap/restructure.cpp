#include "wrap/restructure.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/builtin.h"
#include "ir/effects.h"
#include "ir/jumps.h"
#include "ir/rewrite.h"
#include "ir/unnesting.h"
#include "wrap/bulk_calls.h"

namespace avx2cuda::wrap {
namespace {

using ir::ExprKind;
using ir::StmtKind;

bool is_a(const ir::Stmt* stmt, StmtKind kind) { return stmt->kind == kind; }

bool has_child(const Statements& list, StmtKind kind) {
  return llvm::any_of(list, [&](const ir::Stmt* stmt) { return is_a(stmt, kind); });
}

}  // namespace

bool Restructurer::Skip::is_in(const ir::Stmt& stmt) const {
  if (kind == StmtKind::Break || kind == StmtKind::Continue) return has_jump(stmt, kind);
  return contains(stmt, [&](const ir::Stmt& inner) { return is(inner); });
}

bool Restructurer::has_loop(const ir::Function& function) {
  if (!loops_.contains(&function))
    loops_[&function] = !function.is_opaque && has_loop(*function.body);
  return loops_[&function];
}

bool Restructurer::has_loop(const ir::Stmt& stmt) {
  return contains(stmt,
                  [](const ir::Stmt& inner) { return inner.is_loop() || is_bulk_call(inner); }) ||
         contains(stmt, [&](const ir::Expr& expr) {
           return expr.function != nullptr ? has_loop(*expr.function) : is_heap_call(expr);
         });
}

const ir::Stmt* Restructurer::set_flag(const ir::Variable* flag) {
  return make_.store(make_.local(flag), make_.integer(flag->type, 1));
}

const ir::Stmt* Restructurer::labelled(StmtKind kind, const std::string& label) {
  ir::Stmt* stmt = make_.statement(kind);
  stmt->label = label;
  return stmt;
}

Statements Restructurer::take(const Skip& skip, const ir::Stmt& jump) {
  Statements code;
  make_.here = jump.location;
  if (jump.expr != nullptr) {
    ir::Stmt* assignment = make_.store(make_.local(skip.result), jump.expr);
    assignment->comments_before = jump.comments_before;
    code.push_back(assignment);
  }
  if (skip.flag != nullptr) code.push_back(set_flag(skip.flag));
  return code;
}

const ir::Stmt* Restructurer::redirect(const Skip& skip, const ir::Stmt& stmt,
                                       const std::string& label) {
  const auto whole_stmt = [&](const ir::Stmt& inner) -> const ir::Stmt* {
    if (!skip.is(inner)) return skip.is_in(inner) ? nullptr : &inner;
    Statements code = take(skip, inner);
    code.push_back(labelled(StmtKind::Goto, label));
    return make_.block(code);
  };
  return rewrite(make_.program(), stmt, {.whole_stmt = whole_stmt});
}

Statements Restructurer::lower(const Skip& skip, std::span<const ir::Stmt* const> list) {
  const auto first = llvm::find_if(list, [&](const ir::Stmt* stmt) { return skip.is_in(*stmt); });
  Statements code(list.begin(), first);
  if (first == list.end()) return code;
  const ir::Stmt& stmt = **first;
  const auto is_label = [](const ir::Stmt* other) { return is_a(other, StmtKind::Label); };
  if (skip.is(stmt) && llvm::none_of(list, is_label)) {
    llvm::append_range(code, take(skip, stmt));
    return code;
  }
  const auto by_goto = [&](const ir::Stmt& whole) {
    const std::string label = make_.name("skipped");
    return make_.block({redirect(skip, whole, label), labelled(StmtKind::Label, label)});
  };
  if (llvm::any_of(list, is_label)) return {by_goto(*make_.block({list.begin(), list.end()}))};
  if (stmt.kind == StmtKind::Block || stmt.kind == StmtKind::If) {
    ir::Stmt* made = make_.copy(stmt);
    made->children = lower(skip, stmt.children);
    for (const ir::Stmt** part : {&made->body, &made->otherwise}) {
      if (*part != nullptr) *part = make_.block(lower(skip, (*part)->children));
    }
    // As the two sides of one branch, their conditions visibly exclude each other.
    if (skip.kind == StmtKind::Continue && stmt.kind == StmtKind::If && stmt.otherwise == nullptr &&
        stmt.body->children.size() > 1 && skip.is(*stmt.body->children.back()) &&
        first + 1 != list.end()) {
      made->otherwise = make_.block(lower(skip, {first + 1, list.end()}));
      code.push_back(made);
      return code;
    }
    code.push_back(made);
  } else if (const auto plain = stmt.body != nullptr && has_loop(*stmt.body) ? without_breaks(stmt)
                                                                             : std::nullopt) {
    code.push_back(make_.block(lower(skip, *plain)));
  } else {
    code.push_back(by_goto(stmt));
  }
  if (first + 1 != list.end()) {
    code.push_back(make_.branch(make_.unary(ir::Op::Not, make_.load(skip.flag)),
                                lower(skip, {first + 1, list.end()})));
  }
  return code;
}

std::optional<Statements> Restructurer::without(Skip skip, const Statements& list) {
  // Such jumps cannot be rewritten.
  if (jumps_from_expression(*make_.block(list))) return std::nullopt;
  const auto first = llvm::find_if(list, [&](const ir::Stmt* stmt) { return skip.is_in(*stmt); });
  const bool needs_flag =
      first != list.end() && (!skip.is(**first) || has_child(list, StmtKind::Label));
  if (!needs_flag || skip.flag != nullptr) return lower(skip, list);
  skip.flag = make_.variable(skip.kind == StmtKind::Return ? "has_returned" : "has_jumped",
                             make_.types().boolean());
  Statements code = lower(skip, list);
  code.insert(code.begin(), make_.declare(skip.flag, make_.integer(skip.flag->type, 0)));
  return code;
}

std::optional<Statements> Restructurer::without_labels(const Statements& list) {
  const auto label =
      llvm::find_if(list, [](const ir::Stmt* stmt) { return is_a(stmt, StmtKind::Label); });
  if (label == list.end()) return list;
  const Skip skip{.kind = StmtKind::Goto, .label = (*label)->label};
  const auto has_goto = [&](const ir::Stmt* stmt) { return skip.is_in(*stmt); };
  const auto first = std::find_if(list.begin(), label, has_goto);
  // Such a jump to the end would only be traded for another.
  const auto leaves_loop = [&](const ir::Stmt* stmt) {
    return contains(*stmt, [&](const ir::Stmt& inner) {
      const bool needs_goto = inner.is_loop() || inner.kind == StmtKind::Switch ||
                              has_child(inner.children, StmtKind::Label);
      return needs_goto && skip.is_in(inner);
    });
  };
  const bool is_last = label + 1 == list.end();
  if (std::any_of(label, list.end(), has_goto) ||
      (is_last && std::any_of(first, label, leaves_loop)) ||
      (!is_last && has_child({first, label}, StmtKind::Declare))) {
    return std::nullopt;
  }
  std::optional<Statements> code = without(skip, {list.begin(), label});
  if (!code) return std::nullopt;
  code->insert(code->end(), label + 1, list.end());
  return without_labels(*code);
}

std::optional<Statements> Restructurer::without_breaks(const ir::Stmt& stmt) {
  if (stmt.kind == StmtKind::Switch) return without_switch(stmt);
  if (stmt.kind != StmtKind::DoWhile || !never_repeats(stmt)) return std::nullopt;
  const auto body = without({.kind = StmtKind::Continue}, stmt.body->children);
  return body ? without({.kind = StmtKind::Break}, *body) : std::nullopt;
}

std::optional<Statements> Restructurer::without_switch(const ir::Stmt& stmt) {
  const Statements& list = stmt.body->children;
  const auto is_case = [](const ir::Stmt* child) { return is_a(child, StmtKind::Case); };
  if (has_child(list, StmtKind::Declare) || has_child(list, StmtKind::Label) ||
      llvm::any_of(list, [&](const ir::Stmt* child) {
        return !is_case(child) && !cases_in(*child).empty();
      })) {
    return std::nullopt;
  }
  const ir::Type* flag = make_.types().boolean();
  const ir::Variable* value = make_.variable("selector", stmt.expr->type);
  const ir::Variable* has_left = make_.variable("has_left", flag);
  const auto either = [&](const ir::Expr* a, const ir::Expr* b) {
    return make_.logical(ExprKind::LogicalOr, a, b);
  };
  const auto matches = [&](const ir::Stmt* label) {
    return make_.binary(ir::Op::Equal, make_.load(value), label->expr);
  };
  const ir::Expr* has_case = make_.integer(flag, 0);
  for (const ir::Stmt* label : llvm::make_filter_range(list, is_case)) {
    if (label->expr != nullptr) has_case = either(has_case, matches(label));
  }

  Statements code = {make_.declare(value, stmt.expr),
                     make_.declare(has_left, make_.integer(flag, 0))};
  const ir::Expr* has_entered = make_.integer(flag, 0);
  for (auto label = llvm::find_if(list, is_case); label != list.end();) {
    const auto next = std::find_if(label + 1, list.end(), is_case);
    has_entered =
        either(has_entered,
               (*label)->expr != nullptr ? matches(*label) : make_.unary(ir::Op::Not, has_case));
    const auto body = without({.kind = StmtKind::Break, .flag = has_left}, {label + 1, next});
    if (!body) return std::nullopt;
    const ir::Expr* runs = make_.logical(ExprKind::LogicalAnd, has_entered,
                                         make_.unary(ir::Op::Not, make_.load(has_left)));
    if (!body->empty()) code.push_back(make_.branch(runs, *body));
    label = next;
  }
  return code;
}

std::optional<Statements> Restructurer::iteration_of(const ir::Stmt& loop,
                                                     const ir::Variable* has_left,
                                                     const std::string& label) {
  std::optional<Statements> body = without({.kind = StmtKind::Continue}, loop.body->children);
  if (body && has_left != nullptr)
    body = without({.kind = StmtKind::Break, .flag = has_left}, *body);
  if (body && !label.empty())
    body = without({.kind = StmtKind::Goto, .label = label, .flag = has_left}, *body);
  if (!body) return std::nullopt;
  Statements code = {make_.block(*body)};
  if (find_escaping_goto(*code[0]) != nullptr || has_jump(*code[0], StmtKind::Break))
    return std::nullopt;
  if (loop.step == nullptr) return code;
  const ir::Stmt* step = make_.evaluate(loop.step);
  code.push_back(has_left == nullptr
                     ? step
                     : make_.branch(make_.unary(ir::Op::Not, make_.load(has_left)), {step}));
  return code;
}

std::optional<Statements> Restructurer::body_of(const ir::Function& function,
                                                ir::Renaming& renaming,
                                                const ir::Variable* result) {
  // Such a jump would pass over the flags that the rewrites set.
  if (function.is_opaque || find_intruding_goto(*function.body) != nullptr) return std::nullopt;
  const Statements body = make_.fresh(*function.body, renaming)->children;
  return without({.result = result}, without_labels(body).value_or(body));
}

bool is_plain_heap_call(const ir::Stmt& stmt) {
  const auto is_simple = [](ir::Node operand) {
    return operand->kind == ExprKind::Load && operand->operands[0]->kind == ExprKind::Local;
  };
  return stmt.expr != nullptr && is_heap_call(*stmt.expr) &&
         (stmt.kind == StmtKind::Declare) == (stmt.expr->builtin == ir::builtin::kAllocate) &&
         llvm::all_of(stmt.expr->operands, is_simple);
}

Statements Restructurer::as_plain_heap_call(const ir::Expr& call, const ir::Variable* result) {
  Statements code;
  ir::Nodes operands;
  for (const ir::Node operand : call.operands) {
    const char* name = !operands.empty() ? "alignment" : result != nullptr ? "bytes" : "block";
    code.push_back(make_.declare(make_.variable(name, operand->type), operand));
    operands.push_back(make_.load(code.back()->variable));
  }
  const ir::Node plain = make_.rebuild(call, operands);
  if (result == nullptr) {
    code.push_back(make_.evaluate(plain));
  } else {
    code.push_back(make_.declare(make_.variable("block", call.type), plain));
    code.push_back(yield(make_, result, make_.load(code.back()->variable)));
  }
  return code;
}

std::optional<Statements> Restructurer::statements_for(const ir::Expr& part,
                                                       const ir::Variable* result) {
  if (is_heap_call(part)) return as_plain_heap_call(part, result);
  if (part.kind != ExprKind::Call) return choice_as_statements(make_, part, result);
  const ir::Nodes& operands = part.operands;
  Statements code;
  ir::Renaming renaming;
  for (const auto& [parameter, argument] : llvm::zip(part.function->parameters, operands)) {
    code.push_back(make_.declare(make_.fresh(*parameter, renaming), argument));
  }
  const auto body = body_of(*part.function, renaming, result);
  if (!body) return std::nullopt;
  code.push_back(make_.block(*body));
  return code;
}

std::optional<Statements> Restructurer::inline_call(const ir::Stmt& stmt) {
  if (stmt.expr == nullptr || stmt.is_loop() || is_plain_heap_call(stmt)) return std::nullopt;
  const ir::Node part = first_part(*stmt.expr, [&](const ir::Expr& expr) {
    if (expr.kind != ExprKind::Call) return !wanted_ && is_heap_call(expr);
    return wanted_ ? wanted_(*expr.function) : has_loop(*expr.function);
  });
  if (part == nullptr) return std::nullopt;
  return unnested(make_, stmt, *part,
                  [&](const ir::Variable* result) { return statements_for(*part, result); });
}

Statements Restructurer::with_loops_inlined(const Statements& list) {
  Statements code;
  for (const ir::Stmt* stmt : list) {
    make_.here = stmt->location;
    if (const std::optional<Statements> parts = inline_call(*stmt)) {
      llvm::append_range(code, with_loops_inlined(*parts));
      continue;
    }
    ir::Stmt* made = make_.copy(*stmt);
    made->children = with_loops_inlined(stmt->children);
    for (const ir::Stmt** part : {&made->body, &made->otherwise}) {
      if (*part != nullptr) *part = make_.block(with_loops_inlined((*part)->children));
    }
    code.push_back(made);
  }
  return code;
}

}  // namespace avx2cuda::wrap
