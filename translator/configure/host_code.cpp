#include "configure/host_code.h"

#include <llvm/ADT/STLExtras.h>

#include <set>

namespace avx2cuda::configure {
namespace {

using analysis::Term, analysis::TermKind, analysis::TermList;
using choose::Step;

bool looks_at_addresses(const Term* term, bool only_low_bits,
                        std::set<std::pair<const Term*, bool>>& seen) {
  if (!seen.emplace(term, only_low_bits).second) return false;
  if (term->is(TermKind::Address) && !only_low_bits) return true;
  const bool masks = term->is(TermKind::BitAnd) && term->operands[1]->range.within({0, 255});
  const bool passes_on =
      masks || (only_low_bits && (term->is(TermKind::Sum) || term->is(TermKind::Wrap)));
  return llvm::any_of(term->operands, [&](const Term* operand) {
    return looks_at_addresses(operand, passes_on && !(masks && operand == term->operands[1]), seen);
  });
}

// The roots that every call follows.
TermList sure_roots(const outline::Port& port) {
  TermList roots;
  for (const Step& step : port.schedule.steps) {
    for (const analysis::Footprint& each : step.footprints) {
      if (step.kind == Step::Kind::Serial && each.kind == analysis::Footprint::Kind::Access &&
          each.guard.empty() && !each.is_uncertain)
        roots.push_back(each.base);
    }
  }
  return roots;
}

// A peek may come before its condition, and a kernel cannot probe an address. It knows only the
// arguments' allocations.
bool can_device_compute(const Term& term, const TermList& sure) {
  if (term.is(TermKind::HostFloat) || term.is(TermKind::CallersMode)) return false;
  const bool is_peek =
      (term.is(TermKind::Peek) || term.is(TermKind::Root)) && !term.operands.empty();
  if (!is_peek || term.has_inspected_load) return true;
  const Term* at = term.operands[0];
  return llvm::all_of(at->bases, [](const Term* root) { return root->operands.empty(); }) ||
         (at->operands[1]->is_constant() && llvm::is_contained(sure, at->operands[0]));
}

}  // namespace

void describe_host_code(outline::Port& port) {
  TermList terms;
  add_pointer_terms(port.schedule, terms);
  bool has_parallel_step = false;
  for_each_step(port.schedule.steps, [&](const Step& step) {
    llvm::append_range(terms, terms_of(port, step));
    has_parallel_step |= step.kind == Step::Kind::Parallel;
  });
  std::erase(terms, nullptr);
  const bool waits = port.waits_between_steps || !port.first_peeks.empty();
  port.runs_on_device =
      !port.entry->function->needs_host && waits && has_parallel_step && !port.has_large_arguments;
  const TermList sure = sure_roots(port);
  for_each_term(terms,
                [&](const Term* term) { port.runs_on_device &= can_device_compute(*term, sure); });

  std::set<std::pair<const Term*, bool>> seen;
  port.ignores_addresses =
      !waits && port.schedule.pointers.related.empty() &&
      llvm::none_of(terms, [&](const Term* term) { return looks_at_addresses(term, false, seen); });
}

}  // namespace avx2cuda::configure
