#include "choose/strategies/first_row.h"

#include "choose/loop_code.h"
#include "choose/strategies/carry_footprints.h"
#include "choose/strategies/mentions.h"
#include "ir/effects.h"
#include "ir/rewrite.h"
#include "wrap/restructure.h"

namespace avx2cuda::choose {

Site with_rows_alike(const Site& site) {
  Pass& pass = site.pass;
  Terms& terms = pass.terms;
  ir::Builder& make = pass.scratch;
  const LoopSummary& summary = *site.summary;
  const ir::Stmt* body = make.block(wrap::Restructurer(make).with_loops_inlined({site.stmt.body}));
  const Mentions in_body = Mentions::in(*body);
  const VariableSet pointed_to = variables_pointed_to(site);
  Footprints requirements;
  const auto outcome_of = [&](const ir::Expr& test) -> std::optional<bool> {
    const Mentions own = Mentions::in(*make.discard(&test));
    if (has_effect(&test) || own.touches_memory || meet(own.all, in_body.written) ||
        meet(own.all, in_body.declared) || meet(own.all, in_body.addressed) ||
        meet(own.all, pointed_to))
      return std::nullopt;
    const Term* value = pass.executor_at({.state = summary.iteration_start}).value_of(test);
    const auto in_row = [&](const Term* row) {
      return terms.at_iteration(value, summary.depth, row);
    };
    const auto is = [&](std::int64_t row, bool holds) {
      return in_row(terms.constant(row))->equals(holds ? 1 : 0);
    };
    const bool holds = is(1, true);
    if (!value->is_known() || !is(0, !holds) || !is(1, holds) || !is(2, holds)) return std::nullopt;
    requirements.push_back(
        parallel_requirement(terms.equal(in_row(terms.add(terms.counter(summary.depth), 1)),
                                         terms.constant(holds ? 1 : 0)),
                             test.location, "its rows are not alike"));
    return holds;
  };
  ir::Stmt* rows = resumed(make, site.stmt);
  rows->body = rewrite(
      make.program(), *body,
      {.on_stmt = [&](const ir::Stmt& stmt) -> const ir::Stmt* {
         const auto holds = stmt.kind == ir::StmtKind::If ? outcome_of(*stmt.expr) : std::nullopt;
         const ir::Stmt* taken = !holds ? &stmt : *holds ? stmt.body : stmt.otherwise;
         return taken != nullptr ? taken : make.block({});
       },
       .on_expr =
           [&](const ir::Expr& expr, const ir::Expr&) {
             const auto holds = expr.kind == ir::ExprKind::Conditional
                                    ? outcome_of(*expr.operands[0])
                                    : std::nullopt;
             return holds ? expr.operands[*holds ? 1 : 2] : &expr;
           }});
  Path path = site.start;
  make.here = site.stmt.location;
  if (!requirements.empty()) {
    path.tasks.push_back({Require{{all_iterations(summary, requirements, false)}}});
    ir::Renaming renaming;
    run_whole(
        pass,
        *make.branch(site.stmt.expr, {make.fresh(*iteration_of(make, site.stmt, {}), renaming)}),
        path);
  }
  Site alike = site_at(pass, site.region, *rows, path);
  alike.outcome = site.outcome;
  if (alike.summary->count == nullptr || !alike.summary->count->is_for_host())
    throw dataflow::Declined{"its first row changes its count"};
  return alike;
}

}  // namespace avx2cuda::choose
