#include "reuse/reuse.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/raw_ostream.h>

#include <set>

#include "analysis/loops/sampling.h"
#include "reuse/rows.h"
#include "reuse/tiles.h"

namespace avx2cuda::reuse {
namespace {

using choose::Step;

// Those that the step has, of memory that nothing in the call writes through the same pointer.
TermList lasting_peeks(const outline::Port& port, const Step& step) {
  TermList written;
  for_each_step(port.schedule.steps, [&](const Step& each) {
    for (const Term* base : written_roots(each.footprints)) unite(written, {base});
  });
  const auto may_change = [&](const Term* root) {
    return llvm::any_of(
        written, [&](const Term* base) { return base == root || base->is(TermKind::Foreign); });
  };
  TermList peeks;
  analysis::for_each_term(terms_of(port, step), [&](const Term* term) {
    const bool is_peek =
        (term->is(TermKind::Peek) || term->is(TermKind::Root)) && !term->operands.empty();
    if (is_peek && term->is_for_host() && llvm::none_of(term->operands[0]->bases, may_change))
      peeks.push_back(term);
  });
  return peeks;
}

}  // namespace

outline::Port plan_reuse(ir::Program& program, outline::Port port, const Options& options) {
  std::set<std::size_t> done;
  for_each_step(port.schedule.steps, [&](const Step& step) {
    if (step.kind != Step::Kind::Parallel) return;
    for (const choose::Launch& launch : step.launches) {
      if (!done.insert(launch.kernel).second) continue;
      outline::Kernel& kernel = port.kernels[launch.kernel];
      TermList counts = {step.term};
      llvm::append_range(counts, launch.inner_counts);
      kernel.blocks = nullptr;
      if (kernel.loop == nullptr || kernel.keeps_shares() ||
          kernel.settings.value().math == floats::Math::Modal ||
          llvm::any_of(counts, analysis::is_short)) {
        continue;
      }
      const Site site{program,
                      *port.schedule.terms,
                      kernel,
                      {counts, lasting_peeks(port, step)},
                      options.lanes};
      try {
        try {
          kernel.blocks = plan_rows(site);
          if (getenv("SHAPES")) llvm::errs() << site.function().name << " rows\n";
        } catch (const Declined& declined) {
          if (getenv("ROWS"))
            llvm::errs() << site.function().name << ": rows: " << declined.cause << "\n";
          kernel.blocks = plan_tiles(site);
        }
      } catch (const Declined& declined) {
        kernel.why_plain = declined.cause;
        if (getenv("SHAPES"))
          llvm::errs() << site.function().name << ": " << declined.cause << "\n";
      }
    }
  });
  return port;
}

}  // namespace avx2cuda::reuse
