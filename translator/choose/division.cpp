#include "choose/division.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

#include "choose/independence.h"
#include "choose/inspection.h"

namespace avx2cuda::choose {
namespace {

using Kind = Action::Kind;
using Loop = std::shared_ptr<const ParallelLoop>;
using Role = LoopCell::Role;

class Divider {
 public:
  explicit Divider(const Pass& pass)
      : terms_(pass.terms),
        call_(pass.call),
        peeks_(pass.peeks),
        routes_(pass.terms, pass.call.entry->function->needs_host) {}

  Division run(const Tasks& tasks) {
    for (const ir::Variable* parameter : call_.parameters)
      routes_.define(parameter, routes_.add({{.kind = Kind::Argument, .variable = parameter}}));
    for (const ir::Variable* unset : {call_.result, call_.modes}) {
      if (unset != nullptr) routes_.define(unset, nullptr);
    }
    add(tasks);
    if (call_.result != nullptr) {
      wanted_.push_back(routes_.add({.action = {.kind = Kind::Result, .variable = call_.result},
                                     .needs = {routes_.definition(call_.result)},
                                     .home = serial_kernel(call_.entry->function->location)}));
    }
    const Demands demands = Routes::assemble(wanted_, kernels_);
    return {std::move(steps_), std::move(kernels_), demands};
  }

 private:
  // One iteration of the innermost nest, which becomes part of one step.
  struct NestStep {
    TermList counts{};  // Of its loop, and of those around it.
    Footprints footprints{};
    Footprints replayed_reads{};
    std::vector<Launch> launches{};
  };

  void add(const Tasks& tasks) {
    for (const Task& task : tasks) std::visit([&](const auto& work) { add(work); }, task.work);
  }

  Launch new_kernel(const ir::Location& location, const Loop& loop = {}) {
    const TermList counts = nest_ ? nest_->counts : TermList{};
    kernels_.push_back({.location = location.line != 0 ? location : call_.entry->function->location,
                        .rank = counts.size() + (loop != nullptr ? 1 : 0),
                        .loop = loop});
    return {kernels_.size() - 1, {counts.begin() + (nest_ ? 1 : 0), counts.end()}};
  }

  std::size_t serial_kernel(const ir::Location& location) {
    if (open_kernel_) return *open_kernel_;
    const Launch launch = new_kernel(location);
    if (nest_) {
      nest_->launches.push_back(launch);
    } else {
      steps_.push_back({.location = location, .launches = {launch}});
    }
    return open_kernel_.emplace(launch.kernel);
  }

  Step& open_step() {
    return *std::ranges::find(steps_.rbegin(), steps_.rend(), Step::Kind::Serial, &Step::kind);
  }

  // They belong to the nest, or else to the open serial step.
  void add_footprints(const Footprints& footprints, const Inspection& inspection = {}) {
    if (nest_) return llvm::append_range(nest_->footprints, footprints);
    llvm::append_range(open_step().footprints, marked_as_inspected(footprints, inspection.roots));
    llvm::append_range(open_step().inspection, inspection.footprints);
  }

  // Ends the open kernel.
  std::vector<Step> swap_steps(std::vector<Step> steps = {}) {
    open_kernel_.reset();
    return std::exchange(steps_, std::move(steps));
  }

  void add(const Give& give) {
    routes_.define(
        give.variable,
        routes_.add({{.kind = Kind::Given, .variable = give.variable, .term = give.value}}));
  }

  void add(const Fetch& fetch) {
    Route load = routes_.load(fetch.variable, {});
    routes_.add_store(load, serial_kernel(fetch.location), {routes_.definition(fetch.variable)});
    wanted_.push_back(load.stores[0]);
    open_kernel_.reset();
    steps_.push_back({.kind = Step::Kind::Fetch,
                      .location = fetch.location,
                      .field = load.action.field,
                      .variables = {{fetch.value, fetch.variable->source().name}}});
  }

  void add_heap_step(Step step, const ir::Expr& call) {
    open_kernel_.reset();
    step.location = call.location;
    step.allocator = static_cast<Allocator>(call.bits);
    steps_.push_back(std::move(step));
  }

