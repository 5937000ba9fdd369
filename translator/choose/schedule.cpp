#include "choose/schedule.h"

#include <llvm/ADT/STLExtras.h>

namespace avx2cuda::choose {

void for_each_step(const std::vector<Step>& steps, const std::function<void(const Step&)>& visit) {
  for (const Step& step : steps) {
    visit(step);
    for_each_step(step.children, visit);
    for_each_step(step.otherwise, visit);
  }
}

void add_essential_terms(const Step& step, TermList& terms) {
  if (step.term != nullptr && step.kind != Step::Kind::If) terms.push_back(step.term);
  if (step.alignment != nullptr) terms.push_back(step.alignment);
  add_terms(step.footprints, terms);
  add_terms(step.inspection, terms);
  for (const Launch& launch : step.launches) llvm::append_range(terms, launch.inner_counts);
}

void add_all_terms(const Step& step, TermList& terms) {
  if (step.kind == Step::Kind::If) terms.push_back(step.term);
  add_essential_terms(step, terms);
  add_guards(step.footprints, terms);
  add_guards(step.inspection, terms);
  if (step.kind != Step::Kind::Repeat) return;
  for (const HostVariable& variable : step.variables) {
    terms.insert(terms.end(), {variable.initial, variable.next});
    if (variable.last != nullptr) terms.push_back(variable.last);
  }
}

void add_pointer_terms(const Schedule& schedule, TermList& terms) {
  for (const auto& [root, bytes] : schedule.extents) terms.push_back(bytes);
  for (const auto& [a, b, condition] : schedule.pointers.related)
    terms.insert(terms.end(), {a, b, condition});
  llvm::append_range(terms, schedule.pointers.revealed);
}

}  // namespace avx2cuda::choose
