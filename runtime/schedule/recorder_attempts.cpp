// Tries to spread a loop's steps, and takes them back if that cannot be done.
#include <algorithm>
#include <functional>

#include "schedule/queue_recorder.h"
#include "schedule/unforeseen.h"

namespace avx2cuda::detail {

bool QueueRecorder::attempt(FunctionRef<void()> steps, Fallback fallback) {
  if (footprint_.verdict() != Verdict::Parallel) {
    steps();
    return true;
  }
  has_inner_loops_ = fallback == Fallback::ToInnerLoops;
  std::optional<Setback> setback = try_steps(steps);
  if (fallback == Fallback::ToOwnLoops) return !setback;
  if (setback && came_early_ && launch_early(true)) setback = try_steps(steps);
  if (!setback) return true;
  if (setback->cause == kFewLongRows) return false;
  const FallenLoop& loop = note_fallen_loop(*setback, has_inner_loops_);
  if (fallback == Fallback::Forbidden) machine_.refuse(loop);
  return false;
}

std::optional<Setback> QueueRecorder::try_steps(FunctionRef<void()> steps) {
  const std::size_t sizes[] = {queue_.steps.size(),    queue_.pieces.size(),
                               queue_.strays.size(),   queue_.peeks.size(),
                               queue_.closures.size(), queue_.fallen_loops.size()};
  came_early_ = false;
  is_in_attempt_ = true;
  steps();
  is_in_attempt_ = false;
  if (footprint_.verdict() == Verdict::Parallel) launch_guarded_step(sizes[0]);
  if (footprint_.verdict() != Verdict::Dependent) return std::nullopt;
  Setback setback = footprint_.setback();
  // What lies between its loops has no place of its own.
  for (std::size_t k = sizes[0]; k < queue_.steps.size() && setback.where == nullptr; ++k)
    setback.where = queue_.steps[k].where;
  footprint_.restore({});
  queue_.steps.resize(sizes[0]);
  queue_.pieces.resize(sizes[1]);
  queue_.strays.resize(sizes[2]);
  queue_.peeks.resize(sizes[3]);
  queue_.closures.resize(sizes[4]);
  queue_.fallen_loops.resize(sizes[5]);
  return setback;
}

void QueueRecorder::launch_guarded_step(std::size_t first) {
  std::vector<Step>& steps = queue_.steps;
  const auto own = std::span(steps).subspan(first);
  const auto guarded = std::ranges::find_if(own, &Step::is_guarded);
  if (guarded == own.end()) return;
  came_early_ = first != 0;
  const auto index = static_cast<std::size_t>(guarded - own.begin());
  std::optional<Setback> setback = Setback{
      .cause = kUnforeseenReads, .roots = {queue_.strays[guarded->first_stray].root, kNoRoot}};
  if (first == 0 && std::none_of(own.begin(), guarded, std::mem_fn(&Step::launches)) &&
      std::ranges::count_if(own, &Step::is_guarded) == 1) {
    conclude();
    const std::optional<Setback> found = machine_.launch_guarded(index);
    if (!found || found->roots[0] != kNoRoot) setback = found;
  }
  if (setback)
    return footprint_.spoil(Verdict::Dependent, {setback->cause, guarded->where, setback->roots});
  has_launched_ = true;
  if (index + 1 == steps.size()) return empty_queue();
  take_steps(Queue(queue_), index + 1, steps.size(), queue_);
}

const FallenLoop& QueueRecorder::note_fallen_loop(const Setback& setback,
                                                  bool spreads_inner_loops) {
  const auto known = std::ranges::find(queue_.fallen_loops, setback.where, &FallenLoop::where);
  if (known != queue_.fallen_loops.end()) return *known;
  return queue_.fallen_loops.emplace_back(setback.where, cause_of(setback, queue_),
                                          spreads_inner_loops);
}

}  // namespace avx2cuda::detail
