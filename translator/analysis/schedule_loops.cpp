// Parallel loops, and nests of them.
#include <llvm/ADT/STLExtras.h>

#include "analysis/lanes.h"
#include "analysis/sampling.h"
#include "analysis/scheduler.h"
#include "ir/walk.h"

namespace avx2cuda::analysis {
namespace {

using ir::ExprKind;
using ir::StmtKind;
using Role = LoopCell::Role;

constexpr std::size_t kMaxRank = 3;
constexpr std::int64_t kFewIterations = 16;
constexpr std::int64_t kMinorIterations = 1024;
// A counter that no loop of the source has.
constexpr unsigned kSpareDepth = 63;

Footprint requirement(const Term* condition, const TermList& guard) {
  return {.kind = Footprint::Kind::Requirement,
          .guard = guard,
          .condition = condition,
          .is_only_for_parallel = true};
}

// A float counts exactly while it stays within the width of its significand.
const Term* counts_exactly(Terms& terms, const LoopCell& cell, const Term* count) {
  const std::int64_t room =
      (std::int64_t{1} << (cell.element.bytes == 4 ? 24 : 53)) - cell.largest_initial;
  std::int64_t step = 1;
  for (const Term* lane : cell.steps) step = std::max(step, std::abs(lane->value));
  return terms.less(count, terms.constant((room / step) + 1));
}

Footprints only_writes(Footprints footprints) {
  std::erase_if(footprints, [](const Footprint& footprint) {
    return footprint.kind != Footprint::Kind::Loop && !footprint.writes;
  });
  for (Footprint& footprint : footprints) {
    footprint.is_independent = false;
    footprint.children = only_writes(footprint.children);
  }
  return footprints;
}

// Two made-up iterations, which are independent only if the reads miss all the writes.
Footprint kept_apart(Terms& terms, const Footprints& reads, const Footprints& writes) {
  const Term* is_first = terms.less(terms.counter(kSpareDepth), terms.constant(1));
  Footprint pair{.kind = Footprint::Kind::Loop,
                 .depth = kSpareDepth,
                 .count = terms.constant(2),
                 .is_independent = true};
  for (const bool is_read : {true, false}) {
    for (Footprint footprint : is_read ? reads : only_writes(writes)) {
      footprint.guard.insert(footprint.guard.begin(),
                             is_read ? is_first : terms.negation(is_first));
      pair.children.push_back(footprint);
    }
  }
  return pair;
}

}  // namespace

bool Scheduler::plan_loop(const ir::Stmt& loop) {
  plan(loop.children);
  const Peeks::Mark before = peeks_.mark();
  const LoopSummary summary = executor_.summarize(loop);
  const Workload& workload = summary.body.workload;
  const Term* count =
      summary.count != nullptr && summary.count->is_known() ? summary.count : nullptr;
  const auto is_at_most = [&](std::int64_t most) {
    return count != nullptr && count->is_constant() && count->value <= most && !workload.has_loop;
  };
  if (is_at_most(kFewIterations) || (count != nullptr && count->equals(0))) return false;

  const Footprints accesses = resolve(terms_, summary.body.footprints, extents_);
  const unsigned vouched_levels = std::max(loop.promise.given ? loop.promise.collapse : 0,
                                           progress_.nest ? progress_.nest->vouched_levels : 0);
  Independence independence =
      judge_loop(terms_, builder_, loop, summary, accesses, options_, vouched_levels > 0);
  if (const auto ban = bans_.parallel_loops.find(Bans::site(loop.location));
      ban != bans_.parallel_loops.end()) {
    independence.objection = ban->second;
  }
  ParallelLoop candidate{loop, summary, independence, accesses};
  candidate.outcome.report.location = loop.location;
  candidate.outcome.weight = weight_of(count, accesses, workload);
  candidate.outcome.is_minor = is_at_most(kMinorIterations);
  candidate.is_short = count != nullptr && !workload.has_loop && is_short(count);
  if (!independence.objection && jumps_out_of(loop))
    independence.objection = early_exit_objection(loop.location);
  candidate.vouched_levels = vouched_levels;
  const bool reduces = !independence.reductions.empty();
  if (progress_.nest) {
    // The runtime takes a promise for all levels of a nest or for none.
    const bool lacks_promise =
        progress_.nest->rests_on_promise ? vouched_levels == 0 : independence.rests_on_promise;
    if (independence.objection || lacks_promise || reduces || count->counters != 0 ||
        !summary.ends_at_header || progress_.nest->counts.size() == kMaxRank) {
      return false;
    }
  } else if (independence.objection) {
    const std::size_t outcomes = progress_.outcomes.size();
    if (workload.has_loop && attempt([&] { return plan_on_host(loop, before); })) {
      for (LoopOutcome& inner : llvm::drop_begin(progress_.outcomes, outcomes)) {
        inner.weight *= weight_of(count, {}, {.operations = 1});
      }
      return true;
    }
    // An inner loop's objection is the one to act on only if this loop has none of its own.
    progress_.outcomes.resize(outcomes);
    candidate.outcome.objection = independence.objection;
    if (!candidate.is_short) progress_.outcomes.push_back(candidate.outcome);
    return false;
  } else if (reduces && candidate.is_short) {
    return false;
  }
  if (!attempt([&] { return plan_by_shape(candidate, before); })) plan_parallel(candidate);
  return true;
}

// A nest that cannot be spread has one group for each row, which is too few for a few long rows.
// So the call chooses between that and a host loop that launches the inner loops.
bool Scheduler::plan_by_shape(ParallelLoop& loop, Peeks::Mark mark) {
  // A round of launches takes about as long as this many iterations on one group.
  constexpr std::int64_t kIterationsPerRound = 128;
  const auto inner = llvm::find_if(loop.accesses, [](const Footprint& footprint) {
    return footprint.kind == Footprint::Kind::Loop && footprint.count->counters == 0 &&
           !is_short(footprint.count);
  });
  if (progress_.nest || inner == loop.accesses.end() || loop.independence.rests_on_promise)
    return false;
  bool can_spread = false;
  attempt([&] {
    can_spread = loop.independence.reductions.empty() && spread(loop);
    return false;
  });
  if (can_spread) return false;

  const Term* has_long_rows =
      terms_.less(terms_.scale(loop.summary.count, kIterationsPerRound), inner->count);
  bool has_host_loop = false;
  plan_alternatives(has_long_rows, {}, loop.stmt.location, [&](int side) {
    const std::size_t outcomes = progress_.outcomes.size();
    if (side == 1) return has_host_loop ? plan_parallel(loop) : void();
    has_host_loop = plan_on_host(loop.stmt, mark);
    loop.outcome.reorders_floats = llvm::any_of(llvm::drop_begin(progress_.outcomes, outcomes),
                                                std::mem_fn(&LoopOutcome::reorders_floats));
    progress_.outcomes.resize(outcomes);
  });
  loop.outcome.reorders_floats &= has_host_loop;
  return has_host_loop;
}

void Scheduler::plan_parallel(ParallelLoop& loop) {
  const LoopSummary& summary = loop.summary;
  Footprints requirements = footprints_of(summary, loop.stmt.location, executor_.state.guard);
  requirements.pop_back();
  for (const LoopCell& cell : summary.cells) {
    if (cell.role != Role::FloatInduction) continue;
    requirements.push_back(
        requirement(counts_exactly(terms_, cell, summary.count), executor_.state.guard));
  }
  add_requirements(requirements);

  if (!loop.independence.reductions.empty()) {
    plan_reduction(loop);
  } else if (summary.body.workload.has_loop && attempt([&] { return spread(loop); })) {
    leave_loop(loop, nullptr, {});
  } else {
    const Definitions before = progress_.definitions;
    Kernel* kernel = loop_kernel(loop);
    const Piece* iteration = plan_iteration(loop, kernel, nullptr);
    const Definitions inside = std::exchange(progress_.definitions, before);
    add_parallel_step(loop, summary.body.footprints, {kernel});
    leave_loop(loop, iteration, inside);
  }
  ++progress_.parallel_loops;
  if (!loop.is_short) ++progress_.long_parallel_loops;

  // What is left is the iteration in which the loop ends.
  if (!summary.ends_at_header) {
    plan_whole(*builder_.resumed(loop.stmt));
  } else {
    plan_whole(*builder_.discard(loop.stmt.expr));
  }
}

Kernel* Scheduler::loop_kernel(ParallelLoop& loop) {
  const LoopSummary& summary = loop.summary;
  Kernel* kernel = new_kernel("LoopAtLine", loop.stmt.location);
  ++kernel->rank;
  if (progress_.nest) {
    TermList conditions;
    llvm::copy_if(executor_.state.guard, std::back_inserter(conditions), [](const Term* condition) {
      return condition->is_known() && condition->counters == 0;
    });
    kernel->inner_counts.push_back(
        terms_.select(terms_.all(conditions), summary.count, terms_.constant(0)));
  }
  LaneChoice choice{options_.lanes, "--lanes says so"};
  if (options_.lanes == 0)
    choice = choose_lanes(terms_, summary.body.workload, loop.accesses, summary.depth);
  kernel->lanes = loop.outcome.report.lanes = choice.lanes;
  loop.outcome.report.reason = choice.reason;
  kernel->loads_in_loop = loads_in_loop(loop.accesses) && loop.independence.reductions.empty();
  kernel->runs_in_patches =
      kernel->rank == 2 && prefers_patches(terms_, summary.body.workload, loop.accesses);
  if (!loop.is_short) progress_.outcomes.push_back(loop.outcome);

  // Replayed statements run in the same kernel, so they must keep the promise too.
  Workload workload = summary.body.workload;
  workload.has_unaligned_local |= replays_unaligned_;
  if (const auto bases = word_aligned_bases(terms_, workload, summary.body.footprints);
      bases && workload.widest_vector != 0) {
    kernel->alignment = 4;
    Footprints requirements;
    for (const Term* base : *bases) requirements.push_back(is_word_address(base));
    add_requirements(requirements);
  }
  return kernel;
}

Footprint Scheduler::is_word_address(const Term* base) {
  const Term* low_bits = terms_.both(terms_.address(base), terms_.constant(3));
  return requirement(terms_.equal(low_bits, terms_.constant(0)), {});
}

void Scheduler::add_parallel_step(const ParallelLoop& loop, Footprints footprints,
                                  std::vector<const Kernel*> kernels) {
  const TermList& guard = executor_.state.guard;
  progress_.open_kernel = nullptr;
  if (progress_.nest) {
    llvm::append_range(progress_.nest->kernels, kernels);
    return add_footprints({{.kind = Footprint::Kind::Loop,
                            .guard = guard,
                            .depth = loop.summary.depth,
                            .count = loop.summary.count,
                            .is_independent = true,
                            .children = std::move(footprints)}});
  }
  for (Footprint& footprint : footprints)
    footprint.guard.insert(footprint.guard.begin(), guard.begin(), guard.end());
  progress_.steps.push_back({.kind = Step::Kind::Parallel,
                             .location = loop.stmt.location,
                             .term = loop.summary.count,
                             .footprints = std::move(footprints),
                             .kernels = std::move(kernels),
                             .is_promised = loop.independence.rests_on_promise});
}

// Gives the counters their values for the iteration, in the executor's state too.
void Scheduler::enter_iteration(const LoopSummary& summary) {
  executor_.state = summary.iteration_start;
  for (const LoopCell& cell :
       llvm::make_filter_range(summary.cells, std::mem_fn(&LoopCell::counts))) {
    advance_definition(cell, terms_.counter(summary.depth));
  }
}

void Scheduler::advance_definition(const LoopCell& cell, const Term* iterations) {
  const ir::Variable& variable = *cell.variable;
  if (const Term* value = settable_value(variable)) {
    define(variable,
           assembly_.add(
               {.actions = {{.kind = Action::Kind::Set, .variable = &variable, .term = value}}}));
  } else {
    define(variable, assembly_.add({.actions = advance(cell, iterations),
                                    .needs = {progress_.definitions[&variable]}}));
  }
}

// Divides an iteration as the whole call is divided, so that inner loops get their own counters.
bool Scheduler::spread(ParallelLoop& loop) {
  const LoopSummary& summary = loop.summary;
  const std::optional<Statements> iteration = restructurer_.iteration_of(loop.stmt);
  if (!iteration || !summary.ends_at_header ||
      bans_.spread_nests.contains(Bans::site(loop.stmt.location)))
    return false;

  const State state = executor_.state;
  const Definitions definitions = progress_.definitions;
  const std::size_t outcomes = progress_.outcomes.size();
  const unsigned long_loops = progress_.long_parallel_loops;
  Nest nest{.loop = loop.stmt.location};
  nest.vouched_levels = std::max(loop.vouched_levels, 1U) - 1;
  nest.rests_on_promise =
      progress_.nest ? progress_.nest->rests_on_promise : loop.independence.rests_on_promise;
  if (progress_.nest) nest.counts = progress_.nest->counts;
  nest.counts.push_back(summary.count);
  for_each_access(loop.accesses, [&](const Footprint& access) {
    if (access.writes) unite(nest.written_roots, access.base->bases);
  });
  std::optional<Nest> outer = std::exchange(progress_.nest, nest);
  progress_.open_kernel = nullptr;
  enter_iteration(summary);
  // What the iterations only seem to carry is never read.
  for (const LoopCell& cell : summary.cells) {
    if (cell.role == Role::Other)
      executor_.set(*cell.variable, cell.bytes,
                    terms_.opaque({}, cell.carried->element, cell.carried->bases));
  }
  ++executor_.depth;
  plan_whole(*builder_.discard(loop.stmt.expr));
  plan(*iteration);
  --executor_.depth;

  nest = *std::exchange(progress_.nest, outer);
  executor_.state = state;
  progress_.definitions = definitions;
  if (!nest.replayed_reads.empty())
    nest.footprints.push_back(kept_apart(terms_, nest.replayed_reads, nest.footprints));
  add_parallel_step(loop, nest.footprints, nest.kernels);
  for (LoopOutcome& inner : llvm::drop_begin(progress_.outcomes, outcomes)) {
    inner.weight *= weight_of(summary.count, {}, {.operations = 1});
  }
  return progress_.long_parallel_loops > long_loops;
}

const ir::Stmt* Scheduler::iteration_code(const ParallelLoop& loop) {
  const ir::Stmt& stmt = loop.stmt;
  // What ends an iteration matters only if it does more than move whole counters.
  const std::function<bool(const ir::Expr*)> matters = [&](const ir::Expr* expr) {
    const bool moves_counter = (expr->kind == ExprKind::Assign || expr->kind == ExprKind::Update) &&
                               llvm::any_of(loop.summary.cells, [&](const LoopCell& cell) {
                                 return cell.counts() &&
                                        cell.variable == expr->operands[0]->variable &&
                                        cell.bytes == Bytes::all_of(*cell.variable);
                               });
    return (expr->kind >= ExprKind::Assign && !moves_counter) ||
           llvm::any_of(expr->operands, matters);
  };
  const bool is_tested_last = stmt.kind == StmtKind::DoWhile;
  Statements code;
  if (!is_tested_last && stmt.expr != nullptr && has_side_effects(*stmt.expr))
    code.push_back(builder_.discard(stmt.expr));
  if (has_jump(*stmt.body, StmtKind::Break) || has_jump(*stmt.body, StmtKind::Continue)) {
    code.push_back(
        builder_.program().make(ir::Stmt{.kind = StmtKind::DoWhile,
                                         .expr = builder_.literal(builder_.bool_type(), 0),
                                         .body = stmt.body}));
  } else {
    code.push_back(stmt.body);
  }
  if (const ir::Expr* last = is_tested_last ? stmt.expr : stmt.step;
      last != nullptr && matters(last))
    code.push_back(builder_.discard(last));
  ir::Stmt* whole = builder_.program().make(code.size() == 1 ? *code[0] : *builder_.block(code));
  whole->comments_before = stmt.comments_before;
  return whole;
}

// Leaves the definitions as they are at the start of an iteration.
const Piece* Scheduler::plan_iteration(ParallelLoop& loop, Kernel* kernel,
                                       ReductionCode* reductions) {
  const LoopSummary& summary = loop.summary;
  const State state = executor_.state;
  enter_iteration(summary);
  executor_.state = state;

  Effects inputs{.reads = summary.body.reads};
  std::erase_if(inputs.reads, [&](const LocalUse& read) {
    return llvm::any_of(summary.cells, [&](const LoopCell& cell) {
      return cell.variable == read.variable && cell.bytes == read.bytes &&
             loop.independence.reduces(cell);
    });
  });
  Piece piece{.needs = needs_of(inputs, summary.began), .home = kernel};
  llvm::append_range(piece.needs, progress_.guards);
  const ir::Stmt* code = iteration_code(loop);
  piece.actions =
      reductions != nullptr ? accumulating(loop, *reductions, code) : actions_of({code});
  progress_.wanted.push_back(assembly_.add(piece));
  return progress_.wanted.back();
}

// `iteration` is null for a spread nest, which cannot hand anything on.
void Scheduler::leave_loop(const ParallelLoop& loop, const Piece* iteration,
                           const Definitions& inside) {
  const LoopSummary& summary = loop.summary;
  executor_.skip_iterations(summary);
  for (const ir::Variable* variable : variables_of(summary.cells)) {
    const auto cells = llvm::make_filter_range(
        summary.cells, [&](const LoopCell& cell) { return cell.variable == variable; });
    const auto is_private = [&](const LoopCell& cell) {
      return cell.role == Role::Other && !loop.independence.reduces(cell);
    };
    if (llvm::none_of(cells, is_private)) {
      for (const LoopCell& cell : llvm::make_filter_range(cells, std::mem_fn(&LoopCell::counts)))
        advance_definition(cell, summary.count);
      continue;
    }
    // The last iteration hands on what every iteration writes.
    const std::string field = fields_.take(variable->name);
    Piece load = load_piece(*variable, field, value_of(*variable));
    load.actions[0].term = terms_.less(terms_.constant(0), summary.count);
    load.needs = {progress_.definitions[variable]};
    if (llvm::any_of(cells, [&](const LoopCell& cell) {
          return cell.role == Role::Other && cell.end->is_carried_at(summary.depth);
        })) {
      load.obstacle = Obstacle{
          .kind = Obstacle::Kind::ParallelLoop, .loop = loop.stmt.location, .variable = variable};
    } else if (iteration == nullptr) {
      load.obstacle = Obstacle{.kind = Obstacle::Kind::SpreadNest, .loop = loop.stmt.location};
    } else {
      const Term* is_last =
          terms_.equal(terms_.counter(summary.depth), terms_.add(summary.count, -1));
      const bool is_whole = cells.begin()->bytes == Bytes::all_of(*variable);
      const auto start = inside.find(variable);
      load.stores = {store_piece(
          *variable, field, iteration->home,
          {iteration, is_whole || start == inside.end() ? nullptr : start->second}, is_last)};
    }
    define(*variable, assembly_.add(load));
  }
}

}  // namespace avx2cuda::analysis
