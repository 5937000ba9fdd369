#include "choose/inspection.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/loops/inner_checks.h"
#include "analysis/loops/widening.h"

namespace avx2cuda::choose {
namespace {

TermList loads_in(const TermList& terms) {
  TermList loads;
  for_each_term(terms, [&](const Term* term) {
    if (term->is_inspected_load()) unite(loads, {term});
  });
  return loads;
}

bool depends_on_data(const Footprints& footprints) {
  return llvm::any_of(footprints, [](const Footprint& each) {
    if (each.kind == Footprint::Kind::Loop)
      return each.count == nullptr || !each.count->is_known() || depends_on_data(each.children);
    return each.kind == Footprint::Kind::Access &&
           !(each.base->is_known() && each.offset->is_known() && each.bytes->is_known());
  });
}

// Whether, for all that shows, each cell is meant to take in many iterations' values.
bool accumulates(const Footprints& footprints, unsigned depth, const TermList& read_roots) {
  constexpr std::int64_t kWidestScalar = 8;
  return llvm::any_of(footprints, [&](const Footprint& each) {
    if (each.kind == Footprint::Kind::Loop)
      return accumulates(each.children, each.depth, read_roots);
    if (each.kind != Footprint::Kind::Access || !each.writes) return false;
    if (!each.base->counts_at(0) && !each.offset->counts_at(0)) return true;
    const auto moves = [&](const Term* load) { return load->counts_at(depth); };
    return each.bytes->range.high <= kWidestScalar && is_through(each, read_roots) &&
           llvm::any_of(loads_in({each.base, each.offset}), moves);
  });
}

class Slicer {
 public:
  Slicer(Pass& pass, const Path& path, const Footprints& footprints, bool is_loop)
      : pass_(pass), terms_(pass.terms), executor_(pass.terms, pass.peeks), is_loop_(is_loop) {
    if (path.nest || !depends_on_data(footprints)) return;
    accesses_ = resolve(terms_, footprints, pass.extents);
    const TermList written = written_roots(accesses_);
    for_each_access(accesses_, [&](const Footprint& access) {
      // A table may be shorter than its indices' type allows, and then seems to overlap its
      // neighbours.
      const bool may_seem_to_meet =
          access.writes || (!written.empty() && !is_through(access, written));
      if (access.offset == nullptr || (is_loop && access.is_indirect && may_seem_to_meet))
        unite(roots_, access.base->bases);
    });
    executor_.state = path.state;
    executor_.fence = path.fence;
    executor_.inspect_all_but(written);
  }

  template <class Run>
  Inspection slice(const Run& run) {
    if (roots_.empty()) return {};
    Footprints footprints;
    try {
      footprints = resolve(terms_, run(executor_), {});
    } catch (const analysis::Unanalysable&) {
      return {};
    }
    for_each_access(footprints, [&](const Footprint& access) {
      if (access.offset == nullptr) give_up(roots_of(access));
    });
    if (!can_move_loaded_pointers()) give_up({terms_.foreign()});
    // An access that may go through one of several roots takes all of them, or none.
    for (std::size_t before = SIZE_MAX; before != roots_.size();) {
      before = roots_.size();
      for (const Footprints* list : {&accesses_, &footprints}) {
        for_each_access(*list, [&](const Footprint& access) {
          if (!is_taken(roots_of(access))) give_up(roots_of(access));
        });
      }
    }
    if (roots_.empty()) return {};
    keep_taken(footprints);
    return {roots_, straightened(terms_, footprints)};
  }

 private:
  [[nodiscard]] TermList roots_of(const Footprint& access) const {
    TermList roots;
    for (const Term* base : access.base->bases)
      unite(roots, {base->has_inspected_load ? terms_.foreign() : base});
    return roots;
  }

  [[nodiscard]] bool is_taken(const TermList& roots) const {
    return llvm::all_of(roots, [&](const Term* root) { return llvm::is_contained(roots_, root); });
  }

  void give_up(const TermList& roots) {
    std::erase_if(roots_, [&](const Term* root) { return llvm::is_contained(roots, root); });
  }

  // Each row gets a copy of its own, which code that looks at the pointers would notice.
  [[nodiscard]] bool can_move_loaded_pointers() const {
    const analysis::PointerFacts& facts = executor_.pointers;
    const auto is_loaded = [](const analysis::RelatedRoots& pair) {
      return pair.first->has_inspected_load || pair.second->has_inspected_load;
    };
    return !pass_.needs.keeps_loaded_pointers && llvm::none_of(facts.related, is_loaded) &&
           llvm::none_of(facts.revealed, std::mem_fn(&Term::has_inspected_load));
  }

