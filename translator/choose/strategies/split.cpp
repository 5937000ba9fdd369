// Loops with a serial part. What owes nothing to the carried state runs ahead of that chain, and
// what only uses the state runs behind it, each as a loop of its own. The host takes them through
// slabs of as many iterations as the tape between them holds.
#include <llvm/ADT/STLExtras.h>

#include "analysis/loops/sampling.h"
#include "analysis/terms/values.h"
#include "choose/inspection.h"
#include "choose/loop_code.h"
#include "choose/strategies/carry_footprints.h"
#include "choose/strategies/list.h"
#include "choose/strategies/mentions.h"
#include "choose/strategies/shown_places.h"
#include "choose/strategies/split_chain.h"
#include "wrap/exits.h"

namespace avx2cuda::choose {
namespace {

constexpr std::int64_t kMostEntryBytes = 1024;
constexpr std::int64_t kSlabGranule = 256;  // It keeps each column aligned.
constexpr std::uint64_t kStepsOfSomeLoop = 16;

struct Split {
  Path path{};
  const Term* prefers_rounds =
      nullptr;  // The host is then better off running the loop around its inner ones.
  std::uint64_t serial_work = 0;  // In an iteration.
};

class Splitter {
 public:
  Splitter(const Site& site, bool parts_chains)
      : site_(site),
        parts_chains_(parts_chains),
        summary_(*site.summary),
        pass_(site.pass),
        terms_(site.pass.terms),
        make_(site.pass.scratch),
        shop_(make_, terms_),
        path_(site.start) {}

  // Throws dataflow::Declined.
  Split run() {
    make_.here = site_.stmt.location;
    const ir::Type* index = make_.types().integer(8, true);
    slab_ = {make_.variable("first", index), make_.variable("count", index),
             make_.variable("position", index)};
    iteration_ = standalone_iteration();
    // The source's own loop then leaves the temporaries as they should be.
    const Term* none = terms_.constant(0);
    const Term* total = terms_.add(summary_.count, has_temporaries_ ? -1 : 0);
    total = terms_.maximum(total, none);
    path_.tasks.push_back(
        {Require{requirements_of(summary_, site_.stmt.location, path_.state.guard)}});

    Path trial = path_.fork();
    const LoopSummary whole = summary_of(*begin_loop(iteration_, none, total, trial), trial);
    const TermList crowded =
        crowded_roots(resolve(terms_, whole.body.footprints, pass_.extents), whole);
    if (llvm::is_contained(crowded, terms_.foreign()))
      throw dataflow::Declined{"it writes through pointers that it loads"};
    const Phases phases(site_, items_of(site_, iteration_, whole, *slab_.position, crowded), whole,
                        crowded, parts_chains_);
    if (parts_chains_ && phases.count() <= 3) throw dataflow::Declined{"it has one chain"};
    weigh(phases);
    add_rounds(phases, total);
    finish(total);
    return {path_, prefers_rounds_, serial_work_};
  }

 private:
  LoopSummary summary_of(const ir::Stmt& loop, const Path& path) {
    return pass_.executor_at(path).summarize(loop);
  }

  [[nodiscard]] bool is_counter(const LoopCell& cell) const {
    return cell.role == LoopCell::Role::Induction && cell.period.empty() &&
           llvm::all_of(cell.steps, std::mem_fn(&Term::is_for_host));
  }

