#include "wrap/exits.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/effects.h"
#include "ir/jumps.h"
#include "ir/rewrite.h"
#include "wrap/restructure.h"

namespace avx2cuda::wrap {
namespace {

using ir::ExprKind;
using ir::StmtKind;

std::set<std::string> outer_labels(const ir::Stmt& loop) {
  std::set<std::string> labels;
  ir::walk(loop, {.on_stmt = [&](const ir::Stmt& stmt) {
             if (stmt.kind == StmtKind::Goto) labels.insert(stmt.label);
           }});
  ir::walk(loop, {.on_stmt = [&](const ir::Stmt& stmt) {
             if (stmt.kind == StmtKind::Label) labels.erase(stmt.label);
           }});
  return labels;
}

// The parts of a condition, each of which must have that value for the whole to have `holds`.
void for_each_conjunct(ir::Node condition, bool holds,
                       const std::function<void(ir::Node, bool)>& visit) {
  if (condition->kind == ExprKind::Unary && condition->op == ir::Op::Not)
    return for_each_conjunct(condition->operands[0], !holds, visit);
  if (condition->kind != (holds ? ExprKind::LogicalAnd : ExprKind::LogicalOr))
    return visit(condition, holds);
  for (const ir::Node operand : condition->operands) for_each_conjunct(operand, holds, visit);
}

// The one value that a test such as `!x` or `x != 0` looks at.
ir::Node subject_of(ir::Node test) {
  const bool looks_further = test->kind == ExprKind::Unary || test->kind == ExprKind::Convert ||
                             (test->kind == ExprKind::Binary && is_literal(test->operands[1]));
  return looks_further ? subject_of(test->operands[0]) : test;
}

ir::Node with_subject(ir::Builder& make, ir::Node test, ir::Node subject) {
  if (test == subject_of(test)) return subject;
  ir::Nodes operands = test->operands;
  operands[0] = with_subject(make, operands[0], subject);
  return make.rebuild(*test, operands);
}

using ResultTest = std::function<bool(ir::Node result)>;

class ExitRemover {
 public:
  // For a helper, whose exits are the returns that make its caller leave.
  ExitRemover(ir::Builder& make, ResultTest ends_loop, const ir::Variable* goes_on)
      : make_(make), goes_on_(goes_on), ends_loop_(std::move(ends_loop)) {}

  ExitRemover(ir::Builder& make, const ir::Stmt& loop, const ir::Variable* goes_on)
      : make_(make), goes_on_(goes_on), labels_(outer_labels(loop)) {
    if (loop.expr == nullptr) return;
    for_each_conjunct(loop.expr, true, [&](ir::Node part, bool) { note_flag(*part, loop); });
  }

  void assume(ir::Node condition, bool holds, Statements& code) {
    for_each_conjunct(condition, holds, [&](ir::Node part, bool is_true) {
      part = through_helper(part, is_true, code);
      if (goes_on_ == nullptr) return code.push_back(make_.discard(part));
      const ir::Node test = is_true ? part : make_.unary(ir::Op::Not, part);
      code.push_back(make_.store(make_.local(goes_on_),
                                 make_.logical(ExprKind::LogicalAnd, test, make_.load(goes_on_))));
    });
  }

  // What follows the list `leaves` the loop. A `break` may be an inner statement's own.
  Statements without(std::span<const ir::Stmt* const> list, bool leaves, bool is_inner) {
    Statements code;
    for (; !list.empty(); list = list.subspan(1)) {
      const ir::Stmt& stmt = *list[0];
      make_.here = stmt.location;
      if (surely_leaves(list, leaves, is_inner) && !has_target(list)) {
        assume(make_.integer(make_.types().boolean(), 0), true, code);
        break;
      }
      const bool rest_leaves = surely_leaves(list.subspan(1), leaves, is_inner);
      if (is_exit(stmt, is_inner)) {
        assume(make_.integer(make_.types().boolean(), 0), true, code);
        continue;
      }
      const bool is_nested = stmt.is_loop() || stmt.kind == StmtKind::Switch;
      const auto part = [&](const ir::Stmt* block) {
        return make_.block(
            without(children_of(block), rest_leaves && !is_nested, is_inner || is_nested));
      };
      if (stmt.kind == StmtKind::If && !has_target(list.first(1))) {
        const bool stays = !surely_leaves(stmt.body->children, rest_leaves, is_inner);
        if (stays == surely_leaves(children_of(stmt.otherwise), rest_leaves, is_inner)) {
          assume(stmt.expr, stays, code);
          code.push_back(part(stays ? stmt.body : stmt.otherwise));
          continue;
        }
      }
      ir::Stmt* made = make_.copy(stmt);
      if (stmt.kind == StmtKind::Block) made->children = part(&stmt)->children;
      if (stmt.body != nullptr) made->body = part(stmt.body);
      if (stmt.otherwise != nullptr) made->otherwise = part(stmt.otherwise);
      code.push_back(made);
    }
    return code;
  }

