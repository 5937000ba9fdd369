// A trial of an iteration runs it up to its first effect. A block tries later iterations in the
// present state, which the source may never pair with them. So a trial loads only where a real
// iteration has, and gives up where anything else could go wrong. See <avx2cuda/skim.h>.
#include <llvm/ADT/STLExtras.h>

#include "choose/loop_code.h"
#include "choose/strategies/shown_places.h"
#include "choose/strategies/split_chain.h"
#include "dataflow/object.h"
#include "ir/effects.h"
#include "ir/rewrite.h"
#include "ir/walk.h"
#include "wrap/operands.h"

namespace avx2cuda::choose {
namespace {

using ir::ExprKind;
using ir::StmtKind;

constexpr std::int64_t kMostTrialSteps = 64;

// Whether it chooses among values, of which `old` is one.
bool may_stay(const Term* value, const Term* old) {
  using enum analysis::Operation;
  const bool chooses = value->is(TermKind::Select) || value->is(TermKind::Pointer) ||
                       value->is(TermKind::Wrap) || value->is(TermKind::Bundle) ||
                       llvm::is_contained({Min, Max, Fmin, Fmax, Blend}, value->operation);
  return value == old ||
         (chooses && llvm::any_of(llvm::drop_begin(value->operands, value->is(TermKind::Select)),
                                  [&](const Term* each) { return may_stay(each, old); }));
}

bool is_in_variable(const ir::Expr& place) {
  const ExprKind kind = root_of(&place)->kind;
  return kind == ExprKind::Local || kind == ExprKind::Global;
}

// What no guard of a load or of an index makes safe.
bool is_risky(const ir::Expr& expr) {
  const ir::Effect effect = effect_of(expr);
  const bool divides = (expr.op == ir::Op::Div || expr.op == ir::Op::Rem) &&
                       !analysis::Element::of(*expr.operands[1]->type).is_float;
  const bool picks =
      expr.kind == ExprKind::Element || (expr.kind == ExprKind::Extract && expr.field == nullptr);
  return !effect.reads.empty() || !effect.writes.empty() || effect.fails || expr.body != nullptr ||
         ((divides || picks) && !is_literal(expr.operands[1])) ||
         (expr.field != nullptr && expr.field->bit_width != 0);
}

bool is_harmless(const ir::Function& function) {
  return llvm::none_of(ir::reachable_functions({&function}), [](const ir::Function* each) {
    return contains(*each->body,
                    [](const ir::Stmt& stmt) {
                      return stmt.is_loop() || stmt.kind == StmtKind::Label;
                    }) ||
           contains(*each->body, [](const ir::Expr& expr) {
             return is_risky(expr) || (expr.is_place() && !wrap::is_named_place(expr));
           });
  });
}

class TrialWriter {
 public:
  TrialWriter(ir::Builder& make, const LoopSummary& summary, const Slab& slab, Skim& skim)
      : make_(make),
        summary_(summary),
        slab_(slab),
        skim_(skim),
        address_(make.types().integer(8, false)),
        is_sure_(make.integer(make.types().boolean(), 1)),
        steps_(make.variable("steps", make.types().integer(4, true))) {}

  // False if it always gives up.
  bool write(const ir::Stmt& iteration) {
    if (contains(iteration, [](const ir::Stmt& stmt) { return stmt.kind == StmtKind::Label; }))
      return false;
    const ir::Stmt* trial = tried(iteration);
    ir::Statements& code = skim_.trial;
    code.insert(code.end(), {make_.store(make_.deref(make_.load(skim_.is_idle)), flag(false)),
                             make_.declare(steps_, make_.zero(steps_->type)), trial,
                             make_.store(make_.deref(make_.load(skim_.is_idle)), is_sure_)});
    return !always_gives_up(*trial);
  }

