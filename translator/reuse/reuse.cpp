#include "reuse/reuse.h"

#include <llvm/ADT/STLExtras.h>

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

// A few planes, or a few vectors in each row, leave the other levels long.
bool is_small(const TermList& counts) {
  return llvm::all_of(counts, analysis::is_short) || llvm::any_of(counts, [](const Term* count) {
           return !count->is_constant() && analysis::is_short(count);
         });
}

// Null if the wish is for none. Throws Declined.
std::shared_ptr<Blocks> plan_blocks(const Site& site) {
  if (site.wish) {
    return std::holds_alternative<Plainly>(*site.wish)    ? nullptr
           : std::holds_alternative<RowShape>(*site.wish) ? plan_rows(site)
                                                          : plan_tiles(site);
  }
  try {
    return plan_rows(site);
  } catch (const Declined&) {
    return plan_tiles(site);
  }
}

Form form_of(const Blocks* blocks) {
  if (blocks == nullptr) return Plainly{};
  if (const auto* tiles = std::get_if<Tiles>(&blocks->form)) return tiles->shape;
  return RowShape{std::get<Rows>(blocks->form).steps_of_group};
}

// False if the wish does not fit.
bool choose_form(Site site, outline::Reuse& reuse) {
  try {
    reuse.blocks = plan_blocks(site);
  } catch (const Declined& declined) {
    if (std::exchange(site.wish, std::nullopt)) {
      choose_form(site, reuse);
      return false;
    }
    reuse.why_plain = declined.cause;
  }
  reuse.form = text_of(form_of(reuse.blocks.get()));
  if (reuse.blocks != nullptr) reuse.description = describe(*reuse.blocks);
  site.alternatives.emplace_back(Plainly{});
  for (const Form& form : site.alternatives) {
    if (text_of(form) != reuse.form) reuse.alternatives.push_back(text_of(form));
  }
  return true;
}

}  // namespace

outline::Port plan_reuse(ir::Program& program, outline::Port port, const Options& options) {
  for (outline::Kernel& kernel : port.kernels) kernel.reuse = {};
  std::size_t granted = 0;
  for_each_step(port.schedule.steps, [&](const Step& step) {
    for (const choose::Launch& launch : step.launches) {
      outline::Kernel& kernel = port.kernels[launch.kernel];
      TermList counts = {step.term};
      llvm::append_range(counts, launch.inner_counts);
      // A fusion launches the tails of its loops too.
      const bool is_done = !kernel.reuse.form.empty();
      if (is_done || step.kind != Step::Kind::Parallel || kernel.loop == nullptr ||
          kernel.keeps_shares() || kernel.settings.value().math == floats::Math::Modal ||
          is_small(counts)) {
        continue;
      }
      std::vector<Form> alternatives;
      Site site{
          program,       *port.schedule.terms, kernel,      {counts, lasting_peeks(port, step)},
          options.lanes, std::nullopt,         alternatives};
      if (options.forms.contains(launch.kernel)) site.wish = options.forms.at(launch.kernel);
      if (choose_form(site, kernel.reuse) && site.wish) ++granted;
    }
  });
  port.has_stale_tuning = granted < options.forms.size();
  return port;
}

}  // namespace avx2cuda::reuse
