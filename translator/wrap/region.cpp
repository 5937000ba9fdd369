#include "wrap/region.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/effects.h"
#include "ir/jumps.h"
#include "wrap/bulk_calls.h"
#include "wrap/restructure.h"

namespace avx2cuda::wrap {
namespace {

using ir::StmtKind;
using Kind = Region::Kind;

bool uses_heap(const ir::Stmt& stmt) {
  return contains(stmt, [](const ir::Expr& expr) {
    return expr.function != nullptr ? expr.function->needs_host : is_heap_call(expr);
  });
}

class RegionFinder {
 public:
  explicit RegionFinder(ir::Builder& make) : make_(make), restructurer_(make) {}

  Regions of(const ir::Statements& list) {
    Regions regions;
    for (const ir::Stmt* stmt : list) add(*stmt, regions);
    return regions;
  }

 private:
  void add(const ir::Stmt& stmt, Regions& regions) {
    make_.here = stmt.location;
    const auto list =
        stmt.kind == StmtKind::Block ? restructurer_.without_labels(stmt.children) : std::nullopt;
    if (!list || find_goto_between(*list) != nullptr)
      return regions.push_back(restructurer_.has_loop(stmt) || may_leave(stmt) ? divided(stmt)
                                                                               : plain(stmt));
    for (const ir::Stmt* child : *list) add(*child, regions);
  }

  static Region plain(const ir::Stmt& stmt, const ir::Statements& parts = {}) {
    const ir::Stmt* jump = find_goto_between(parts);
    const auto is_target = [&](const ir::Stmt& each) {
      return each.kind == StmtKind::Label && each.label == jump->label;
    };
    const bool enters_a_part = jump != nullptr && llvm::any_of(parts, [&](const ir::Stmt* part) {
                                 return !is_target(*part) && contains(*part, is_target);
                               });
    return {.stmt = &stmt, .jump = enters_a_part ? jump : nullptr};
  }

  Region divided(const ir::Stmt& stmt) {
    if (stmt.kind == StmtKind::Block && stmt.children[0]->is_loop()) {
      const bool is_all = stmt.children.size() == 2 && stmt.children[1]->kind == StmtKind::Label;
      Region first = loop(*stmt.children[0], is_all ? stmt.children[1]->label : "");
      return {.kind = is_all ? Kind::Labelled : Kind::Tangled, .stmt = &stmt, .start = {first}};
    }
    std::optional<ir::Statements> list = restructurer_.inline_call(stmt);
    if (!list && is_bulk_call(stmt)) list = as_loops(make_, stmt);
    if (!list) list = restructurer_.without_breaks(stmt);
    if (list && find_goto_between(*list) != nullptr) return plain(stmt, *list);
    if (list) return {.kind = Kind::Expanded, .stmt = &stmt, .start = of(*list)};
    if (stmt.is_loop()) return loop(stmt);
    const bool has_two_sides =
        stmt.kind == StmtKind::If && find_escaping_goto(*stmt.body) == nullptr &&
        (stmt.otherwise == nullptr || find_escaping_goto(*stmt.otherwise) == nullptr);
    return has_two_sides ? branch(stmt) : plain(stmt, stmt.children);
  }

  const ir::Stmt* declare_flag(ir::Node condition) {
    return make_.declare(make_.variable("condition", condition->type), condition);
  }

  Region branch(const ir::Stmt& stmt) {
    const ir::Stmt* test = declare_flag(stmt.expr);
    const ir::Stmt* negation = declare_flag(make_.unary(ir::Op::Not, make_.load(test->variable)));
    return {.kind = Kind::Branch,
            .stmt = &stmt,
            .test = of({test}),
            .flag = test->variable,
            .negation = negation,
            .uses_heap = uses_heap(stmt),
            .may_leave = may_leave(stmt),
            .body = of({stmt.body}),
            .otherwise = stmt.otherwise != nullptr ? of({stmt.otherwise}) : Regions{}};
  }

  // `label` follows it, if jumps lead there.
  Region loop(const ir::Stmt& stmt, const std::string& label = "") {
    Region region{.kind = Kind::Loop, .stmt = &stmt, .start = of(stmt.children)};
    make_.here = stmt.location;
    if (!restructurer_.has_loop({.expr = stmt.expr, .step = stmt.step, .body = stmt.body}))
      return region;
    const bool may_jump = has_jump(*stmt.body, StmtKind::Break) || !label.empty();
    const ir::Variable* has_left =
        may_jump ? make_.variable("has_left", make_.types().boolean()) : nullptr;
    const auto iteration = restructurer_.iteration_of(stmt, has_left, label);
    if (!iteration || (stmt.expr == nullptr && !may_jump)) return region;
    make_.here = stmt.location;
    ir::Node condition = stmt.expr;
    if (may_jump) {
      region.has_left = make_.declare(has_left, make_.integer(has_left->type, 0));
      const ir::Node stays = make_.unary(ir::Op::Not, make_.load(has_left));
      condition =
          condition != nullptr ? make_.logical(ir::ExprKind::LogicalAnd, stays, condition) : stays;
    }
    const ir::Stmt* test = declare_flag(condition);
    const ir::Variable* outer = std::exchange(has_left_, has_left);
    region.flag = test->variable;
    region.test = of({test});
    region.body = of(*iteration);
    has_left_ = outer;
    return region;
  }

  [[nodiscard]] bool may_leave(const ir::Stmt& stmt) const {
    return has_left_ != nullptr && stmt.kind == StmtKind::If &&
           contains(stmt, [&](const ir::Expr& expr) {
             return expr.kind == ir::ExprKind::Assign && expr.operands[0]->variable == has_left_;
           });
  }

  const ir::Variable* has_left_ = nullptr;  // Of the innermost loop.
  ir::Builder& make_;
  Restructurer restructurer_;
};

}  // namespace

const ir::Stmt* find_goto_between(const ir::Statements& list) {
  for (const ir::Stmt* stmt : list) {
    if (const ir::Stmt* jump = find_escaping_goto(*stmt)) return jump;
  }
  return nullptr;
}

Regions regions_of(ir::Builder& make, const ir::Stmt& stmt) {
  return RegionFinder(make).of({&stmt});
}

}  // namespace avx2cuda::wrap
