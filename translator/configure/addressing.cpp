#include "configure/addressing.h"

#include <llvm/ADT/STLExtras.h>

namespace avx2cuda::configure {
namespace {

using analysis::Footprint;
using choose::Step;

bool any_of(const analysis::Footprints& footprints,
            const std::function<bool(const Footprint&)>& holds) {
  return llvm::any_of(footprints, [&](const Footprint& each) {
    return holds(each) || any_of(each.children, holds);
  });
}

bool is_foreign(const Footprint& access) { return access.base->is(analysis::TermKind::Foreign); }

// A copy of plain host memory may not do for it.
bool may_need_pages(const Footprint& each) { return each.may_stray() || each.stores_address; }

bool may_page(const Step& step) {
  return step.ends_soon || step.keeps_addresses || any_of(step.footprints, may_need_pages);
}

bool may_be_untrusted(const Footprint& each) {
  return each.kind == Footprint::Kind::Requirement && !each.is_only_for_parallel;
}

bool may_change_pointers(const outline::Port& port, const Step& step) {
  return any_of(step.footprints, [&](const Footprint& each) {
    const auto is_table = [&](const analysis::Term* root) {
      return llvm::is_contained(port.schedule.pointers.tables, root);
    };
    return each.stores_address ||
           (each.writes && !is_foreign(each) && llvm::any_of(each.base->bases, is_table));
  });
}

bool gains_from_windows(const Step& step) {
  const auto is_unforeseen = [](const Footprint& each) {
    return each.kind == Footprint::Kind::Access && each.offset == nullptr && !each.is_inspected;
  };
  return any_of(step.footprints, is_unforeseen) &&
         !any_of(step.footprints, [&](const Footprint& each) {
           return each.stores_address || (is_unforeseen(each) && (each.writes || is_foreign(each)));
         });
}

}  // namespace

void choose_addressing(outline::Port& port) {
  const analysis::PointerFacts& pointers = port.schedule.pointers;
  bool whole_may_page = port.entry->function->needs_host || port.waits_between_steps ||
                        !port.first_peeks.empty() || !pointers.revealed.empty();
  bool pointers_change = llvm::any_of(
      port.frame, [](const ir::Variable* field) { return holds_pointer(*field->type); });
  for_each_step(port.schedule.steps, [&](const Step& step) {
    whole_may_page |= may_page(step) || any_of(step.footprints, may_be_untrusted);
    pointers_change |= may_change_pointers(port, step);
  });
  // On the device, all steps are one kernel.
  const bool may_fix_pointers =
      !pointers.tables.empty() && !(port.runs_on_device && pointers_change);
  for_each_step(port.schedule.steps, [&](const Step& step) {
    for (const choose::Launch& launch : step.launches) {
      outline::Settings& settings = port.kernels[launch.kernel].settings.value();
      if (step.kind == Step::Kind::Serial) {
        if (may_page(step)) settings.addressing = Addressing::OnDemand;
      } else {
        if (may_fix_pointers && !may_change_pointers(port, step))
          settings.addressing = Addressing::FixedPointers;
        settings.has_guarded_twin = gains_from_windows(step);
      }
    }
  });
  if (whole_may_page) port.kernels.back().settings.value().addressing = Addressing::OnDemand;
}

}  // namespace avx2cuda::configure
