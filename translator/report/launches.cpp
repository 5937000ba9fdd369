#include "report/launches.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>

namespace avx2cuda::report {
namespace {

using analysis::Footprint;
using choose::Step;

void add_causes(const analysis::Footprints& footprints, llvm::SetVector<llvm::StringRef>& causes) {
  for (const Footprint& footprint : footprints) {
    if (footprint.kind == Footprint::Kind::Requirement) causes.insert(footprint.cause);
    add_causes(footprint.children, causes);
  }
}

// Empty if the step writes nothing.
std::string meeting_in(const Step& step, const choose::Schedule& schedule) {
  std::set<std::string> names;
  bool writes = false;
  for_each_access(step.footprints, [&](const Footprint& access) {
    for (const analysis::Term* root : access.base->bases) {
      if (llvm::is_contained(llvm::make_first_range(schedule.scratch), root)) continue;
      writes |= access.writes;
      names.insert(root->text.empty() ? "pointers that it loads" : "'" + root->text + "'");
    }
  });
  if (!writes || (step.is_promised && names.size() == 1)) return "";
  return "iterations meet in memory, through " + llvm::join(names, ", ");
}

}  // namespace

Launches::Launches(const outline::Port& port) : schedule_(port.schedule) {
  add(port, port.schedule.steps, {});
}

void Launches::add(const outline::Port& port, const std::vector<Step>& steps,
                   const std::vector<unsigned>& rounds) {
  for (const Step& step : steps) {
    for (const choose::Launch& launch : step.launches) {
      const outline::Kernel& kernel = port.kernels[launch.kernel];
      loops_[kernel.loop.get()] = {&step, &kernel, rounds};
    }
    if (step.kind == Step::Kind::Require) {
      for (const Footprint& each : step.footprints)
        requirements_.emplace(each.location.line, &each);
    }
    std::vector<unsigned> inner = rounds;
    if (step.kind == Step::Kind::Repeat && !step.goes_through_slabs) {
      inner.push_back(step.location.line);
      repeated_.emplace(step.location.line, step.location.column);
    }
    add(port, step.children, inner);
    add(port, step.otherwise, inner);
  }
}

std::string Launches::times(const choose::ParallelLoop& loop) const {
  const Launched& launched = loops_.at(&loop);
  std::string text = loop.search                         ? "to find its exit"
                     : loop.carries || loop.has_runner() ? "in several passes"
                     : loop.reductions.empty()           ? "once"
                                                         : "twice";
  const bool is_part = loop.part != choose::Part::Whole;
  if (is_part) text = "apart from its serial part, for each slab of iterations";
  for (const unsigned line : llvm::drop_begin(llvm::reverse(launched.rounds), is_part ? 1 : 0))
    text += " in each iteration of line " + std::to_string(line);
  const ir::Location& place = launched.step->location;
  if (!is_part && repeated_.contains({place.line, place.column}))
    text += ", or for each of its iterations if they are few and long";
  return text;
}

std::vector<std::string> Launches::fallback_causes(const choose::ParallelLoop& loop) const {
  const Launched& launched = loops_.at(&loop);
  const std::string meeting = meeting_in(*launched.step, schedule_);
  llvm::SetVector<llvm::StringRef> causes;
  if (!meeting.empty()) causes.insert(meeting);
  for (const auto& [line, requirement] :
       llvm::make_range(requirements_.equal_range(launched.step->location.line)))
    add_causes({*requirement}, causes);
  add_causes(launched.step->footprints, causes);
  if (!settings(loop).requirements.empty()) causes.insert(outline::kMisaligned);
  return {causes.begin(), causes.end()};
}

}  // namespace avx2cuda::report