  void add(const Allocate& allocate) {
    add_heap_step({.kind = Step::Kind::Allocate,
                   .term = allocate.bytes,
                   .alignment = allocate.alignment,
                   .block = allocate.root,
                   .variables = {{allocate.address, "address_of_" + allocate.root->text}}},
                  *allocate.call);
  }

  void add(const Release& release) {
    add_heap_step(
        {.kind = Step::Kind::Release, .term = release.block, .alignment = release.alignment},
        *release.call);
  }

  void add(const Fence& fence) {
    if (!peeks_.is_used(fence.term)) return;
    open_kernel_.reset();
    steps_.push_back({.kind = Step::Kind::Fence, .variables = {{fence.term}}});
  }

  void add(const Require& require) {
    if (require.requirements.empty()) return;
    if (nest_) return add_footprints(require.requirements);
    steps_.push_back({.kind = Step::Kind::Require, .footprints = require.requirements});
  }

  void add(const Lose& lose) {
    routes_.define(lose.variable,
                   routes_.add({.action = {.variable = lose.variable}, .lost_in = lose.loop}));
  }

  void add(const Check& check) {
    if (check.footprints.empty()) return;
    open_kernel_.reset();
    steps_.push_back(
        {.kind = Step::Kind::Check, .location = check.location, .footprints = check.footprints});
  }

  void add(const Run& run) {
    const analysis::Effects& effects = *run.effects;
    if (run.stmt->kind == ir::StmtKind::Declare) {
      routes_.define(run.stmt->variable, nullptr);
      if (run.stmt->expr == nullptr) return;
    }
    Route route{.action = {.kind = Kind::Statement, .stmt = run.stmt, .effects = run.effects},
                .needs = routes_.definitions(run.uses)};
    if (run.is_replayable) {
      // A call in which an assertion fails is left to the fallback.
      for (const Term* failure : effects.failures)
        add(Require{{parallel_requirement(terms_.negation(failure), run.stmt->location,
                                          "an assertion may fail")}});
      if (nest_) llvm::append_range(nest_->replayed_reads, effects.footprints);
    } else {
      route.home = serial_kernel(run.stmt->location);
      route.action.can_fail = !effects.failures.empty();
      llvm::append_range(route.needs, routes_.guards);
    }
    if (!effects.footprints.empty()) add_footprints(effects.footprints, run.inspection);
    if (run.is_chain && route.home)
      kernels_[*route.home].chain_bits = std::max(effects.workload.widest_vector, 32U);
    if (run.ends_soon && route.home) open_step().ends_soon = true;
    const Route* made = routes_.add(std::move(route));
    if (effects.writes_memory || made->action.can_fail) wanted_.push_back(made);
    routes_.define_results(made, run.results, run.after);
  }

  void add_guard(const ir::Variable* flag) {
    Route guard{.action = {.kind = Kind::Guard, .variable = flag}, .needs = routes_.guards};
    guard.needs.push_back(routes_.definition(flag));
    routes_.guards.push_back(routes_.add(std::move(guard)));
  }

