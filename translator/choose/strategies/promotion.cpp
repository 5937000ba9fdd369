// Loops that accumulate in memory, as in `*total += x[i]`. The accumulator is promoted to a local
// variable while the loop runs, and each call checks that nothing else in the loop touches it.
#include <llvm/ADT/STLExtras.h>

#include "choose/loop_code.h"
#include "choose/strategies/list.h"
#include "choose/strategies/shown_places.h"
#include "ir/effects.h"
#include "ir/rewrite.h"
#include "ir/walk.h"

namespace avx2cuda::choose {
namespace {

using analysis::Element;
using analysis::Executor;
using analysis::size_of;

struct Promotion {
  const ir::Expr* target = nullptr;  // Of an assignment.
  const Term* address = nullptr;
  // Conditions for the host. Only under the first is the place known to exist.
  const Term* is_touched = nullptr;
  const Term* may_be_touched = nullptr;
  std::vector<const ir::Expr*> mentions{};
};

class PromotionFinder {
 public:
  PromotionFinder(Terms& terms, Executor& executor, const LoopSummary& summary)
      : terms_(terms),
        executor_(executor),
        summary_(summary),
        loop_{terms, executor.state, variables_of(summary.cells)} {}

  std::vector<Promotion> find(const ir::Stmt& body) {
    ir::walk(body, {.on_expr = [&](const ir::Expr& expr) {
               if (is_store(expr)) consider(*expr.operands[0]);
             }});
    ir::walk(body, {.on_expr = [&](const ir::Expr& expr) {
               if (Promotion* promotion = promotion_of(expr)) promotion->mentions.push_back(&expr);
             }});
    return found_;
  }

 private:
  // Null unless it is a number at one place in every iteration.
  const Term* address_of(const ir::Expr& place) {
    const bool is_number = place.type->is_integral() || place.type->is(ir::TypeKind::Float) ||
                           (place.type->is(ir::TypeKind::Vector) && place.type->size >= 16);
    const bool is_bit_field = place.field != nullptr && place.field->bit_width != 0;
    if (!place.is_place() || root_of(&place)->variable != nullptr || !is_number || is_bit_field ||
        !loop_.is_fixed(place))
      return nullptr;
    return executor_.value_of(place);
  }

  Promotion* promotion_of(const ir::Expr& place) {
    const Term* address = address_of(place);
    const auto same = llvm::find_if(found_, [&](const Promotion& promotion) {
      const ir::Type& type = *promotion.target->type;
      return promotion.address == address && type.kind == place.type->kind &&
             type.size == place.type->size && Element::of(type) == Element::of(*place.type);
    });
    return same != found_.end() ? &*same : nullptr;
  }

  void consider(const ir::Expr& target) {
    const Term* address = address_of(target);
    if (address == nullptr || !address->is_known() || promotion_of(target) != nullptr) return;
    Promotion promotion{&target, address, terms_.constant(0), terms_.constant(0)};
    find_touches(footprints_of(summary_, {}, {}), terms_.constant(1), true, promotion);
    if (!promotion.is_touched->equals(0)) found_.push_back(promotion);
  }

  // The footprints happen only under `reached`, and always then if `is_sure`.
  void find_touches(const Footprints& footprints, const Term* reached, bool is_sure,
                    Promotion& promotion) {
    for (const Footprint& footprint : footprints) {
      TermList conditions = footprint.guard;
      if (footprint.count != nullptr) {
        conditions.push_back(terms_.less(terms_.constant(0), footprint.count));
      }
      const bool is_foreseen = std::erase_if(conditions, std::not_fn(&Term::is_for_host)) == 0 &&
                               is_sure && !footprint.is_uncertain;
      const Term* condition = terms_.both(reached, terms_.all(conditions));
      find_touches(footprint.children, condition, is_foreseen, promotion);
      if (footprint.base != promotion.address->operands[0] ||
          footprint.offset != promotion.address->operands[1] ||
          !footprint.bytes->equals(size_of(*promotion.target->type))) {
        continue;
      }
      promotion.may_be_touched = terms_.either(promotion.may_be_touched, condition);
      if (is_foreseen) promotion.is_touched = terms_.either(promotion.is_touched, condition);
    }
  }