  // It has its own copies of the counters and the temporaries, so all else that it writes is state.
  ir::Statements standalone_iteration() {
    const std::optional<ir::Statements> source =
        wrap::without_exits(make_, *resumed(make_, site_.stmt), nullptr);
    if (!source) throw dataflow::Declined{"it jumps"};
    make_.here = site_.stmt.location;
    const ir::Variable* number = make_.variable("iteration", slab_.first->type);
    ir::Statements code = {make_.declare(
        number, make_.binary(ir::Op::Add, make_.load(slab_.first), make_.load(slab_.position)))};
    const VariableSet pointed_to = variables_pointed_to(site_);
    ir::Renaming renaming;
    for (const ir::Variable* variable : variables_of(summary_.cells)) {
      const auto cells = llvm::make_filter_range(
          summary_.cells, [&](const LoopCell& cell) { return cell.variable == variable; });
      const bool is_read =
          summary_.body.reads_older(*variable, analysis::Bytes::all_of(*variable), summary_.began);
      const bool is_wanted = pass_.needs.temporaries.contains({site_.region.stmt, variable});
      const auto can_be_copied = [&](const LoopCell& cell) {
        if (cell.role != LoopCell::Role::Other)
          return is_counter(cell) || cell.role == LoopCell::Role::Unchanged;
        return is_wanted ? summary_.is_temporary(cell)
                         : !summary_.body.reads_older(*variable, cell.bytes, summary_.began);
      };
      if (pointed_to.contains(variable) || !llvm::all_of(cells, can_be_copied) ||
          (is_read && variable->type->is(ir::TypeKind::Array))) {
        state_.push_back(variable);
        can_skim_ &=
            !pointed_to.contains(variable) && llvm::none_of(cells, [](const LoopCell& cell) {
              return cell.role == LoopCell::Role::Other &&
                     llvm::any_of(cell.end->bases, std::mem_fn(&Term::object));
            });
        continue;
      }
      const ir::Variable* copy = make_.fresh(*variable, renaming);
      code.push_back(make_.declare(copy, is_read ? make_.load(variable) : nullptr));
      for (LoopCell cell : cells) {
        if (cell.role == LoopCell::Role::Other && !is_wanted) lost_.push_back(cell);
        has_temporaries_ |= cell.role == LoopCell::Role::Other && is_wanted;
        if (!is_counter(cell)) continue;
        counters_.push_back(cell);
        cell.variable = copy;
        code.push_back(shop_.advance(cell, terms_.constant(1), make_.load(number)));
      }
    }
    give_amounts();
    code.push_back(make_.fresh(*make_.block(*source), renaming));
    return code;
  }

  void give_amounts() {
    for (const auto& [variable, term] : shop_.in_order()) pass_.give(path_, *variable, term);
    shop_.given.clear();
  }

  const ir::Stmt* begin_loop(ir::Statements iteration, const Term* first, const Term* count,
                             Path& path) {
    make_.here = site_.stmt.location;
    pass_.give(path, *slab_.first, first);
    pass_.give(path, *slab_.count, count);
    pass_.give(path, *slab_.position, terms_.constant(0));
    return slab_.loop_over(make_, std::move(iteration));
  }

  const Term* longest_inner_loop(const analysis::Effects& effects) {
    const Term* longest = terms_.constant(0);
    for (const Footprint& each : effects.footprints) {
      if (each.kind == Footprint::Kind::Loop && each.count != nullptr &&
          each.count->is_for_host() && !each.is_uncertain && !analysis::is_short(each.count))
        longest = terms_.maximum(longest, each.count);
    }
    return longest;
  }

  void weigh(const Phases& phases) {
    analysis::Effects chain;
    analysis::Effects rest;
    for (Phase phase = 0; phase < phases.count(); ++phase)
      (is_chain(phase) ? chain : rest).append(phases.effects_in(phase));
    if (rest.workload.operations == 0 && rest.footprints.empty() && !parts_chains_)
      throw dataflow::Declined{"all of it is serial"};
    spread_ = rest.workload;
    prefers_rounds_ = terms_.either(
        terms_.less(terms_.scale(summary_.count, kIterationsPerRound), longest_inner_loop(rest)),
        terms_.less(terms_.constant(kIterationsPerRound), longest_inner_loop(chain)));
  }

  // Gives the number of iterations that it holds.
  std::int64_t lay_out_tape(const Phases& phases) {
    std::int64_t entry = 0;
    for (const Phases::Column& column : phases.columns()) entry += analysis::size_of(*column.type);
    if (entry > kMostEntryBytes)
      throw dataflow::Declined{"its parts have too much to tell each other"};
    const std::int64_t entries =
        Pass::kTapeBytes / std::max<std::int64_t>(entry, 1) / kSlabGranule * kSlabGranule;
    std::int64_t offset = 0;
    for (const Phases::Column& column : phases.columns()) {
      ir::Variable* pointer =
          make_.variable(column.name + "_tape", make_.types().pointer_to(column.type, false));
      pointer->is_tape = true;
      slab_.columns.push_back(pointer);
      pass_.give(path_, *pointer, terms_.pointer(pass_.tape(), terms_.constant(offset)));
      offset += entries * analysis::size_of(*column.type);
    }
    static_assert(kLongestBatch <= kSlabGranule);
    return entries - kSlabGranule;
  }