  void add(const Branch& branch) {
    struct Side {
      Routes::Definitions definitions{};
      std::vector<const Route*> guards{};
      std::size_t last_kernel = 0;
      std::vector<Step> steps{};
    };
    std::array<Side, 2> sides;
    std::vector<Step> outer = swap_steps();
    const std::vector<const Route*> guards = routes_.guards;
    llvm::SetVector<const ir::Variable*> changed;
    for (auto [k, side] : llvm::enumerate(sides)) {
      const std::size_t mark = routes_.mark();
      if (!branch.flags.empty()) add_guard(branch.flags[k]);
      add(branch.sides[k]);
      side.last_kernel = serial_kernel(branch.location);
      side.definitions = routes_.return_to(mark);
      side.guards = std::exchange(routes_.guards, guards);
      side.steps = swap_steps();
      for (const auto& [variable, route] : side.definitions) changed.insert(variable);
    }

    swap_steps(std::move(outer));
    if (branch.flags.empty()) {
      const bool is_attempt = branch.condition == nullptr;
      steps_.push_back({.kind = is_attempt ? Step::Kind::Attempt : Step::Kind::If,
                        .location = branch.location,
                        .term = branch.condition,
                        .falls_back_to_rounds =
                            is_attempt && std::ranges::count(sides[1].steps, Step::Kind::Repeat,
                                                             &Step::kind) != 0,
                        .is_quiet = branch.is_quiet,
                        .children = std::move(sides[0].steps),
                        .otherwise = std::move(sides[1].steps)});
    } else {
      for (const Side& side : sides) llvm::append_range(steps_, side.steps);
    }
    for (const ir::Variable* variable : changed) {
      Route load = routes_.load(variable, branch.after);
      for (Side& side : sides) {
        side.definitions.insert({variable, routes_.definition(variable)});
        routes_.guards = side.guards;
        routes_.add_store(load, side.last_kernel, {side.definitions[variable]});
      }
      routes_.define(variable, routes_.add(std::move(load)), branch.after);
    }
    routes_.guards = guards;
  }

  // What the host does not carry goes round through the frame. Its load comes before the second
  // store, so that one kernel may hold both.
  void add(const Rounds& rounds) {
    const auto add_store = [&](Route& load) {
      routes_.add_store(load, serial_kernel(rounds.location),
                        {routes_.definition(load.action.variable)});
    };
    std::vector<Route*> loads;
    for (const ir::Variable* variable : rounds.carried) {
      Route load = routes_.load(variable, rounds.start);
      add_store(load);
      loads.push_back(routes_.add(std::move(load)));
      routes_.define(variable, loads.back(), rounds.start);
    }
    std::vector<Step> outer = swap_steps();
    add(rounds.before_test);
    steps_.push_back({.kind = Step::Kind::Exit, .term = rounds.condition});
    open_kernel_.reset();
    const std::size_t at_exit = routes_.mark();
    add(rounds.after_test);
    for (Route* load : loads) add_store(*load);
    routes_.return_to(at_exit);
    std::vector<Step> children = swap_steps(std::move(outer));
    steps_.push_back({.kind = Step::Kind::Repeat,
                      .location = rounds.location,
                      .goes_through_slabs = rounds.goes_through_slabs,
                      .variables = rounds.host_variables,
                      .children = std::move(children)});
  }

  void add(const Loop& loop) {
    const LoopSummary& summary = *loop->summary;
    const std::size_t mark = routes_.mark();
    give_settled_inputs(*loop);
    const std::vector<const Route*> guards = routes_.guards;
    if (loop->most != nullptr) {
      add(Give{loop->is_within_count, terms_.less(terms_.counter(summary.depth), summary.count)});
      add_guard(loop->is_within_count);
      has_excess_ = true;
    }
    for (const LoopCell& cell : summary.cells)
      advance(loop, cell, terms_.counter(summary.depth), summary.iteration_start);
    const Route* iteration = loop->build != nullptr ? add_iteration(loop) : add_nest(loop);
    routes_.guards = guards;
    const Routes::Definitions at_start = routes_.return_to(mark);
    if (loop->search) return add_result(*loop->search, iteration);
    const Route* totals = loop->reductions.empty() ? nullptr : add_totals(loop, iteration);

    std::vector<Result> accumulators;
    for (const ir::Variable* variable : variables_of(summary.cells)) {
      std::vector<const LoopCell*> cells;
      for (const LoopCell& cell : summary.cells) {
        if (cell.variable == variable) cells.push_back(&cell);
      }
      const auto is_shared = [&](const LoopCell* cell) {
        return is_reduced(*cell, loop->reductions);
      };
      const auto is_private = [&](const LoopCell* cell) {
        return cell->role == Role::Other && !is_shared(cell);
      };
      if (llvm::any_of(cells, is_shared)) accumulators.push_back({variable});
      if (llvm::none_of(cells, is_private)) {
        for (const LoopCell* cell : cells) advance(loop, *cell, summary.count, loop->after);
      } else {
        const auto start = at_start.find(variable);
        hand_on(*loop, cells, iteration,
                start != at_start.end() ? start->second : routes_.definition(variable));
      }
    }
    if (totals != nullptr) routes_.define_results(totals, accumulators, loop->after);
  }