  Terms& terms_;
  Executor& executor_;
  const LoopSummary& summary_;
  Invariants loop_;
  std::vector<Promotion> found_;
};

// The first iteration pretends to write the places. That keeps the other iterations away from them,
// and an inner check does the same for its own accesses. It also stands for the original's
// accesses, should the call run on one group.
Footprint left_alone(Terms& terms, const std::vector<Promotion>& promotions,
                     const LoopSummary& summary) {
  std::vector<Footprints> sides = {summary.body.footprints};
  for (const Promotion& promotion : promotions) {
    sides.push_back({{.location = promotion.target->location,
                      .guard = {promotion.may_be_touched},
                      .base = promotion.address->operands[0],
                      .offset = promotion.address->operands[1],
                      .bytes = terms.constant(size_of(*promotion.target->type)),
                      .writes = true,
                      .is_uncertain = true}});
  }
  Footprint check = kept_apart(terms, sides);
  check.guard = {terms.less(terms.counter(summary.depth), terms.constant(1))};
  return check;
}

// What diagnostics call a place.
std::string spelling_of(const ir::Expr& place) {
  if (place.variable != nullptr) return place.variable->source().name;
  if (place.field != nullptr) return place.field->name;
  if (place.operands.empty()) return "...";
  const ir::Expr& operand = *place.operands[0];
  const std::string whole = spelling_of(operand);
  if (place.kind == ir::ExprKind::Index) return whole + "[...]";
  if (place.kind != ir::ExprKind::Deref) return whole;
  const ir::Variable* pointer = operand.operands.empty() ? nullptr : operand.operands[0]->variable;
  return pointer != nullptr && pointer->is_reference ? whole : "*" + whole;
}

struct PromotedCode {
  ir::Statements before{};
  std::map<ir::Node, const ir::Variable*> places{};
  ir::Statements after{};
};

// The loop might never have stored the value, so it goes back only if its bits have changed.
void promote(ir::Builder& make, const Promotion& promotion, const ir::Variable* is_touched,
             PromotedCode& code) {
  const ir::Type& stored = *promotion.target->type;
  const ir::Type* type = stored.is(ir::TypeKind::Bool)
                             ? make.types().boolean()
                             : type_of(make, Element::of(stored), size_of(stored));
  ir::Variable* running = make.variable("running", type);
  running->origin = make.program().make(ir::Variable{.name = spelling_of(*promotion.target)});
  const ir::Variable* initial = make.variable("initial", type);
  for (const ir::Node mention : promotion.mentions) code.places[mention] = running;

  const ir::Node value = make.bit_cast(make.load(promotion.target), type);
  code.before.push_back(
      make.declare(initial, make.conditional(make.load(is_touched), value, make.zero(type))));
  code.before.push_back(make.declare(running, make.load(initial)));
  const ir::Stmt* store = make.branch(bits_differ(make, make.load(running), make.load(initial)),
                                      {make.store(promotion.target, make.load(running))});
  code.after.push_back(make.branch(make.load(is_touched), {store}));
}

// The places become variables, except where their address is taken.
const ir::Stmt* rewritten(ir::Builder& make, const ir::Stmt& loop, const PromotedCode& code) {
  const auto whole_expr = [&](const ir::Expr& expr) -> ir::Node {
    if (expr.kind == ir::ExprKind::AddressOf && code.places.contains(expr.operands[0]))
      return &expr;
    return code.places.contains(&expr) ? make.local(code.places.at(&expr)) : nullptr;
  };
  return rewrite(make.program(), loop, {.whole_expr = whole_expr});
}

Verdict judge_promotion(const Site& site) {
  if (!site.independence.meets_in_memory) return Verdict::no("memory is not what keeps it serial");
  if (auto reason = site.hindrance_to_rewriting(); !reason.empty()) return Verdict::no(reason);
  Pass& pass = site.pass;
  Terms& terms = pass.terms;
  bool has_fixed_store = false;
  for_each_access(site.accesses, [&](const Footprint& access) {
    has_fixed_store |= access.writes && access.offset != nullptr && access.offset->counters == 0;
  });
  ir::Builder& make = pass.scratch;

  ir::Stmt* loop = resumed(make, site.stmt);
  if (has_fixed_store)
    loop->body =
        with_places_shown(make, {terms, site.start.state, variables_of(site.summary->cells)},
                          *loop->body, takes_pointer);
  const std::vector<Promotion> promotions =
      PromotionFinder(terms, pass.executor_at(site.start), *site.summary).find(*loop->body);
  if (promotions.empty()) return Verdict::no("it stores to no number at a fixed place");

  make.here = site.stmt.location;
  Path path = site.start;
  PromotedCode code;
  for (const Promotion& promotion : promotions) {
    if (promotion.is_touched != promotion.may_be_touched) {
      const Term* is_foreseen =
          terms.either(promotion.is_touched, terms.negation(promotion.may_be_touched));
      path.tasks.push_back({Require{{parallel_requirement(
          is_foreseen, site.stmt.location, "only the data shows whether its accumulator is touched",
          path.state.guard)}}});
    }
    const ir::Variable* is_touched = make.variable("is_touched", make.types().boolean());
    pass.give(path, *is_touched, promotion.is_touched);
    promote(make, promotion, is_touched, code);
  }
  for (const ir::Stmt* stmt : code.before) run_whole(pass, *stmt, path);
  const auto checks = [&](const LoopSummary& summary) {
    return Footprints{left_alone(terms, promotions, summary)};
  };
  Verdict verdict =
      judge_rewritten(site, *rewritten(make, *loop, code), std::move(path), {.checks = checks});
  if (!verdict.path) return verdict;
  for (const ir::Stmt* stmt : code.after) run_whole(pass, *stmt, *verdict.path);
  return verdict;
}

}  // namespace

const Strategy kPromotion{.name = "promotion", .judge = judge_promotion};

}  // namespace avx2cuda::choose
