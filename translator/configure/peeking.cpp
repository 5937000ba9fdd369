#include "configure/peeking.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

#include <set>

namespace avx2cuda::configure {
namespace {

using choose::Step;

bool is_peek(const analysis::Term* term) {
  return (term->is(analysis::TermKind::Peek) || term->is(analysis::TermKind::Root)) &&
         !term->operands.empty() && !term->has_inspected_load;
}

bool may_write(const Step& step) {
  bool writes = false;
  choose::for_each_step(
      {step}, [&](const Step& each) { writes |= !written_roots(each.footprints).empty(); });
  return writes;
}

// Steps are numbered in the order of their text.
class PeekPlacer {
 public:
  explicit PeekPlacer(outline::Port& port) : port_(port) {}

  void run() {
    analysis::TermList first;
    add_pointer_terms(port_.schedule, first);
    note_uses(first);
    number(port_.schedule.steps);
    for (const auto& [peek, use] : peeks_) {
      if (use.variables.empty()) port_.first_peeks.push_back(peek);
    }
    peeks_.remove_if([](const auto& entry) { return entry.second.variables.empty(); });
    port_.waits_between_steps |= !peeks_.empty();
    if (!peeks_.empty()) place(port_.schedule.steps, {}, false);
  }

 private:
  struct Use {
    analysis::TermList variables;  // That its address depends on.
    std::vector<std::size_t> places;
  };

  void note_uses(const analysis::TermList& terms) {
    for_each_term(terms, [&](const analysis::Term* term) {
      if (!is_peek(term)) return;
      Use& use = peeks_[term];
      if (use.places.empty()) {
        analysis::for_each_term({term}, [&](const analysis::Term* part) {
          if (part->is(analysis::TermKind::HostVariable)) use.variables.push_back(part);
        });
      }
      use.places.push_back(count_);
    });
  }

  void number(std::vector<Step>& steps) {
    for (Step& step : steps) {
      step.peeks.clear();
      spans_[&step].first = ++count_;
      port_.waits_between_steps |= step.kind == Step::Kind::Fetch;
      analysis::TermList terms;
      add_all_terms(step, terms);
      for (const choose::Launch& launch : step.launches) {
        const outline::Kernel& kernel = port_.kernels[launch.kernel];
        llvm::append_range(terms, kernel.settings.value().requirements);
        for (const outline::KernelFunction& function : kernel.functions) {
          for (const outline::Binding& binding : function.bindings) terms.push_back(binding.term);
        }
      }
      note_uses(terms);
      number(step.children);
      if (step.kind == Step::Kind::Repeat) {
        terms.clear();
        for (const choose::HostVariable& variable : step.variables) terms.push_back(variable.next);
        note_uses(terms);
      }
      number(step.otherwise);
      spans_[&step].second = count_;
    }
  }

  // A round's reads wait for its test, lest they pass the end of a table, unless it writes first.
  void place(std::vector<Step>& steps, std::set<const analysis::Term*> made, bool is_round) {
    if (steps.empty()) return;
    const std::size_t end = spans_[&steps.back()].second;
    const auto exit = std::ranges::find(steps, Step::Kind::Exit, &Step::kind);
    std::size_t limit = end;
    if (is_round)
      limit = std::any_of(steps.begin(), exit, may_write) ? count_ : spans_[&*exit].second;
    for (Step& step : steps) {
      const std::size_t here = spans_[&step].first;
      for (const auto& [peek, use] : peeks_) {
        const auto next = std::ranges::lower_bound(use.places, here);
        const auto is_set = [&](const analysis::Term* variable) { return set_.contains(variable); };
        if (next != use.places.end() && *next <= limit && llvm::all_of(use.variables, is_set) &&
            made.insert(peek).second) {
          step.peeks.push_back(peek);
        }
      }
      if (step.kind == Step::Kind::Exit) limit = end;
      for (const choose::HostVariable& variable : step.variables) set_.insert(variable.term);
      place(step.children, made, step.kind == Step::Kind::Repeat);
      place(step.otherwise, made, false);
    }
  }

  outline::Port& port_;
  llvm::MapVector<const analysis::Term*, Use> peeks_;
  std::map<const Step*, std::pair<std::size_t, std::size_t>> spans_;
  std::set<const analysis::Term*> set_;
  std::size_t count_ = 0;
};

}  // namespace

void place_peeks(outline::Port& port) {
  port.first_peeks.clear();
  PeekPlacer(port).run();
}

}  // namespace avx2cuda::configure
