// Loops that data may end early. A search counts the iterations before the first that might, and
// stores nothing. Those then run as a loop without exits, and one group resumes the source's loop
// after them. So a search may stop too early, and only time is lost. See <avx2cuda/search.h>.
#include <llvm/ADT/STLExtras.h>

#include "choose/inspection.h"
#include "choose/strategies/carry_code.h"
#include "choose/strategies/carry_footprints.h"
#include "choose/strategies/list.h"
#include "ir/jumps.h"
#include "wrap/exits.h"
#include "wrap/restructure.h"

namespace avx2cuda::choose {
namespace {

using dataflow::Declined;
using Role = LoopCell::Role;

// No 32-bit counter wraps in so many.
constexpr std::int64_t kMostSearched = (std::int64_t{1} << 32) - 1;
// Fewer rows are better taken in turn, if their own loops can be spread.
constexpr std::int64_t kFewRows = 64;

bool is_carried(const LoopCell& cell, const LoopSummary& summary) {
  return cell.role == Role::Other &&
         summary.body.reads_older(*cell.variable, cell.bytes, summary.began);
}

// Whether complete iterations leave no trace but in counters and temporaries.
bool only_counts(const LoopSummary& summary) {
  return !summary.body.writes_memory && llvm::all_of(summary.cells, [&](const LoopCell& cell) {
    return cell.role == Role::Unchanged || summary.is_temporary(cell) ||
           (cell.role == Role::Induction && cell.period.empty() &&
            llvm::all_of(cell.steps, std::mem_fn(&Term::is_for_host)));
  });
}

bool has_hidden_loop(ir::Builder& make, const ir::Stmt& stmt) {
  wrap::Restructurer restructurer(make);
  const auto calls_one = [&](const ir::Expr& expr) {
    return expr.function != nullptr && restructurer.has_loop(*expr.function->body);
  };
  return contains(stmt, calls_one) || contains(stmt, [](const ir::Stmt& inner) {
           return !backward_targets(inner.children).empty();
         });
}

ir::Statements flattened(const ir::Statements& list) {
  ir::Statements code;
  for (const ir::Stmt* stmt : list) {
    llvm::append_range(
        code, stmt->kind == ir::StmtKind::Block ? flattened(stmt->children) : ir::Statements{stmt});
  }
  return code;
}

Footprints reads_through(Footprints footprints, const TermList& roots, bool keeps_writes) {
  std::erase_if(footprints, [&](const Footprint& each) {
    return each.kind == Footprint::Kind::Access &&
           (each.writes ? !keeps_writes : !is_through(each, roots));
  });
  for (Footprint& each : footprints) {
    each.is_uncertain = true;
    each.children = reads_through(std::move(each.children), roots, keeps_writes);
  }
  return footprints;
}

class SearchPlanner {
 public:
  explicit SearchPlanner(const Site& site)
      : site_(site),
        pass_(site.pass),
        terms_(site.pass.terms),
        make_(site.pass.scratch),
        index_(make_.types().integer(8, true)),
        path_(site.start) {}

  Verdict run() {
    make_.here = site_.stmt.location;
    const Term* count = site_.summary->count;
    most_ = terms_.constant(kMostSearched);
    if (count != nullptr && count->is_for_host()) most_ = terms_.minimum(count, most_);
    source_ = resumed(make_, site_.stmt);
    goes_on_ = declared("goes_on", make_.types().boolean());
    ParallelLoop whole = straightened();
    if (tests_last_value(*whole.summary)) {
      test_last();
      whole = straightened();
    }
    const bool is_plain = only_counts(*whole.summary);
    ParallelLoop loop = planned_test(whole);

    const ir::Variable* complete = declared("complete_iterations", index_);
    const Term* fetched =
        is_plain ? nullptr : terms_.host_variable(*complete, 0, analysis::Element::of(*index_), {});
    loop.search = {goes_on_, complete, fetched, path_.state};
    LoopOutcome outcome = site_.outcome;
    outcome.loop = std::make_shared<ParallelLoop>(loop);
    // What would make the whole call run in order must show before the host has waited.
    if (!is_plain && count != nullptr && count->is_for_host())
      path_.tasks.push_back(
          {Require{requirements_of(*site_.summary, site_.stmt.location, loop.guard)}});
    path_.tasks.push_back({outcome.loop});
    path_.outcomes.push_back(outcome);
    path_.has_parallel_loop = true;
    if (!is_plain) return with_complete_iterations(fetched);
    skip_and_resume(*whole.summary, *complete);
    return {path_};
  }