 private:
  static bool always_gives_up(const ir::Stmt& stmt) {
    if (stmt.kind == StmtKind::If)
      return stmt.otherwise != nullptr && always_gives_up(*stmt.body) &&
             always_gives_up(*stmt.otherwise);
    return stmt.kind == StmtKind::Return ||
           llvm::any_of(llvm::make_pointee_range(stmt.children), always_gives_up);
  }

  ir::Node flag(bool value) { return make_.integer(is_sure_->type, value ? 1 : 0); }
  const ir::Stmt* give_up() { return make_.statement(StmtKind::Return); }
  ir::Node doubtful(ir::Node value) {
    // Two in one expression must not write one variable.
    const ir::Variable* holds = make_.variable("guard_holds", is_sure_->type);
    skim_.trial.push_back(make_.declare(holds, flag(true)));
    is_sure_ = make_.logical(ExprKind::LogicalAnd, is_sure_, make_.load(holds));
    return make_.comma(make_.assign(make_.local(holds), flag(false)), value);
  }

  [[nodiscard]] bool is_state(const ir::Expr& place) const {
    return llvm::is_contained(skim_.state, root_of(&place)->variable);
  }

  bool can_try(ir::Node expr) {
    return expr == nullptr || !contains(*expr, [&](const ir::Expr& node) {
             if (node.function != nullptr) return !is_harmless(*node.function);
             if (!is_store(node)) return is_risky(node);
             return is_risky(node) || !wrap::is_named_place(*node.operands[0]) ||
                    is_state(*node.operands[0]);
           });
  }

  const ir::Variable* temporary(const std::string& name, const ir::Type* type) {
    const ir::Variable* variable = make_.variable(name, type);
    skim_.trial.push_back(make_.declare(variable));
    return variable;
  }

  ir::Node guarded_load(const ir::Expr& load) {
    const ir::Node pointer = make_.address_of(load.operands[0]);
    const ir::Variable* wanted = temporary("wanted", pointer->type);
    const ir::Variable* seen = skim_.addresses.emplace_back(make_.variable("seen", address_));
    const ir::Node address = make_.convert(make_.load(wanted), address_);
    const ir::Node known = make_.conditional(
        make_.load(skim_.is_real), make_.assign(make_.local(seen), address), make_.load(seen));
    return make_.comma(make_.assign(make_.local(wanted), pointer),
                       make_.conditional(make_.binary(ir::Op::Equal, known, address),
                                         make_.load(make_.deref(make_.load(wanted))),
                                         doubtful(make_.zero(load.type))));
  }

  ir::Node guarded_element(const ir::Expr& place) {
    const ir::Variable* index = temporary("index", address_);
    const ir::Node count = make_.integer(address_, place.operands[0]->operands[0]->type->count);
    const ir::Node fits = make_.binary(
        ir::Op::Less, make_.assign(make_.local(index), make_.convert(place.operands[1], address_)),
        count);
    return make_.index(place.operands[0],
                       make_.conditional(fits, make_.load(index), doubtful(make_.zero(address_))));
  }

  ir::Node guarded(ir::Node expr) {
    if (expr == nullptr) return nullptr;
    const auto on_expr = [&](const ir::Expr& node, const ir::Expr& /*original*/) {
      if (node.kind == ExprKind::Index && is_in_variable(node) && !is_literal(node.operands[1]))
        return guarded_element(node);
      const bool is_load = node.kind == ExprKind::Load && !is_in_variable(*node.operands[0]);
      const auto is_column = [&](const ir::Expr& part) {
        return llvm::is_contained(slab_.columns, part.variable);
      };
      return is_load && !contains(node, is_column) ? guarded_load(node) : &node;
    };
    return rewrite(make_.program(), *expr, {.on_expr = on_expr});
  }

