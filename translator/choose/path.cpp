#include "choose/path.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

#include "analysis/terms/values.h"
#include "choose/heap.h"
#include "choose/inspection.h"
#include "choose/strategy.h"

namespace avx2cuda::choose {
namespace {

using analysis::Effects;
using wrap::Region;

template <class T>
void move_to(std::vector<T>& list, std::vector<T>&& more) {
  std::ranges::move(std::move(more), std::back_inserter(list));
}

// In a nest, a load may be repeated by each inner iteration if nothing there writes its root.
bool is_replayable(Pass& pass, const Effects& effects, const Path& path) {
  if (effects.writes_memory || effects.workload.has_loop) return false;
  if (!llvm::all_of(effects.failures, std::mem_fn(&Term::is_for_host))) return false;
  if (!path.nest) return effects.footprints.empty();
  const TermList& written = path.nest->written_roots;
  bool is_apart = true;
  for_each_access(
      resolve(pass.terms, effects.footprints, pass.extents), [&](const Footprint& read) {
        if (is_through(read, path.nest->inspected_roots)) {
          is_apart &= !path.nest->writes_inspected_roots;
          return;
        }
        is_apart &=
            read.offset != nullptr && llvm::none_of(read.base->bases, [&](const Term* root) {
              return llvm::is_contained(written, root);
            });
      });
  return is_apart;
}

std::vector<Result> results_of(Terms& terms, const Effects& effects, const State& after,
                               analysis::Time since) {
  llvm::SetVector<const ir::Variable*> written;
  for (const analysis::LocalUse& write : effects.writes) {
    if (after.has(*write.variable)) written.insert(write.variable);
  }
  std::vector<Result> results;
  for (const ir::Variable* variable : written) {
    const auto is_new = [&](const analysis::Leaf& leaf) {
      return after.read(terms, *variable, leaf.bytes).written > since;
    };
    results.push_back({variable, llvm::all_of(analysis::leaves_of(*variable->type), is_new)});
  }
  return results;
}

void follow_branch(Pass& pass, const Region& region, Path& path) {
  follow(pass, region.test, path);
  if (region.may_leave) path.steers |= fetch(pass, *region.flag, region.stmt->location, path);
  if (region.uses_heap) fetch(pass, *region.flag, region.stmt->location, path);
  const Term* condition = value_of(pass.terms, path.state, *region.flag);
  if (condition->is_constant())
    return follow(pass, condition->value != 0 ? region.body : region.otherwise, path);

  Branch branch{.location = region.stmt->location, .sides = {}};
  std::array sides = fork_on(pass, *region.flag, *region.negation, branch, path);
  follow(pass, region.body, sides[0]);
  follow(pass, region.otherwise, sides[1]);
  join(pass, std::move(branch), std::move(sides), path);
}

LoopOutcome hidden_by(const ir::Stmt& jump) {
  return {.objection = {{.id = "not-divided",
                         .severity = ir::Severity::Warning,
                         .location = jump.location,
                         .message = "this jump keeps the loops around its label on one group",
                         .remedy = "move them into a function of their own"}}};
}

// Whether the parts are worth having: they must hold a parallel loop, or a step of the host.
bool follow_parts(Pass& pass, const Region& region, Path& path) {
  if (region.kind == Region::Kind::Tangled) {
    follow_parts(pass, region.start[0], path);
    return false;
  }
  if (region.kind == Region::Kind::Labelled) return follow_parts(pass, region.start[0], path);
  follow(pass, region.start, path);
  if (region.kind == Region::Kind::Branch) follow_branch(pass, region, path);
  if (region.kind == Region::Kind::Loop && !follow_loop(pass, region, path)) return false;
  return path.has_parallel_loop || path.uses_heap || (region.may_leave && path.steers);
}

}  // namespace

Tasks Path::absorb(Path inner) {
  move_to(decisions, std::move(inner.decisions));
  move_to(outcomes, std::move(inner.outcomes));
  has_parallel_loop |= inner.has_parallel_loop;
  uses_heap |= inner.uses_heap;
  has_long_parallel_loop |= inner.has_long_parallel_loop;
  return std::move(inner.tasks);
}

void Path::append(Path later) {
  state = later.state;
  move_to(tasks, absorb(std::move(later)));
}

void follow(Pass& pass, const wrap::Regions& regions, Path& path) {
  for (const Region& region : regions) {
    if (path.has_left != nullptr) fetch(pass, *path.has_left, region.stmt->location, path);
    if (const Term* fence = path.nest ? nullptr : pass.peeks.fence(pass.terms, &region))
      path.tasks.push_back({Fence{path.fence = fence}});
    if (follow_heap_call(pass, *region.stmt, path)) continue;
    if (region.kind != Region::Kind::Plain) {
      Path parts = path.fork();
      if (follow_parts(pass, region, parts)) {
        path.append(std::move(parts));
        continue;
      }
      // What remains of them is why their loops are serial.
      std::erase_if(parts.outcomes, [](const LoopOutcome& each) { return !each.objection; });
      std::erase_if(parts.decisions, [](const Decision& each) { return !each.strategy.empty(); });
      path.absorb({.decisions = std::move(parts.decisions), .outcomes = std::move(parts.outcomes)});
    }
    if (region.jump != nullptr && !path.nest) path.outcomes.push_back(hidden_by(*region.jump));
    run_whole(pass, *region.stmt, path);
  }
}

void run_whole(Pass& pass, const ir::Stmt& stmt, Path& path) {
  analysis::Executor& executor = pass.executor_at(path);
  const analysis::Time since = executor.now();
  Effects effects = executor.execute(stmt);
  Inspection inspection = inspect_statement(pass, path, stmt, effects.footprints);
  path.state = executor.state;
  for (const Term* premise : effects.premises) {
    Footprint check = parallel_requirement(premise, stmt.location, "the standard library throws");
    check.is_only_for_parallel = false;
    path.tasks.push_back({Require{{check}}});
  }
  Run run{.stmt = &stmt,
          .uses = effects.variables_read(since),
          .results = results_of(pass.terms, effects, path.state, since),
          .inspection = std::move(inspection),
          .is_replayable = is_replayable(pass, effects, path),
          .after = path.state};
  effects.reads = effects.writes = {};
  run.effects = std::make_shared<Effects>(std::move(effects));
  path.tasks.push_back({std::move(run)});
}

bool fetch(Pass& pass, const ir::Variable& variable, const ir::Location& location, Path& path) {
  const Term* value = value_of(pass.terms, path.state, variable);
  if (value->is_for_host()) return true;
  // Under a condition that only kernels know, there might be no value.
  if (!pass.needs.may_fetch || pass.needs.never_fetches || !pass.needs.attempts() || path.nest ||
      !variable.type->is_integral() || !value->bases.empty() ||
      !llvm::all_of(path.state.guard, std::mem_fn(&Term::is_for_host))) {
    return false;
  }
  value = pass.terms.host_variable(variable.source(), 0, analysis::Element::of(*variable.type), {});
  path.tasks.push_back({Fetch{location, &variable, value}});
  pass.give(path, variable, as_type(pass.terms, value, *variable.type));
  return true;
}

std::array<Path, 2> fork_on(Pass& pass, const ir::Variable& flag, const ir::Stmt& negation,
                            Branch& branch, Path& path) {
  branch.condition = value_of(pass.terms, path.state, flag);
  if (!branch.condition->is_for_host() || path.nest) {
    run_whole(pass, negation, path);
    branch.flags = {&flag, negation.variable};
  }
  std::array sides = {path.fork(), path.fork()};
  for (auto [side, own] : llvm::zip(sides, branch.flags)) {
    const Term* holds = value_of(pass.terms, side.state, *own);
    side.state.assume(holds);
    // After a loop that has not returned, its counters stand at their ends.
    if (!path.nest) side.state.settle(pass.terms, holds);
  }
  return sides;
}

void join(Pass& pass, Branch branch, std::array<Path, 2> sides, Path& path) {
  if (branch.flags.empty() && branch.condition != nullptr) {
    sides[0].state.assume(branch.condition);
    sides[1].state.assume(pass.terms.negation(branch.condition));
  }
  branch.after = sides[0].state;
  if (branch.condition != nullptr) branch.after.merge(pass.terms, sides[1].state);
  branch.after.guard = path.state.guard;
  path.state = branch.after;
  for (auto [tasks, side] : llvm::zip(branch.sides, sides)) tasks = path.absorb(std::move(side));
  path.tasks.push_back({std::move(branch)});
}

}  // namespace avx2cuda::choose