 private:
  const ir::Variable* declared(const std::string& name, const ir::Type* type) {
    const ir::Variable* variable = make_.variable(name, type);
    run_whole(pass_, *make_.declare(variable), path_);
    return variable;
  }

  const ir::Stmt* repeated(ir::Statements iteration, const Term* count) {
    make_.here = site_.stmt.location;
    const ir::Variable* left = declared("iterations_left", index_);
    pass_.give(path_, *left, count);
    ir::Stmt* loop = make_.statement(
        ir::StmtKind::For, make_.binary(ir::Op::Less, make_.zero(index_), make_.load(left)));
    loop->step = make_.update(ir::Op::Sub, make_.local(left), make_.integer(index_, 1), index_);
    loop->body = make_.block(std::move(iteration));
    return loop;
  }

  ir::Statements complete_iteration(const ir::Variable* goes_on) {
    const std::optional<ir::Statements> code = wrap::without_exits(make_, *source_, goes_on);
    if (!code) throw Declined{"it jumps"};
    return *code;
  }

  ParallelLoop straightened() {
    const ir::Node begins =
        is_entered_ != nullptr ? make_.load(is_entered_) : make_.integer(goes_on_->type, 1);
    ir::Statements iteration = {make_.store(make_.local(goes_on_), begins)};
    llvm::append_range(iteration,
                       wrap::Restructurer(make_).with_loops_inlined(complete_iteration(goes_on_)));
    return loop_over(iteration);
  }

  ParallelLoop loop_over(const ir::Statements& iteration) {
    const ir::Stmt* stmt = repeated(iteration, most_);
    return {.source = site_.region.stmt,
            .stmt = stmt,
            .summary = std::make_shared<LoopSummary>(pass_.executor_at(path_).summarize(*stmt)),
            .guard = path_.state.guard,
            .iteration = {},
            .build = build_search};
  }

  // As in `while (mask == 0) { p += 32; mask = ...; }`.
  [[nodiscard]] bool tests_last_value(const LoopSummary& summary) const {
    return source_->kind != ir::StmtKind::DoWhile && source_->expr != nullptr &&
           (source_->step == nullptr || !has_jump(*source_->body, ir::StmtKind::Continue)) &&
           llvm::any_of(summary.cells, [&](const LoopCell& cell) {
             return is_carried(cell, summary) && mentions(source_->expr, cell.variable);
           });
  }

  // The test then belongs to the iteration that it depends on.
  void test_last() {
    make_.here = site_.stmt.location;
    is_entered_ = make_.variable("is_entered", make_.types().boolean());
    run_whole(pass_, *make_.declare(is_entered_, source_->expr), path_);
    ir::Stmt* turned = make_.statement(ir::StmtKind::DoWhile, source_->expr);
    turned->body = source_->body;
    if (source_->step != nullptr) {
      ir::Statements body = source_->body->children;
      body.push_back(make_.evaluate(source_->step));
      turned->body = make_.block(body);
    }
    source_ = turned;
  }

  // Past the exit, the search runs on values that the source would never have seen.
  [[nodiscard]] bool can_run_as_it_is(const ParallelLoop& loop) const {
    const LoopSummary& summary = *loop.summary;
    const analysis::Hazards& hazards = summary.body.hazards;
    const auto steers = [&](const LoopCell& cell) {
      if (!is_carried(cell, summary)) return false;
      return llvm::is_contained(summary.body.observed, cell.carried) ||
             std::ranges::find(summary.cells, goes_on_, &LoopCell::variable)
                 ->end->depends_on(cell.carried);
    };
    return !summary.body.writes_memory && summary.body.failures.empty() && !hazards.divides &&
           hazards.overrun.empty() && llvm::none_of(summary.cells, steers) &&
           !(hazards.may_never_end && has_hidden_loop(make_, *loop.stmt));
  }