  // As in `best = x < best ? x : best`.
  const ir::Stmt* tried_assignment(const ir::Expr& store) {
    const ir::Node place = store.operands[0];
    const auto changes = [&](const LoopCell& cell) {
      return cell.variable == root_of(place)->variable &&
             (cell.carried == nullptr || !may_stay(cell.end, cell.carried));
    };
    if (!wrap::is_named_place(*place) || !dataflow::is_single(*place->type) || !can_try(place) ||
        !can_try(store.operands[1]) || llvm::any_of(summary_.cells, changes))
      return give_up();
    const ir::Variable* value = make_.variable("new_value", place->type);
    return make_.block(
        {make_.declare(value, guarded(store.operands[1])),
         make_.branch(bits_differ(make_, make_.load(value), make_.load(place)), {give_up()})});
  }

  const ir::Stmt* tried(const ir::Stmt& stmt) {
    make_.here = stmt.location;
    ir::Stmt* made = make_.copy(stmt);
    const ir::Node expr = stmt.expr;
    const ir::Node step = stmt.step;
    if (stmt.kind == StmtKind::Evaluate && expr->kind == ExprKind::Assign &&
        is_state(*expr->operands[0]))
      return tried_assignment(*expr);
    if (!can_try(expr) || !can_try(step)) return give_up();
    made->children.clear();
    for (const ir::Stmt* child : stmt.children) {
      const ir::Stmt* own = tried(*child);
      // Later code may name it.
      if (child->kind == StmtKind::Declare && own->kind != StmtKind::Declare)
        made->children.push_back(make_.declare(child->variable, make_.zero(child->variable->type)));
      made->children.push_back(own);
    }
    made->expr = guarded(expr);
    made->step = guarded(step);
    for (const ir::Stmt** block : {&made->body, &made->otherwise}) {
      if (*block != nullptr) *block = tried(**block);
    }
    if (!stmt.is_loop()) return made;
    const ir::Node more =
        make_.update(ir::Op::Add, make_.local(steps_), make_.number(steps_->type, 1), steps_->type);
    const ir::Node is_long =
        make_.binary(ir::Op::Greater, more, make_.number(steps_->type, kMostTrialSteps));
    made->body = make_.block({make_.branch(is_long, {give_up()}), made->body});
    ir::Statements code = std::exchange(made->children, {});
    code.push_back(made);
    return make_.block(code);
  }

  ir::Builder& make_;
  const LoopSummary& summary_;
  const Slab& slab_;
  Skim& skim_;
  const ir::Type* address_;
  ir::Node is_sure_;
  const ir::Variable* steps_;
};

}  // namespace

std::optional<Skim> plan_skim(const Site& chain, const Slab& slab) {
  ir::Builder& make = chain.pass.scratch;
  const LoopSummary& summary = *chain.summary;
  Skim skim{.state = variables_of(summary.cells),
            .is_real = make.variable("is_real", make.types().boolean()),
            .is_idle = reference_to(make, "is_idle", make.types().boolean())};
  std::erase(skim.state, slab.position);
  const ir::Stmt* iteration =
      with_places_shown(make, {chain.pass.terms, chain.start.state, variables_of(summary.cells)},
                        *chain.stmt.body, std::not_fn(is_harmless));
  if (!TrialWriter(make, summary, slab, skim).write(*iteration)) return std::nullopt;
  return skim;
}

LoopCode build_skim(const ParallelLoop& loop, Workshop& shop) {
  ir::Builder& make = shop.make;
  const Skim& skim = loop.skim.value();
  LoopCode code;
  FrameState state(make, code);
  for (const ir::Variable* variable : skim.state) state.add(*variable);
  for (const ir::Variable* seen : skim.addresses) state.add(*seen, make.with_bits(seen->type, -1));
  code.iteration = {state.in_frame(loop.stmt->body)};
  InFrameCode& own = code.in_frame.value();
  own.functions = {{"_trial", {state.in_frame(make.block(skim.trial))}}};
  own.values = {{skim.is_real, "is_real"}, {skim.is_idle, "is_idle"}};
  return code;
}

}  // namespace avx2cuda::choose