  void add_rounds(const Phases& phases, const Term* total) {
    const Term* most = terms_.constant(lay_out_tape(phases));
    const Term* first =
        terms_.host_variable(*slab_.first, 0, analysis::Element::of(*slab_.first->type), {});
    const Term* count = terms_.minimum(terms_.subtract(total, first), most);
    for (const LoopCell& cell : summary_.cells) {
      if (llvm::is_contained(state_, cell.variable)) pass_.forget(path_, cell);
    }
    Rounds rounds{.location = site_.stmt.location,
                  .host_variables = {{first, "first", terms_.constant(0), terms_.add(first, most)}},
                  .carried = state_,
                  .start = path_.state,
                  .before_test = {},
                  .condition = terms_.less(first, total),
                  .after_test = {}};
    Path spread = path_.fork();
    spread.tasks.push_back({Check{site_.stmt.location, phases.checks()}});
    for (Phase phase = 0; phase < phases.count(); ++phase) {
      const ir::Statements code = phases.iteration(phase, slab_.tape(make_));
      if (!code.empty()) add_phase(phases, phase, *begin_loop(code, first, count, spread), spread);
    }
    sum_up(spread);
    Path round = path_.fork();
    if (pass_.needs.attempts()) {
      Path in_order = path_.fork();
      run_whole(pass_, *begin_loop(iteration_, first, count, in_order), in_order);
      join(pass_, {.location = site_.stmt.location, .sides = {}},
           {std::move(spread), std::move(in_order)}, round);
    } else {
      round.append(std::move(spread));
    }
    rounds.after_test = path_.absorb(std::move(round));
    path_.tasks.push_back({std::move(rounds)});
  }

  void add_phase(const Phases& phases, Phase phase, const ir::Stmt& loop, Path& path) {
    const Part part = is_chain(phase) ? Part::Chain : Part::BesideChain;
    Verdict verdict = judge_rewritten(site_, loop, path.fork(), {.may_go_on = true, .part = part});
    const analysis::Effects own = phases.effects_in(phase);
    if (verdict.path && is_chain(phase)) {
      spread_.operations += own.workload.operations;
      spread_.has_loop |= own.workload.has_loop;
    }
    if (verdict.path) return path.append(std::move(*verdict.path));
    if (!is_chain(phase)) throw dataflow::Declined{verdict.why_not};

    Site chain = site_at(pass_, site_.region, loop, path.fork());
    std::optional<Skim> skim = can_skim_ ? plan_skim(chain, slab_) : std::nullopt;
    if (skim) {
      chain.accesses = resolve(terms_, chain.summary->body.footprints, pass_.extents);
      chain.outcome = site_.outcome;
      chain.part = part;
      ParallelLoop skimmed{.iteration = {}, .build = build_skim, .skim = std::move(skim)};
      for (const LoopCell& cell : chain.summary->cells) {
        if (cell.variable != slab_.position) skimmed.reductions.push_back({.cell = &cell});
      }
      return path.append(in_parallel(chain, std::move(skimmed), chain.start));
    }
    bool gains_from_feeding = !own.workload.has_loop;
    for_each_access(resolve(terms_, own.footprints, pass_.extents),
                    [&](const Footprint& access) { gains_from_feeding &= !access.may_stray(); });
    is_all_fed_ &= gains_from_feeding;
    serial_work_ += 1 + (own.workload.operations * (own.workload.has_loop ? kStepsOfSomeLoop : 1));
    run_whole(pass_, loop, path);
    Run& run = std::get<Run>(path.tasks.back().work);
    make_.here = site_.stmt.location;
    if (gains_from_feeding) run.stmt = fed_in_batches(make_, phases, phase, slab_);
    run.is_chain = true;
  }

  // The user hears of the loop once.
  void sum_up(Path& spread) const {
    LoopOutcome outcome = site_.outcome;
    outcome.reorders_floats =
        llvm::any_of(spread.outcomes, std::mem_fn(&LoopOutcome::reorders_floats));
    const bool is_heavy = spread_.has_loop || spread_.operations >= (2 * serial_work_) + 8;
    if (!is_heavy && !is_all_fed_) throw dataflow::Declined{"most of it is serial"};
    const bool is_parallel = (is_heavy || serial_work_ == 0) && !spread.outcomes.empty();
    if (is_parallel) {
      const auto work = [](const LoopOutcome& each) {
        const analysis::Workload& workload = each.loop->summary->body.workload;
        return std::tuple(each.loop->part != Part::Chain, workload.has_loop, workload.operations);
      };
      outcome.loop = std::ranges::max(spread.outcomes, {}, work).loop;
    } else {
      outcome.objection = site_.independence.objection;
      outcome.is_fed = true;
    }
    spread.outcomes = {outcome};
    spread.has_parallel_loop = true;
    // A light chain is no reason for the host to run a loop around it.
    spread.has_long_parallel_loop = is_parallel && is_heavy;
  }