 private:
  // As in `while (checker.feed(block))`, or with the result in a variable just before.
  ir::Node through_helper(ir::Node test, bool holds, Statements& code) {
    const ResultTest ends_loop = [&](ir::Node result) {
      if (!is_literal(result)) return false;
      const ir::Node outcome = with_subject(make_, test, result);
      return is_literal(outcome) && (outcome->bits != 0) != holds;
    };
    const ir::Node subject = subject_of(test);
    if (subject->kind == ExprKind::Call)
      return with_subject(make_, test, without_exits_of(*subject, ends_loop));
    const ir::Stmt* last = code.empty() ? nullptr : code.back();
    if (last != nullptr && last->kind == StmtKind::Declare && last->expr != nullptr &&
        last->expr->kind == ExprKind::Call && subject->kind == ExprKind::Load &&
        subject->operands[0]->variable == last->variable)
      code.back() = make_.declare(last->variable, without_exits_of(*last->expr, ends_loop));
    return test;
  }

  // The copy runs on where the helper would return such a result, and gives that at its end.
  ir::Node without_exits_of(const ir::Expr& call, const ResultTest& ends_loop) {
    const ir::Function& helper = *call.function;
    ir::Node failure = nullptr;
    ir::walk(*helper.body, {.on_stmt = [&](const ir::Stmt& stmt) {
      if (stmt.kind == StmtKind::Return && ends_loop(stmt.expr)) failure = stmt.expr;
    }});
    if (failure == nullptr || !helper.writes_memory || jumps_from_expression(*helper.body))
      return &call;
    ir::Builder make(make_.program());
    make.here = helper.location;
    ir::Function* copy = make.program().make(helper);
    copy->name = make.program().names.global(helper.name + "_to_end");
    ir::Renaming renaming;
    for (const ir::Variable*& parameter : copy->parameters)
      parameter = make.fresh(*parameter, renaming);
    const ir::Stmt* body = make.fresh(*helper.body, renaming);
    const ir::Variable* stays = make.variable("goes_on", make.types().boolean());
    Statements code = {make.declare(stays, make.integer(stays->type, 1))};
    ExitRemover remover(make, ends_loop, goes_on_ != nullptr ? stays : nullptr);
    llvm::append_range(code, remover.without(body->children, false, false));
    code.push_back(make.statement(StmtKind::Return, failure));
    const auto unless_failed = [&](const ir::Stmt& stmt) -> const ir::Stmt* {
      if (stmt.kind != StmtKind::Return || stmt.expr == failure) return &stmt;
      const ir::Variable* result = make.variable("result", helper.result);
      const ir::Node chosen = make.conditional(make.load(stays), make.load(result), failure);
      return make.block(
          {make.declare(result, stmt.expr), make.statement(StmtKind::Return, chosen)});
    };
    copy->body = rewrite(make.program(), *make.block(code), {.on_stmt = unless_failed});
    return make_.call(*copy, call.operands);
  }

  static std::span<const ir::Stmt* const> children_of(const ir::Stmt* block) {
    return block != nullptr ? block->children : std::span<const ir::Stmt* const>();
  }

  static bool has_target(std::span<const ir::Stmt* const> list) {
    return llvm::any_of(list, [](const ir::Stmt* stmt) {
      return contains(*stmt, [](const ir::Stmt& each) {
        return each.kind == StmtKind::Label || each.kind == StmtKind::Case;
      });
    });
  }

