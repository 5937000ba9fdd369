#include "configure/peeking.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

#include <set>

namespace avx2cuda::configure {
namespace {

using choose::Step;
using TermSet = std::set<const analysis::Term*>;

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
    // One may give the address of another.
    std::ranges::stable_sort(ordered_ = peeks_.takeVector(), {},
                             [](const auto& entry) { return entry.first->height; });
    if (!ordered_.empty()) place(port_.schedule.steps, {}, {});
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
      note_uses(terms_of(port_, step));
      number(step.children);
      if (step.kind == Step::Kind::Repeat) {
        ++count_;
        analysis::TermList terms = {step.term};
        for (const choose::HostVariable& variable : step.variables)
          terms.insert(terms.end(), {variable.next, variable.last});
        note_uses(terms);
      }
      number(step.otherwise);
      spans_[&step].second = count_;
    }
  }

  // A round's reads wait for its test, lest they pass the end of a table. A read that is needed
  // after its branch or loop is made there, if the rest of that may write.
  // `older` are the variables that were set before it began.
  void place(std::vector<Step>& steps, TermSet made, const TermSet& older,
             const Step* loop = nullptr) {
    if (steps.empty()) return;
    const std::size_t end = spans_[loop != nullptr ? loop : &steps.back()].second;
    const auto exit = std::ranges::find(steps, Step::Kind::Exit, &Step::kind);
    for (auto step = steps.begin(); step != steps.end(); ++step) {
      const bool is_before_test = loop != nullptr && step <= exit;
      const bool writes_on_way_out =
          (loop == nullptr || is_before_test) && std::any_of(step, exit, may_write);
      const std::size_t limit = is_before_test && !writes_on_way_out ? spans_[&*exit].second : end;
      for (const auto& [peek, use] : ordered_) {
        const auto next = std::ranges::lower_bound(use.places, spans_[&*step].first);
        const auto all_in = [&](const TermSet& set) {
          return llvm::all_of(use.variables,
                              [&](const analysis::Term* each) { return set.contains(each); });
        };
        if (next == use.places.end() || !all_in(set_) || made.contains(peek) ||
            llvm::is_contained(port_.kept_peeks, peek))
          continue;
        const bool is_kept = writes_on_way_out && use.places.back() > end && !all_in(older);
        if (*next > limit && !is_kept) continue;
        made.insert(peek);
        step->peeks.push_back(peek);
        if (is_kept) port_.kept_peeks.push_back(peek);
      }
      const TermSet before = set_;
      for (const choose::HostVariable& variable : step->variables) set_.insert(variable.term);
      place(step->children, made, before, step->kind == Step::Kind::Repeat ? &*step : nullptr);
      place(step->otherwise, made, TermSet(set_));
    }
  }

  outline::Port& port_;
  llvm::MapVector<const analysis::Term*, Use> peeks_;
  std::map<const Step*, std::pair<std::size_t, std::size_t>> spans_;
  llvm::SmallVector<std::pair<const analysis::Term*, Use>, 0> ordered_;
  TermSet set_;
  std::size_t count_ = 0;
};

}  // namespace

void place_peeks(outline::Port& port) {
  port.first_peeks.clear();
  port.kept_peeks.clear();
  PeekPlacer(port).run();
}

}  // namespace avx2cuda::configure