  // A branch on data may have settled what would otherwise come through the frame.
  void give_settled_inputs(const ParallelLoop& loop) {
    const LoopSummary& summary = *loop.summary;
    if (nest_ || routes_.guards.empty()) return;
    const ir::Variables changed = variables_of(summary.cells);
    for (const ir::Variable* variable : summary.body.variables_read(summary.began)) {
      const Route* route = routes_.definition(variable);
      if (route != nullptr && !route->is_free && !llvm::is_contained(changed, variable))
        routes_.give(variable, summary.iteration_start);
    }
  }

  void add_result(const Search& search, const Route* iteration) {
    Route load = routes_.load(search.complete, search.after);
    Action found = load.action;
    found.kind = Kind::Found;
    load.stores = {wanted_.emplace_back(routes_.add({.action = found, .home = iteration->home}))};
    routes_.define(search.complete, routes_.add(std::move(load)));
    steps_.back().searches = true;
    steps_.back().launches[0].field = found.field;
    if (search.fetched == nullptr) return;
    steps_.push_back({.kind = Step::Kind::Fetch,
                      .location = steps_.back().location,
                      .field = found.field,
                      .searches = true,
                      .variables = {{search.fetched, search.complete->name}}});
  }

  void advance(const Loop& loop, const LoopCell& cell, const Term* iterations, const State& state) {
    if (!cell.counts() || routes_.give(cell.variable, state)) return;
    const Action action{.kind = Kind::Advance, .term = iterations, .loop = loop, .cell = &cell};
    routes_.define(cell.variable, routes_.add({action, {routes_.definition(cell.variable)}}));
  }

  const Route* add_iteration(const Loop& loop) {
    const LoopSummary& summary = *loop->summary;
    Launch launch = new_kernel(loop->stmt->location, loop);
    if (nest_) {
      TermList conditions = loop->guard;
      std::erase_if(conditions, std::not_fn(&Term::is_for_host));
      launch.inner_counts.push_back(
          terms_.select(terms_.all(conditions), loop->launched(), terms_.constant(0)));
    }
    const bool hands_on = loop->carries || loop->has_runner();
    analysis::Effects inputs{.reads = summary.body.reads};
    std::erase_if(inputs.reads, [&](const analysis::LocalUse& read) {
      return !hands_on && llvm::any_of(summary.cells, [&](const LoopCell& cell) {
        return cell.variable == read.variable && cell.bytes == read.bytes &&
               is_reduced(cell, loop->reductions);
      });
    });
    Route route{.action = {.kind = Kind::Iteration, .loop = loop},
                .needs = routes_.definitions(inputs.variables_read(summary.began)),
                .home = launch.kernel};
    llvm::append_range(route.needs, routes_.guards);
    // The passes start from each carried value, also from one that no iteration reads.
    for (const analysis::Reduction& carried : loop->reductions) {
      if (hands_on) route.needs.push_back(routes_.definition(carried.cell->variable));
    }
    Footprints footprints = marked_as_inspected(loop->footprints.value_or(summary.body.footprints),
                                                loop->inspection.roots);
    llvm::append_range(footprints, loop->checks);
    add_step(*loop, std::move(footprints), {launch});
    return wanted_.emplace_back(routes_.add(std::move(route)));
  }

  // It has no one kernel that could hand anything on, so this gives null.
  const Route* add_nest(const Loop& loop) {
    NestStep inner{.counts = nest_ ? nest_->counts : TermList{}};
    inner.counts.push_back(loop->launched());
    std::optional<NestStep> outer = std::exchange(nest_, std::move(inner));
    const ir::Stmt* outer_loop = std::exchange(routes_.nest, loop->source);
    open_kernel_.reset();
    add(loop->iteration);
    routes_.nest = outer_loop;
    NestStep done = std::exchange(nest_, std::move(outer)).value_or(NestStep{});
    if (!done.replayed_reads.empty()) {
      done.footprints.push_back(
          kept_apart(terms_, {done.replayed_reads, only_accesses(done.footprints, true)}));
    }
    add_step(*loop, marked_as_inspected(std::move(done.footprints), loop->inspection.roots),
             std::move(done.launches));
    return nullptr;
  }