  // The work after an iteration's last exit, unless that bears on later tests.
  std::optional<ParallelLoop> without_later_work(const ParallelLoop& whole) {
    const std::vector<LoopCell>& cells = whole.summary->cells;
    ir::Statements code = flattened(whole.stmt->body->children);
    const auto last_test = llvm::find_if(llvm::reverse(code), [&](const ir::Stmt* stmt) {
      return contains(*stmt, [&](const ir::Expr& expr) { return expr.variable == goes_on_; });
    });
    const auto does_work = [&](const ir::Stmt* stmt) {
      return stmt->kind != ir::StmtKind::Evaluate || does_more_than_count(*stmt->expr, cells);
    };
    code.erase(std::remove_if(last_test.base(), code.end(), does_work), code.end());
    ParallelLoop cut = loop_over(code);
    const auto is_unaffected = [&](const LoopCell& cell) {
      const LoopSummary& summary = *cut.summary;
      if (cell.variable == goes_on_ ||
          !summary.body.reads_older(*cell.variable, cell.bytes, summary.began))
        return true;
      const auto own = llvm::find_if(summary.cells, [&](const LoopCell& each) {
        return each.variable == cell.variable && each.bytes.overlaps(cell.bytes);
      });
      // It may be unchanged only because the later work puts it back.
      if (own == summary.cells.end()) return cell.role == Role::Unchanged;
      return cell.role != Role::Other && own->bytes == cell.bytes && own->start == cell.start;
    };
    if (llvm::all_of(cells, is_unaffected) && can_run_as_it_is(cut)) return cut;
    return std::nullopt;
  }

  // Leaves in the loop what the search runs.
  void isolate_test(ParallelLoop& loop) {
    if (!can_run_as_it_is(loop)) {
      try {
        loop.carries = carry::plan_test(make_.program(), terms_,
                                        *iteration_of(make_, *loop.stmt, loop.summary->cells),
                                        *loop.summary, *goes_on_);
        tested_ = loop.carries->tested_roots;
        return;
      } catch (const Declined&) {
        const std::optional<ParallelLoop> cut = without_later_work(loop);
        if (!cut) throw;
        loop = *cut;
      }
    }
    for_each_access(loop.summary->body.footprints,
                    [&](const Footprint& access) { unite(tested_, access.base->bases); });
  }

  ParallelLoop planned_test(const ParallelLoop& whole) {
    const LoopSummary& summary = *whole.summary;
    if (summary.has_other_exits || summary.count == nullptr) throw Declined{"it jumps"};
    const Footprints& all = summary.body.footprints;
    ParallelLoop loop = whole;
    isolate_test(loop);
    for (const Term* table : loop.summary->body.hazards.overrun) {
      if (llvm::is_contained(tested_, table))
        throw Declined{"past the exit, an index might leave '" + table->object->source().name +
                       "'"};
    }
    loop.footprints = reads_through(loop.summary->body.footprints, tested_, false);
    loop.accesses = resolve(terms_, *loop.footprints, pass_.extents);
    for_each_access(loop.accesses, [](const Footprint& access) {
      if (access.offset == nullptr)
        throw Declined{"only the data shows where its test reads", access.location};
    });
    TermList others;
    for (const Term* base : written_roots(all)) unite(others, base->bases);
    std::erase_if(others, [&](const Term* root) { return llvm::is_contained(tested_, root); });
    if (objection_beyond_values(
            *whole.stmt, summary,
            resolve(terms_, without_accesses_through(reads_through(all, tested_, true), others),
                    pass_.extents)))
      throw Declined{"its test reads what earlier iterations store"};
    return loop;
  }

  const ir::Stmt* rest_of_loop(ir::Statements code) {
    make_.here = site_.stmt.location;
    code.push_back(source_);
    if (is_entered_ != nullptr) code = {make_.branch(make_.load(is_entered_), code)};
    llvm::append_range(code, wrap::exit_labels(make_, *source_));
    return make_.block(code);
  }

  Run& resume(Path& path) {
    run_whole(pass_, *rest_of_loop({}), path);
    Run& run = std::get<Run>(path.tasks.back().work);
    run.ends_soon = true;
    return run;
  }