  void keep_taken(Footprints& footprints) const {
    for (Footprint& each : footprints) {
      keep_taken(each.children);
      if (each.kind != Footprint::Kind::Access || (each.writes && is_loop_)) continue;
      // Reading all the data only to skip a few accesses would not pay, but for showing that
      // iterations do not meet.
      const TermList own = loads_in({each.base, each.offset, each.bytes});
      std::erase_if(each.guard, [&](const Term* condition) {
        const TermList loads = loads_in({condition});
        const auto is_own = [&](const Term* load) { return llvm::is_contained(own, load); };
        const auto is_per_row = [](const Term* load) { return load->counters <= 1; };
        return llvm::none_of(loads, is_own) && !llvm::all_of(loads, is_per_row);
      });
    }
    std::erase_if(footprints, [&](const Footprint& each) {
      if (each.kind == Footprint::Kind::Requirement) return !each.condition->has_inspected_load;
      if (each.kind == Footprint::Kind::Span)
        return !is_taken({terms_.foreign()}) ||
               (!each.base->has_inspected_load && !each.other_base->has_inspected_load);
      return each.kind == Footprint::Kind::Loop ? each.children.empty() : !is_taken(roots_of(each));
    });
  }

  Pass& pass_;
  Terms& terms_;
  analysis::Executor executor_;
  bool is_loop_;
  Footprints accesses_;
  TermList roots_;
};

}  // namespace

Inspection inspect_statement(Pass& pass, const Path& path, const ir::Stmt& stmt,
                             const Footprints& footprints) {
  Inspection inspection = Slicer(pass, path, footprints, false).slice([&](auto& executor) {
    return executor.execute(stmt).footprints;
  });
  inspection.footprints = widened(pass.terms, inspection.footprints, {});
  return inspection;
}

Inspection inspect_loop(Pass& pass, const Path& path, const ir::Stmt& loop,
                        const LoopSummary& summary) {
  if (summary.count == nullptr || !summary.count->is_for_host() || summary.has_other_exits)
    return {};
  Inspection inspection =
      Slicer(pass, path, summary.body.footprints, true).slice([&](auto& executor) {
        return executor.summarize(loop).body.footprints;
      });
  if (inspection.roots.empty()) return {};
  TermList read_roots;
  for_each_access(inspection.footprints, [&](const Footprint& access) {
    if (!access.writes) unite(read_roots, access.base->bases);
  });
  if (accumulates(inspection.footprints, summary.depth, read_roots)) return {};

  const TermList written = written_roots(inspection.footprints);
  inspection.writes = !written.empty();
  const Footprint whole{.kind = Footprint::Kind::Loop,
                        .guard = path.state.guard,
                        .depth = summary.depth,
                        .count = summary.count,
                        .is_independent = inspection.writes,
                        .children = std::move(inspection.footprints)};
  inspection.footprints = {whole};
  std::erase_if(inspection.footprints[0].guard, std::not_fn(&Term::is_for_host));
  if (const auto checks = inspection.writes ? inner_loop_checks(pass.terms, whole.children, written)
                                            : std::nullopt) {
    inspection.with_inner_loops = widened(pass.terms, inspection.footprints, written);
    if (!inspection.with_inner_loops.empty())
      llvm::append_range(inspection.with_inner_loops[0].children, *checks);
  }
  inspection.footprints = widened(pass.terms, inspection.footprints, written);
  return inspection;
}

bool is_through(const Footprint& access, const TermList& roots) {
  return access.kind == Footprint::Kind::Access &&
         llvm::any_of(access.base->bases,
                      [&](const Term* root) { return llvm::is_contained(roots, root); });
}

Footprints without_accesses_through(Footprints footprints, const TermList& roots) {
  std::erase_if(footprints, [&](const Footprint& each) { return is_through(each, roots); });
  for (Footprint& each : footprints)
    each.children = without_accesses_through(std::move(each.children), roots);
  return footprints;
}

Footprints marked_as_inspected(Footprints footprints, const TermList& roots) {
  for (Footprint& each : footprints) {
    each.is_inspected = is_through(each, roots);
    each.children = marked_as_inspected(std::move(each.children), roots);
  }
  return footprints;
}

}  // namespace avx2cuda::choose