  void add_step(const ParallelLoop& loop, Footprints footprints, std::vector<Launch> launches) {
    open_kernel_.reset();
    if (nest_) {
      llvm::append_range(nest_->launches, launches);
      return add_footprints({{.kind = Footprint::Kind::Loop,
                              .location = loop.stmt->location,
                              .guard = loop.guard,
                              .depth = loop.summary->depth,
                              .count = loop.summary->count,
                              .is_independent = true,
                              .children = std::move(footprints)}});
    }
    for (Footprint& footprint : footprints)
      footprint.guard.insert(footprint.guard.begin(), loop.guard.begin(), loop.guard.end());
    steps_.push_back({.kind = Step::Kind::Parallel,
                      .location = loop.stmt->location,
                      .term = loop.summary->count,
                      .footprints = std::move(footprints),
                      .inspection = loop.inspection.footprints,
                      .launches = std::move(launches),
                      .is_promised = loop.rests_on_promise,
                      .is_rearranged = std::exchange(has_excess_, false) || loop.is_rearranged,
                      .is_in_order = loop.skim || loop.scatter});
  }

  const Route* add_totals(const Loop& loop, const Route* iteration) {
    const LoopSummary& summary = *loop->summary;
    Route route{.action = {.kind = Kind::Totals, .loop = loop}, .stores = {iteration}};
    for (const LoopCell& cell : summary.cells) {
      if (is_reduced(cell, loop->reductions))
        route.needs.push_back(routes_.definition(cell.variable));
    }
    if (loop->may_run_again) {
      llvm::append_range(route.needs,
                         routes_.definitions(summary.body.variables_read(summary.began)));
      llvm::append_range(route.needs, routes_.guards);
      route.home = serial_kernel(loop->stmt->location);
      Footprints again = footprints_of(summary, loop->stmt->location, loop->guard);
      again.back().is_uncertain |= summary.body.writes_memory;
      add_footprints(again);
    }
    return routes_.add(std::move(route));
  }

  // The last iteration hands on the cells of one variable, which every iteration writes.
  void hand_on(const ParallelLoop& loop, const std::vector<const LoopCell*>& cells,
               const Route* iteration, const Route* at_start) {
    const LoopSummary& summary = *loop.summary;
    const ir::Variable* variable = cells[0]->variable;
    Route load = routes_.load(variable, loop.after);
    load.action.term = terms_.less(terms_.constant(0), summary.count);
    load.needs = {routes_.definition(variable)};
    const auto may_be_skipped = [&](const LoopCell* cell) {
      return cell->role == Role::Other && cell->end->is_carried_at(summary.depth);
    };
    if (llvm::any_of(cells, may_be_skipped)) {
      load.parallel_loop = loop.source;
    } else if (iteration == nullptr || !iteration->home) {
      load.nest = loop.source;
    } else {
      const bool is_whole = cells[0]->bytes == analysis::Bytes::all_of(*variable);
      routes_.add_store(load, *iteration->home, {iteration, is_whole ? nullptr : at_start},
                        terms_.equal(terms_.counter(summary.depth), terms_.add(summary.count, -1)));
    }
    routes_.define(variable, routes_.add(std::move(load)), loop.after);
  }

  Terms& terms_;
  const wrap::Call& call_;
  const analysis::Peeks& peeks_;
  Routes routes_;
  std::vector<KernelPlan> kernels_;
  std::vector<Step> steps_;
  std::vector<const Route*> wanted_;
  std::optional<std::size_t> open_kernel_;  // Takes the next serial statement.
  std::optional<NestStep> nest_;
  bool has_excess_ = false;  // The nest launches iterations that the source lacks.
};

}  // namespace

Division divide(const Pass& pass, const Tasks& tasks) { return Divider(pass).run(tasks); }

}  // namespace avx2cuda::choose
