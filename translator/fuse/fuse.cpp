#include "fuse/fuse.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include <span>

#include "analysis/loops/sampling.h"
#include "fuse/passes.h"

namespace avx2cuda::fuse {
namespace {

using choose::Launch, choose::Step;
using Steps = std::vector<Step>;

constexpr std::size_t kMostPasses = 16;

// Whether the host can tell all that the step touches from its footprints.
bool is_foreseen(const Step& step) {
  bool is_plain = step.inspection.empty() && !step.is_promised;
  for_each_access(step.footprints, [&](const Footprint& access) {
    is_plain &= !access.may_stray() && !access.stores_address &&
                !access.base->is(analysis::TermKind::Foreign);
  });
  return is_plain;
}

// What all the step's iterations touch.
Footprints whole_footprints(const Step& step) {
  if (step.kind != Step::Kind::Parallel) return step.footprints;
  return {{.kind = Footprint::Kind::Loop,
           .location = step.location,
           .count = step.term,
           .children = step.footprints}};
}

// Steps that follow each other, as they would be with their main loops fused. The others, such as
// tails, go before or after that.
struct Run {
  Steps before{};
  std::vector<const Step*> mains{};
  Steps after{};
};

// The one step for a run's main ones, but for its kernel.
struct Fusion {
  Step step{};
  std::vector<Pass> passes{};
  Joined joined{};
  Footprints requirements{};
};

class Fuser {
 public:
  Fuser(ir::Program& program, outline::Port& port)
      : program_(program), port_(port), terms_(*port.schedule.terms) {}

  void fuse(Steps& steps) {
    Steps made;
    for (std::span<Step> rest = steps; !rest.empty();) {
      const std::size_t count = fuse_first(rest, made);
      if (count == 0) {
        fuse_within(rest[0]);
        made.push_back(rest[0]);
      }
      rest = rest.subspan(std::max<std::size_t>(count, 1));
    }
    steps = std::move(made);
  }

 private:
  // An attempt holds no other, and what it falls back to is rarely run.
  void fuse_within(Step& step) {
    if (step.kind == Step::Kind::Attempt) return;
    const llvm::SaveAndRestore in_rounds(is_in_rounds_,
                                         is_in_rounds_ || step.kind == Step::Kind::Repeat);
    fuse(step.children);
    fuse(step.otherwise);
  }

  [[nodiscard]] bool is_main(const Step& step, const Launch& launch) const {
    const Term* count = launch.inner_counts.empty() ? step.term : launch.inner_counts.back();
    return step.kind == Step::Kind::Parallel && can_be_fused(port_.kernels[launch.kernel]) &&
           !analysis::is_short(count);
  }

  // False if it can be neither fused nor moved.
  bool add(const Step& step, Run& run) const {
    if (step.kind == Step::Kind::Attempt)
      return llvm::all_of(step.children, [&](const Step& child) { return add(child, run); });
    const auto any_launch = [&](const auto& holds) { return llvm::any_of(step.launches, holds); };
    const bool hands_on =
        any_launch([&](const Launch& each) { return stores_in_frame(port_.kernels[each.kernel]); });
    const bool writes = !written_roots(step.footprints).empty();
    if (step.kind == Step::Kind::Require) {
      run.before.push_back(step);
    } else if ((step.kind != Step::Kind::Serial && step.kind != Step::Kind::Parallel) ||
               !is_foreseen(step)) {
      return false;
    } else if (!hands_on && any_launch([&](const Launch& each) { return is_main(step, each); })) {
      run.mains.push_back(&step);
    } else if (run.mains.empty()) {
      return false;
    } else if (step.kind == Step::Kind::Serial && !writes) {
      // In the host's loops, a field may be stored again after it has been loaded.
      if (hands_on && is_in_rounds_) return false;
      run.before.push_back(step);
    } else {
      const auto is_long = [](const Footprint& each) {
        return each.kind == Footprint::Kind::Loop &&
               (each.count == nullptr || !analysis::is_short(each.count));
      };
      if (hands_on || llvm::any_of(whole_footprints(step), is_long)) return false;
      run.after.push_back(step);
    }
    return true;
  }

  // Of a nest of two loops. Its other launches, such as those of the rows' tails, come afterwards.
  bool add_rows(const Step& step, Fusion& fusion, Footprints& others) const {
    Footprints rest = step.footprints;
    for (const Launch& launch : step.launches) {
      const outline::Kernel& kernel = port_.kernels[launch.kernel];
      if (launch.inner_counts.size() > 1) return false;
      if (launch.inner_counts.empty() || !is_main(step, launch)) {
        fusion.step.launches.push_back(launch);
        continue;
      }
      const auto loop = llvm::find_if(rest, [&](const Footprint& each) {
        return each.is_independent && each.depth == 1 &&
               each.location.line == kernel.location.line &&
               each.location.column == kernel.location.column;
      });
      if (loop == rest.end() || loop->count != launch.inner_counts[0] || !loop->guard.empty())
        return false;
      fusion.passes.push_back({launch.kernel, loop->count, loop->children});
      rest.erase(loop);
    }
    llvm::append_range(others, rest);
    return true;
  }