  // As `found` is in `i < n && !found`, if only some iterations set it.
  void note_flag(const ir::Expr& test, const ir::Stmt& loop) {
    std::set<const ir::Variable*> used;
    ir::walk(test, {.on_expr = [&](const ir::Expr& expr) { used.insert(expr.variable); }});
    used.erase(nullptr);
    if (used.size() != 1 || !(*used.begin())->type->is_integral() || has_effect(&test)) return;
    const auto is_always_set = [&](const ir::Stmt* stmt) {
      return stmt->kind == StmtKind::Evaluate && mentions(stmt->expr, *used.begin());
    };
    if (llvm::none_of(loop.body->children, is_always_set) &&
        (loop.step == nullptr || !mentions(loop.step, *used.begin())))
      flags_.insert(*used.begin());
  }

  [[nodiscard]] bool is_exit(const ir::Stmt& stmt, bool is_inner) const {
    if (stmt.kind == StmtKind::Evaluate && stmt.expr->kind == ExprKind::Assign) {
      const ir::Variable* target = stmt.expr->operands[0]->variable;
      return flags_.contains(target) && !mentions(stmt.expr->operands[1], target);
    }
    if (stmt.kind == StmtKind::Return) return !ends_loop_ || ends_loop_(stmt.expr);
    return (stmt.kind == StmtKind::Break && !is_inner) ||
           (stmt.kind == StmtKind::Goto && labels_.contains(stmt.label));
  }

  // Whether it may jump, and stay in the loop.
  [[nodiscard]] bool may_skip(const ir::Stmt& stmt, bool is_inner) const {
    const std::set<std::string> labels = outer_labels(stmt);
    const auto returns_and_stays = [&](const ir::Stmt& each) {
      return each.kind == StmtKind::Return && !is_exit(each, is_inner);
    };
    return contains(stmt, returns_and_stays) || has_jump(stmt, StmtKind::Continue) ||
           (is_inner && has_jump(stmt, StmtKind::Break)) || !std::ranges::includes(labels_, labels);
  }

  [[nodiscard]] bool surely_leaves(std::span<const ir::Stmt* const> list, bool leaves,
                                   bool is_inner) const {
    for (const ir::Stmt* stmt : list) {
      const auto leaves_in = [&](const ir::Stmt* block) {
        return surely_leaves(children_of(block), false, is_inner);
      };
      if (is_exit(*stmt, is_inner) || (stmt->kind == StmtKind::Block && leaves_in(stmt)) ||
          (stmt->kind == StmtKind::If && leaves_in(stmt->body) && leaves_in(stmt->otherwise)))
        return true;
      if (may_skip(*stmt, is_inner)) return false;
    }
    return leaves;
  }

  ir::Builder& make_;
  const ir::Variable* goes_on_;
  ResultTest ends_loop_;
  std::set<std::string> labels_;
  std::set<const ir::Variable*> flags_;
};

}  // namespace

std::optional<Statements> without_exits(ir::Builder& make, const ir::Stmt& loop,
                                        const ir::Variable* goes_on) {
  if (jumps_from_expression(loop)) return std::nullopt;
  ExitRemover remover(make, loop, goes_on);
  ir::Stmt* straight = make.copy(loop);
  straight->body = make.block(remover.without(loop.body->children, false, false));
  const auto iteration = Restructurer(make).iteration_of(*straight, nullptr, "");
  if (!iteration) return std::nullopt;
  make.here = loop.location;
  Statements code;
  const bool is_tested_last = loop.kind == StmtKind::DoWhile;
  if (!is_tested_last && loop.expr != nullptr) remover.assume(loop.expr, true, code);
  llvm::append_range(code, *iteration);
  if (is_tested_last) remover.assume(loop.expr, true, code);
  return code;
}

Statements exit_labels(ir::Builder& make, const ir::Stmt& loop) {
  Statements code;
  for (const std::string& label : outer_labels(loop)) {
    ir::Stmt* stmt = make.statement(StmtKind::Label);
    stmt->label = label;
    code.push_back(stmt);
  }
  return code;
}

}  // namespace avx2cuda::wrap
