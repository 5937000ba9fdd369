#include "schedule/fallbacks.h"

#include <algorithm>

namespace avx2cuda::detail {

std::string cause_of(const Setback& setback, const Queue& queue) {
  const auto [first, second] = setback.roots;
  if (first == kNoRoot) return setback.cause;
  if (first == kLoadedPointer) return "iterations may meet behind pointers that it loads";
  const std::string name = std::string("'") + queue.roots[first].name + "'";
  if (second == kNoRoot) return name + " " + setback.cause;
  return "iterations may meet " +
         (first == second ? "in " + name
                          : "where " + name + " overlaps '" + queue.roots[second].name + "'");
}

std::vector<FallenLoop> fallbacks_in(const Queue& queue) {
  if (queue.verdict == Verdict::Parallel || queue.is_cut_short || queue.runs_on_device)
    return queue.fallen_loops;
  std::vector<FallenLoop> loops;
  const char* culprit = queue.setback.where;
  const std::string cause = cause_of(queue.setback, queue);
  for (const Step& step : queue.steps) {
    // An untrusted queue does not know which loops are empty.
    if (step.where == nullptr || (!step.launches && queue.verdict != Verdict::Untrusted) ||
        std::ranges::count(loops, step.where, &FallenLoop::where) != 0) {
      continue;
    }
    if (culprit == nullptr) {
      loops.push_back({step.where, cause});
    } else if (std::string_view(culprit) == step.where) {
      loops.insert(loops.begin(), {step.where, cause});
    } else {
      loops.push_back({step.where, std::string("at ") + culprit + ", " + cause});
    }
  }
  for (const FallenLoop& loop : queue.fallen_loops) {
    if (std::ranges::count(loops, loop.where, &FallenLoop::where) == 0) loops.push_back(loop);
  }
  return loops;
}

std::string describe(const FallenLoop& loop) {
  return "the loop at " + loop.where +
         (loop.spreads_inner_loops ? " runs in order around its inner loops"
                                   : " falls back to one group") +
         ", because " + loop.cause;
}

}  // namespace avx2cuda::detail