  void finish(const Term* total) {
    make_.here = site_.stmt.location;
    for (const LoopCell& cell : counters_) {
      const ir::Stmt* advance = shop_.advance(cell, total);
      give_amounts();
      run_whole(pass_, *advance, path_);
    }
    for (const LoopCell& cell : lost_) {
      pass_.forget(path_, cell);
      path_.tasks.push_back({Lose{site_.region.stmt, cell.variable}});
    }
    if (has_temporaries_ || !summary_.ends_at_header) {
      run_whole(pass_, *resumed(make_, site_.stmt), path_);
    } else if (site_.stmt.kind != ir::StmtKind::DoWhile) {
      run_whole(pass_, *make_.discard(site_.stmt.expr), path_);
    }
  }

  const Site& site_;
  bool parts_chains_;
  const LoopSummary& summary_;
  Pass& pass_;
  Terms& terms_;
  ir::Builder& make_;
  Workshop shop_;
  Path path_;
  Slab slab_;
  ir::Statements iteration_;
  ir::Variables state_;
  std::vector<LoopCell> counters_;
  std::vector<LoopCell> lost_;
  bool has_temporaries_ = false;  // That later code reads.
  bool can_skim_ = true;
  analysis::Workload spread_;  // What runs in parallel.
  bool is_all_fed_ = true;
  const Term* prefers_rounds_ = nullptr;
  std::uint64_t serial_work_ = 0;
};

Verdict or_rounds(const Site& site, Split split) {
  std::optional<Path> rounds =
      split.prefers_rounds->equals(0) ? std::nullopt : kRounds.judge(site).path;
  if (!rounds) return {std::move(split.path)};
  LoopOutcome& outcome = split.path.outcomes[0];
  if (split.prefers_rounds->is_constant() || outcome.objection)
    return Verdict::no("its inner loops fill more of the GPU in rounds");
  // The user hears of the split alone.
  outcome.reorders_floats |=
      llvm::any_of(std::exchange(rounds->outcomes, {}), std::mem_fn(&LoopOutcome::reorders_floats));
  Path path = site.start;
  join(site.pass, {.location = site.stmt.location, .condition = split.prefers_rounds, .sides = {}},
       {std::move(*rounds), std::move(split.path)}, path);
  return {std::move(path)};
}

// The state that a lambda has captured is then the loop's own.
Site with_state_shown(const Site& site) {
  const ir::Variables changed = variables_of(site.summary->cells);
  if (!meet(variables_pointed_to(site), {changed.begin(), changed.end()})) return site;
  Pass& pass = site.pass;
  ir::Stmt* loop = resumed(pass.scratch, site.stmt);
  loop->body = with_places_shown(pass.scratch, {pass.terms, site.start.state, changed}, *loop->body,
                                 takes_pointer);
  Site shown = site_at(pass, site.region, *loop, site.start);
  shown.independence = site.independence;
  shown.outcome = site.outcome;
  return shown.summary->count == site.summary->count && !shown.summary->has_other_exits ? shown
                                                                                        : site;
}

Verdict judge_split(const Site& site) {
  if (!site.independence.objection) return Verdict::no("nothing keeps it serial");
  if (const auto objection = objection_beyond_values(site.stmt, *site.summary, {}))
    return Verdict::no(objection->message);
  if (auto reason = site.hindrance_to_passes(); !reason.empty()) return Verdict::no(reason);
  if (site.outcome.is_minor && !site.outcome.holds_loop) return Verdict::no("it is short");
  if (!site.summary->count->is_for_host()) return Verdict::no("only an inspector knows its count");
  const Site shown = with_state_shown(site);
  std::optional<Split> best;
  std::string why_not;
  // In one loop, serial chains hide each other's latency. So they are parted only if that pays
  // well.
  for (const bool parts_chains : {false, true}) {
    if (best && best->serial_work == 0) break;
    try {
      Split split = Splitter(shown, parts_chains).run();
      if (!best || 2 * split.serial_work <= best->serial_work) best = std::move(split);
    } catch (const dataflow::Declined& declined) {
      if (why_not.empty()) why_not = declined.cause;
    }
  }
  return best ? or_rounds(site, std::move(*best)) : Verdict::no(why_not);
}

}  // namespace

const Strategy kSplit{.name = "split",
                      .judge = judge_split,
                      .keeps_iterations_whole = false,
                      .is_one_attempt = false};

}  // namespace avx2cuda::choose
