#include "analysis/schedule.h"

#include <llvm/ADT/STLExtras.h>

namespace avx2cuda::analysis {
namespace {

void add_guards(const Footprints& footprints, TermList& terms) {
  for (const Footprint& footprint : footprints) {
    llvm::append_range(terms, footprint.guard);
    add_guards(footprint.children, terms);
  }
}

}  // namespace

void for_each_step(const std::vector<Step>& steps, const std::function<void(const Step&)>& visit) {
  for (const Step& step : steps) {
    visit(step);
    for_each_step(step.children, visit);
    for_each_step(step.otherwise, visit);
  }
}

std::vector<const Kernel*> kernels_of(const Schedule& schedule) {
  std::vector<const Kernel*> kernels;
  for_each_step(schedule.steps,
                [&](const Step& step) { llvm::append_range(kernels, step.kernels); });
  if (!llvm::is_contained(kernels, schedule.fallback)) kernels.push_back(schedule.fallback);
  return kernels;
}

TermList terms_of(const std::vector<Step>& steps) {
  TermList terms;
  for_each_step(steps, [&](const Step& step) {
    terms.push_back(step.term);
    add_terms(step.footprints, terms);
    add_guards(step.footprints, terms);
    for (const HostVariable& variable : step.variables) {
      terms.insert(terms.end(), {variable.initial, variable.next});
    }
    for (const Kernel* kernel : step.kernels) {
      llvm::append_range(terms, kernel->inner_counts);
      for (const Action& action : kernel->actions) terms.push_back(action.term);
    }
  });
  std::erase(terms, nullptr);
  return terms;
}

}  // namespace avx2cuda::analysis