  [[nodiscard]] std::optional<Fusion> plan(const Run& run) const {
    const Step& first = *run.mains[0];
    const bool is_nest = first.launches.size() > 1 || !first.launches[0].inner_counts.empty();
    Fusion fusion{{.kind = Step::Kind::Parallel,
                   .location = first.location,
                   .term = first.term,
                   .is_rearranged = true}};
    Footprints others;
    for (const Step* step : run.mains) {
      if (is_nest ? !add_rows(*step, fusion, others)
                  : step->launches.size() > 1 || !step->launches[0].inner_counts.empty())
        return std::nullopt;
      if (!is_nest)
        fusion.passes.push_back({step->launches[0].kernel, step->term, step->footprints});
      if (const Term* fits = terms_.equal(step->term, first.term); is_nest && !fits->equals(1))
        fusion.requirements.push_back(
            analysis::parallel_requirement(fits, step->location, "the loops differ in length"));
    }
    std::optional<Joined> joined = fusion.passes.size() > 1 && fusion.passes.size() <= kMostPasses
                                       ? join(port_, fusion.passes)
                                       : std::nullopt;
    if (!joined) return std::nullopt;
    llvm::append_range(fusion.requirements, joined->requirements);
    fusion.joined = *joined;
    if (!is_nest) {
      fusion.step.term = joined->count;
      fusion.step.footprints = joined->footprints;
      return fusion;
    }
    const Footprint row{.kind = Footprint::Kind::Loop,
                        .location = first.location,
                        .depth = 1,
                        .count = joined->count,
                        .is_independent = true,
                        .children = joined->footprints};
    fusion.step.footprints = {others.empty() ? row : kept_apart(terms_, {{row}, others})};
    if (find_dependence(first.term, 0, fusion.step.footprints) != nullptr) return std::nullopt;
    return fusion;
  }

  Steps steps_of(const Run& run, Fusion fusion) {
    Launch launch{add_kernel(program_, port_, fusion.passes, fusion.joined)};
    if (port_.kernels[launch.kernel].rank > 1) launch.inner_counts = {fusion.joined.count};
    fusion.step.launches.insert(fusion.step.launches.begin(), launch);
    std::vector<Footprints> sides = {whole_footprints(fusion.step)};
    for (const Steps* moved : {&run.before, &run.after}) {
      Footprints side;
      for (const Step& step : *moved) {
        if (step.kind != Step::Kind::Require) llvm::append_range(side, whole_footprints(step));
      }
      if (!side.empty()) sides.push_back(side);
    }
    Steps steps = run.before;
    if (!fusion.requirements.empty())
      steps.push_back({.kind = Step::Kind::Require, .footprints = fusion.requirements});
    if (sides.size() > 1)
      steps.push_back({.kind = Step::Kind::Check,
                       .location = fusion.step.location,
                       .footprints = {kept_apart(terms_, sides)}});
    steps.push_back(fusion.step);
    llvm::append_range(steps, run.after);
    return steps;
  }

  // Takes as many of the steps as it can, which may be none.
  std::size_t fuse_first(std::span<const Step> steps, Steps& made) {
    Run run;
    std::optional<std::pair<Run, Fusion>> best;
    std::size_t count = 0;
    for (const auto [k, step] : llvm::enumerate(steps)) {
      const std::size_t mains = run.mains.size();
      if (!add(step, run)) break;
      if (run.mains.size() == mains) continue;
      if (std::optional<Fusion> fusion = plan(run)) {
        best.emplace(run, std::move(*fusion));
        count = k + 1;
      } else if (run.mains.size() > kMostPasses) {
        break;
      }
    }
    if (!best) return 0;
    made.push_back(
        {.kind = Step::Kind::Attempt,
         .location = best->second.step.location,
         .is_quiet = true,
         .is_fusion = true,
         .children = steps_of(best->first, best->second),
         .otherwise = {steps.begin(), steps.begin() + static_cast<std::ptrdiff_t>(count)}});
    return count;
  }

  ir::Program& program_;
  outline::Port& port_;
  analysis::Terms& terms_;
  bool is_in_rounds_ = false;
};

}  // namespace

outline::Port fuse_loops(ir::Program& program, outline::Port port) {
  Steps steps = port.schedule.steps;
  Fuser(program, port).fuse(steps);
  port.schedule.steps = std::move(steps);
  return port;
}

}  // namespace avx2cuda::fuse