  // The whole loop's effects cover those of its rest, and tell later code more.
  void skip_and_resume(const LoopSummary& summary, const ir::Variable& complete) {
    ir::Node skipped = make_.load(&complete);
    const auto is_lost = [&](const LoopCell& cell) {
      return summary.is_temporary(cell) && cell.variable != goes_on_;
    };
    // The last complete iteration runs again, for its temporaries.
    if (llvm::any_of(summary.cells, is_lost)) {
      const ir::Node has_one = make_.binary(ir::Op::Less, make_.zero(index_), skipped);
      skipped = make_.binary(ir::Op::Sub, skipped, make_.convert(has_one, index_));
    }
    Workshop shop(make_, terms_);
    ir::Statements skips;
    ir::Variables uses = {&complete};
    for (const LoopCell& cell : summary.cells) {
      if (!cell.counts() || !site_.start.state.has(*cell.variable)) continue;
      skips.push_back(shop.advance(cell, terms_.constant(1), skipped));
      uses.push_back(cell.variable);
    }
    for (const auto& [variable, term] : shop.given) {
      pass_.give(path_, *variable, term);
      uses.push_back(variable);
    }
    Run& run = resume(path_);
    run.stmt = rest_of_loop(skips);
    llvm::append_range(run.uses, uses);
  }

  // If a call shows that the test may read what is stored, the search's result is of no use.
  Verdict with_complete_iterations(const Term* count) {
    if (pass_.needs.stays_whole) return Verdict::no("the host cannot wait for it");
    const ir::Stmt* loop = repeated(complete_iteration(nullptr), count);
    const auto checks = [&](const LoopSummary& summary) {
      return reads_apart_from_earlier_writes(terms_,
                                             reads_through(summary.body.footprints, tested_, true));
    };
    Verdict spread =
        judge_rewritten(site_, *loop, path_.fork(), {.checks = checks, .may_go_on = true});
    if (!spread.path) return spread;
    resume(*spread.path);
    Path in_order = path_.fork();
    run_whole(pass_, *rest_of_loop({}), in_order);
    spread.path->state = in_order.state;
    if (pass_.needs.attempts()) {
      join(pass_, {.location = site_.stmt.location, .sides = {}},
           {std::move(*spread.path), std::move(in_order)}, path_);
    } else {
      path_.append(std::move(*spread.path));
    }
    // Most searches are short, so this one is no reason for the host to run a loop around it.
    path_.has_long_parallel_loop = false;
    return {path_};
  }

  const Site& site_;
  Pass& pass_;
  Terms& terms_;
  ir::Builder& make_;
  const ir::Type* index_;
  Path path_;
  const Term* most_ = nullptr;
  const ir::Stmt* source_ = nullptr;
  const ir::Variable* goes_on_ = nullptr;
  const ir::Variable* is_entered_ = nullptr;
  TermList tested_;  // The roots that the search reads.
};

Path or_rounds_if_few(const Site& site, Path searched) {
  const Term* count = site.summary->count;
  if (count == nullptr || !count->is_for_host() || !site.summary->body.workload.has_loop)
    return searched;
  std::optional<Path> rounds = kRounds.judge(site).path;
  if (!rounds) return searched;
  const Term* is_few = site.pass.terms.less(count, site.pass.terms.constant(kFewRows));
  if (is_few->is_constant()) return is_few->value != 0 ? *rounds : searched;
  Path path = site.start;
  join(site.pass, {.location = site.stmt.location, .condition = is_few, .sides = {}},
       {std::move(*rounds), std::move(searched)}, path);
  return path;
}

Verdict judge_search(const Site& site) {
  if (!site.summary->has_other_exits) return Verdict::no("no data ends it");
  if (auto reason = site.hindrance_to_passes(); !reason.empty()) return Verdict::no(reason);
  if (site.outcome.may_be_tail) return Verdict::no("it is scalar code that begins where data says");
  if (site.pass.needs.unsearched.contains(site.region.stmt))
    return Verdict::no("parallel loops need pointers from kernels");
  try {
    Verdict verdict = SearchPlanner(site).run();
    if (verdict.path) verdict.path = or_rounds_if_few(site, std::move(*verdict.path));
    return verdict;
  } catch (const Declined& declined) {
    return near_miss(site, declined.cause, declined.location);
  }
}

}  // namespace

const Strategy kSearch{.name = "search",
                       .judge = judge_search,
                       .keeps_iterations_whole = false,
                       .is_one_attempt = false};

}  // namespace avx2cuda::choose
