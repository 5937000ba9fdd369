#include "choose/plan.h"

#include <llvm/ADT/STLExtras.h>

#include "choose/aliases.h"
#include "choose/division.h"
#include "choose/heap.h"
#include "choose/inspection.h"
#include "choose/modes.h"

namespace avx2cuda::choose {
namespace {

using analysis::Peeks;
using analysis::Unanalysable;
using Kind = Action::Kind;

ir::Diagnostic setback(const ir::Entry& entry, const Unanalysable& failure) {
  return {.id = "not-divided",
          .severity = ir::Severity::Warning,
          .location = failure.location.line != 0 ? failure.location : entry.location,
          .message = "'" + entry.source_name + "' runs on one group, because " + failure.cause,
          .remedy = "move its main loop into a function of its own, or pass --batch"};
}

bool needs_launch(const KernelPlan& kernel) {
  return llvm::any_of(kernel.actions, [](const Action& action) {
    return action.kind == Kind::Store || action.kind == Kind::Result || action.can_fail;
  });
}

KernelPlan whole_kernel(Pass& pass, bool checks_modes) {
  const wrap::Call& call = pass.call;
  KernelPlan kernel{.location = call.entry->function->location};
  for (const ir::Variable* parameter : call.parameters)
    kernel.actions.push_back({.kind = Kind::Argument, .variable = parameter});
  for (const auto [variable, value] : llvm::zip(call.callers_modes, callers_modes(pass.terms)))
    kernel.actions.push_back({.kind = Kind::Given, .variable = variable, .term = value});
  kernel.actions.push_back({.kind = Kind::Statement, .stmt = call.statement});
  if (checks_modes) kernel.actions.push_back({.kind = Kind::Statement, .stmt = call.mode_check});
  if (call.result != nullptr)
    kernel.actions.push_back({.kind = Kind::Result, .variable = call.result});
  return kernel;
}

// Where a loop's test is the first of its steps, a round that has jumped out can skip it.
void leave_at_once(Terms& terms, Step& loop) {
  const auto flag = std::ranges::find_if(loop.variables, &HostVariable::stands_for_break);
  const auto is_fence = [](const Step& step) { return step.kind == Step::Kind::Fence; };
  Step& exit = *std::ranges::find_if_not(loop.children, is_fence);
  if (flag == loop.variables.end() || exit.kind != Step::Kind::Exit || flag->next->is_constant())
    return;
  const auto replaced = [&](const Term* term, const Term* part, bool value) {
    return terms.rewrite(term, [&](const Term* each) {
      return each == part ? terms.constant(value ? 1 : 0) : nullptr;
    });
  };
  // The test may also have changed other variables, but only unless the flag was set.
  exit.term = replaced(exit.term, flag->term, false);
  loop.term = flag->next;
  const bool is_negated = loop.term->is(TermKind::Sum);
  const Term* atom = is_negated ? terms.negation(loop.term) : loop.term;
  for (HostVariable& variable : loop.variables) {
    variable.last = replaced(variable.next, atom, !is_negated);
    variable.next = replaced(variable.next, atom, is_negated);
  }
}

// Resolves the footprints, drops what does nothing, and moves the other kernels to the plan.
void finish(Pass& pass, std::vector<Step>& steps, std::vector<KernelPlan>& kernels, Plan& plan) {
  std::vector<Step> kept;
  for (Step& step : steps) {
    step.footprints = resolve(pass.terms, step.footprints, pass.extents);
    const bool is_serial = step.kind == Step::Kind::Serial;
    std::erase_if(step.launches,
                  [&](const Launch& launch) { return kernels[launch.kernel].actions.empty(); });
    for (Launch& launch : step.launches) {
      step.runs_always |= is_serial && needs_launch(kernels[launch.kernel]);
      plan.kernels.push_back(std::move(kernels[launch.kernel]));
      launch.kernel = plan.kernels.size() - 1;
    }
    finish(pass, step.children, kernels, plan);
    finish(pass, step.otherwise, kernels, plan);
    if (step.kind == Step::Kind::Repeat) leave_at_once(pass.terms, step);
    if (is_serial && step.launches.empty()) step.inspection.clear();
    const bool is_idle =
        (is_serial || step.kind == Step::Kind::Require || step.kind == Step::Kind::If) &&
        step.launches.empty() && step.footprints.empty() && step.children.empty() &&
        step.otherwise.empty();
    if (!is_idle) kept.push_back(std::move(step));
  }
  steps = std::move(kept);
}

// Sets the schedule's change of modes. True if only the check at the end of the call can show it.
bool settle_modes(Pass& pass, const State* end) {
  auto& change = pass.schedule.mode_change;
  if (pass.call.sets_modes && end != nullptr)
    change = mode_change(pass.terms, *end, *pass.call.modes);
  const bool needs_check = !change && pass.call.mode_check != nullptr;
  if (needs_check || !pass.call.sets_modes) change.emplace();
  return needs_check;
}

// To get a value, or the indices that an inspector needs.
bool may_launch_early(const std::vector<Step>& steps) {
  bool has_written = false;
  bool waits = false;
  for_each_step(steps, [&](const Step& step) {
    waits |= step.kind == Step::Kind::Fetch || step.kind == Step::Kind::Fence ||
             (has_written && !step.inspection.empty());
    has_written |= step.kind == Step::Kind::Repeat || !written_roots(step.footprints).empty();
  });
  return waits;
}

bool has_search(const std::vector<Step>& steps) {
  bool found = false;
  for_each_step(steps, [&](const Step& step) { found |= step.searches; });
  return found;
}

bool uses(const std::vector<Step>& steps, const Term* root) {
  bool found = false;
  for_each_step(steps, [&](const Step& step) {
    for_each_access(step.footprints,
                    [&](const Footprint& access) { found |= access.base == root; });
  });
  return found;
}

// A search's copies come and go, so no pointer in the frame may lead to one.
void keep_addresses(std::vector<Step>& steps, const std::vector<KernelPlan>& kernels) {
  for (Step& step : steps) {
    for (const Launch& launch : step.launches)
      step.keeps_addresses |= kernels[launch.kernel].passes_pointers;
    keep_addresses(step.children, kernels);
    keep_addresses(step.otherwise, kernels);
  }
}

// False if the pass must be repeated, since it has peeked at too much.
bool conclude(Pass& pass, const Path& end, Division division, Plan& plan) {
  const ir::Variable* result = pass.call.result;
  analysis::Executor& executor = pass.executor_at(end);
  const Term* value = result != nullptr ? value_of(pass.terms, end.state, *result) : nullptr;
  if (result != nullptr && !result->type->is(ir::TypeKind::Pointer)) {
    // The last kernel can give the address of a block as it stands, if it pages.
    for (const Term* base : value->bases) {
      if (base->is_made_root()) {
        division.steps.back().keeps_addresses = true;
      } else {
        executor.reveal(base);
      }
    }
  }
  mark_temporaries(pass, executor.pointers, value, division.steps);
  plan.schedule = pass.schedule;
  plan.schedule.pointers = executor.pointers;
  const bool searches = has_search(division.steps);
  if (searches) keep_addresses(division.steps, division.kernels);
  plan.schedule.pointers.are_in_frame = division.demands.frame_holds_pointers && !searches;
  plan.schedule.pointers.are_peeked_past_writes = pass.peeks.has_passed_loaded_writes();
  plan.kernels.clear();
  finish(pass, division.steps, division.kernels, plan);
  plan.schedule.steps = std::move(division.steps);
  if (uses(plan.schedule.steps, pass.tape()))
    plan.schedule.scratch.emplace_back(pass.tape(), Pass::kTapeBytes);
  if (uses(plan.schedule.steps, pass.slots()))
    plan.schedule.scratch.emplace_back(pass.slots(), Pass::kSlotsBytes);

  TermList essential;
  // A call through a pointer is a branch, and its other targets are not to be launched at all.
  const bool dispatches =
      llvm::any_of(pass.call.entry->imports, std::mem_fn(&ir::Import::is_number));
  for_each_step(plan.schedule.steps, [&](const Step& step) {
    add_essential_terms(step, essential);
    if (dispatches && step.kind == Step::Kind::If) essential.push_back(step.term);
  });
  for (const auto& [root, bytes] : plan.schedule.extents)
    essential.insert(essential.end(), {root, bytes});
  // A container subtracts all its pointers. If the host had left one out, the others could not
  // move.
  if (pass.call.entry->function->needs_host) llvm::append_range(essential, pass.peeks.pointers());
  pass.peeks.narrow_to(essential);
  if (!pass.peeks.is_settled()) return false;
  if (may_launch_early(plan.schedule.steps)) {
    const Footprints requirements =
        peeks_apart_from_writes(pass.terms, plan.schedule.steps, pass.call.entry->location);
    if (!requirements.empty()) {
      plan.schedule.steps.insert(plan.schedule.steps.begin(),
                                 {.kind = Step::Kind::Require, .footprints = requirements});
    }
  }
  return true;
}

// What no inspector describes, in parallel steps.
struct Strays {
  bool exist = false;
  bool follow_pointers = false;
};

Strays strays_in(Pass& pass, const std::vector<Step>& steps) {
  Strays strays;
  for_each_step(steps, [&](const Step& step) {
    if (step.kind != Step::Kind::Parallel) return;
    for_each_access(resolve(pass.terms, step.footprints, pass.extents),
                    [&](const Footprint& access) {
                      if (access.offset != nullptr || access.is_inspected) return;
                      strays.exist = true;
                      strays.follow_pointers |= access.base->is(TermKind::Foreign);
                    });
  });
  return strays;
}

// A loop that takes pointers from the frame gives way if it is a search itself, as a tail is.
std::set<const ir::Stmt*> searches_to_drop(const std::vector<KernelPlan>& kernels) {
  std::set<const ir::Stmt*> searches;
  std::set<const ir::Stmt*> takers;
  for (const KernelPlan& kernel : kernels) {
    const ir::Stmt* source = kernel.loop != nullptr ? kernel.loop->source : nullptr;
    if (source != nullptr && kernel.loop->search) searches.insert(source);
    if (kernel.rank > 0 && kernel.passes_pointers) takers.insert(source);
  }
  if (takers.empty()) return {};
  std::erase_if(takers, [&](const ir::Stmt* loop) { return !searches.contains(loop); });
  return takers.empty() ? searches : takers;
}

// What the plan of a whole call shows that its loops need.
Needs needs_of(Pass& pass, const Path& end, const Division& division) {
  bool fetches = false;
  bool awaits_search = false;
  bool inspects = false;
  bool repeats = false;  // Or would, if a loop fell back.
  for_each_step(division.steps, [&](const Step& step) {
    (step.searches ? awaits_search : fetches) |= step.kind == Step::Kind::Fetch;
    repeats |= step.kind == Step::Kind::Repeat;
    inspects |= !step.inspection.empty();
  });
  const Strays strays = strays_in(pass, division.steps);
  Needs needs = division.demands.needs;
  std::set<const ir::Stmt*> spread;
  double heaviest = 0;
  for (const LoopOutcome& outcome : end.outcomes) heaviest = std::max(heaviest, outcome.weight);
  for (const LoopOutcome& outcome : end.outcomes) {
    if (outcome.objection) {
      // A count that is data may well be larger than it was taken to be.
      needs.may_fetch |= outcome.objection->id == "loop-trip-count"
                             ? 8 * outcome.weight >= heaviest
                             : outcome.holds_loop && outcome.weight == heaviest;
    } else {
      spread.insert(outcome.loop->source);
      repeats |= outcome.holds_loop && outcome.loop->stmt != outcome.loop->source;
      needs.may_fetch |= outcome.holds_loop && outcome.loop->search;
    }
  }
  needs.never_fetches = fetches && division.demands.frame_holds_pointers;
  needs.unsearched = searches_to_drop(division.kernels);
  needs.tries_each_loop =
      needs.may_fetch || awaits_search || repeats || inspects || strays.exist || spread.size() > 1;
  needs.keeps_loaded_pointers =
      inspects && (strays.follow_pointers || pass.executor_at(end).pointers.reveals_foreign);
  needs.stays_whole = pass.needs.attempts() && division.demands.local_address != nullptr;
  return needs;
}

// Such a loop finds the element in the vector at which a search has stopped.
std::vector<LoopOutcome> without_tails_of_searches(std::vector<LoopOutcome> outcomes) {
  const auto search = llvm::find_if(
      outcomes, [](const LoopOutcome& each) { return each.loop != nullptr && each.loop->search; });
  const auto is_tail = [](const LoopOutcome& each) { return each.objection && each.may_be_tail; };
  outcomes.erase(std::remove_if(search, outcomes.end(), is_tail), outcomes.end());
  return outcomes;
}

// A pass takes it that later code needs nothing of a loop, and every peek that it can make, unless
// an earlier pass has shown otherwise. Two passes are usually enough. True if a loop is parallel.
bool plan_in_steps(ir::Program& program, bool may_reassociate, Peeks& peeks, Plan& plan) {
  const wrap::Call& call = *plan.call;
  if (call.stray_jump != nullptr) {
    throw Unanalysable{call.stray_jump->location,
                       "a jump leads into a loop, a switch or another block"};
  }
  // What the host has done cannot be taken back, so the whole function is no fallback.
  const bool needs_host = call.entry->function->needs_host;
  for (Needs needs{.tries_each_loop = needs_host, .may_fetch = needs_host};;) {
    Pass pass(program, call, may_reassociate, needs, peeks);
    Path path = pass.start;
    pass.executor_at(path).trusts_library = true;
    follow(pass, call.regions, path);
    const bool checks_modes = settle_modes(pass, &path.state);
    if (checks_modes) run_whole(pass, *call.mode_check, path);
    Division division = divide(pass, path.tasks);
    if (needs.add(needs_of(pass, path, division))) continue;
    if (const ir::Variable* holder = division.demands.local_address) {
      throw Unanalysable{holder->location, "'" + holder->source().name +
                                               "' would take the address of a local variable from "
                                               "one kernel to another"};
    }
    if (!conclude(pass, path, std::move(division), plan)) continue;
    plan.kernels.push_back(whole_kernel(pass, checks_modes));
    plan.decisions = std::move(path.decisions);
    plan.outcomes = without_tails_of_searches(std::move(path.outcomes));
    return llvm::any_of(plan.outcomes,
                        [](const LoopOutcome& each) { return !each.objection || each.is_fed; });
  }
}

// One group runs the call. Unless it is analysed, it may touch anything.
void plan_whole(ir::Program& program, bool is_analysed, Plan& plan) {
  Needs needs;
  for (Peeks peeks;;) {
    Pass pass(program, *plan.call, false, needs, peeks);
    Path path = pass.start;
    Step step{.launches = {{}}, .runs_always = true};
    if (is_analysed) {
      run_whole(pass, *plan.call->statement, path);
      if (needs.add({.keeps_loaded_pointers = pass.executor_at(path).pointers.reveals_foreign}))
        continue;
      const Run& run = std::get<Run>(path.tasks.back().work);
      step.footprints = marked_as_inspected(run.effects->footprints, run.inspection.roots);
      step.inspection = run.inspection.footprints;
    } else {
      // A batch's extents are for one item.
      if (!pass.executor_at(path).extent_starts.empty()) pass.extents.clear();
      step.footprints.push_back({.base = pass.terms.foreign(), .writes = true});
      if (plan.call->entry->function->needs_host)
        step.footprints.push_back(
            {.base = pass.terms.foreign(), .writes = true, .needs_host = true});
      for (const Term* root : pass.schedule.roots)
        step.footprints.insert(step.footprints.end(),
                               {{.base = root}, {.base = root, .writes = true}});
    }
    const bool checks_modes = settle_modes(pass, is_analysed ? &path.state : nullptr);
    if (conclude(pass, path, {{step}, {whole_kernel(pass, checks_modes)}}, plan)) return;
  }
}

Plan plan_as_given(ir::Program& program, const wrap::Call& call, bool may_reassociate,
                   Peeks& peeks) {
  Plan plan{.call = &call};
  try {
    if (plan_in_steps(program, may_reassociate, peeks, plan)) return plan;
  } catch (const Unanalysable& failure) {
    plan.setback = setback(*call.entry, failure);
  }
  try {
    plan_whole(program, true, plan);
  } catch (const Unanalysable& failure) {
    plan.setback = setback(*call.entry, failure);
    plan_whole(program, false, plan);
  }
  return plan;
}

auto loops_spread(const Plan& plan) {
  return plan.setback ? 0 : llvm::count_if(plan.outcomes, [](const LoopOutcome& each) {
    return !each.objection;
  });
}

// How well a plan spreads a call: more loops, and then fewer waits of the host.
auto merit_of(const Plan& plan) {
  int fetches = 0;
  for_each_step(plan.schedule.steps, [&](const Step& step) {
    fetches += step.kind == Step::Kind::Fetch && !step.searches ? 1 : 0;
  });
  return std::pair(loops_spread(plan), -fetches);
}

// No call could check its peeks against such a write.
bool writes_past_inspectors(const Plan& plan) {
  bool found = false;
  for_each_step(plan.schedule.steps, [&](const Step& step) {
    for_each_access(step.footprints, [&](const Footprint& access) {
      found |= access.writes && !access.is_inspected && !access.needs_host &&
               access.base->is(TermKind::Foreign);
    });
  });
  return found;
}

}  // namespace

// Two things can free more loops, at a price: local arrays that all groups share, and eager peeks.
Plan plan_call(ir::Program& program, const wrap::Call& call, bool may_reassociate) {
  Peeks first_peeks;
  Plan best = plan_as_given(program, call, may_reassociate, first_peeks);
  const auto consider = [&](const wrap::Call* variant, bool is_eager) {
    const bool is_all_spread = !best.setback && loops_spread(best) == std::ssize(best.outcomes) &&
                               (!is_eager || merit_of(best).second == 0);
    if (variant == nullptr || is_all_spread) return;
    Plan plan{.call = variant};
    try {
      Peeks peeks(is_eager);
      plan_in_steps(program, may_reassociate, peeks, plan);
    } catch (const Unanalysable&) {
      return;
    }
    if (loops_spread(plan) > 0 && merit_of(plan) > merit_of(best) &&
        !(is_eager && writes_past_inspectors(plan)))
      best = plan;
  };
  consider(call.with_scratch.get(), false);
  if (first_peeks.has_refused()) consider(best.call, true);
  return best;
}

}  // namespace avx2cuda::choose
