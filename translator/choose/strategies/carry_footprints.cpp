#include "choose/strategies/carry_footprints.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/loops/sampling.h"
#include "analysis/terms/values.h"
#include "choose/inspection.h"

namespace avx2cuda::choose {
namespace {

using dataflow::Declined;

Footprints accesses_through(const Footprints& footprints, const Term* root) {
  Footprints own;
  for_each_access(footprints, [&](const Footprint& access) {
    if (is_through(access, {root})) own.push_back(access);
  });
  return own;
}

class FootprintFinder {
 public:
  explicit FootprintFinder(const Site& site)
      : site_(site), terms_(site.pass.terms), summary_(*site.summary) {}

  CarryFootprints find(const carry::Plan& plan) {
    for (const carry::Walk& walk : plan.walks) add(walk);
    TermList tables;
    for (const carry::Table& table : plan.tables) tables.push_back(add(table));
    const Footprints plain =
        without_walks(without_accesses_through(summary_.body.footprints, roots_));
    Footprints others = plain;
    llvm::append_range(others, read_hulls_);
    for_each_access(resolved(others), [](const Footprint& access) {
      if (access.offset == nullptr)
        throw Declined{"only the data shows where it reads", access.location};
    });
    const Footprints checks = reads_apart_from_earlier_writes(terms_, plain);
    for (const Footprint& check : resolved(checks)) {
      if (const Footprint* culprit = find_dependence(check.count, check.depth, check.children))
        throw Declined{"it reads back what it stores", culprit->location};
    }
    // The hulls are the first iteration's, which the check across iterations leaves out.
    Footprints& all = found_.all = plain;
    if (!roots_.empty() || !shared_roots_.empty()) {
      std::vector<Footprints> sides = written_hulls_;
      sides.push_back(others);
      Footprints hulls = read_hulls_;
      for (const Footprints& side : written_hulls_) llvm::append_range(hulls, side);
      if (!read_hulls_.empty())
        hulls.push_back(kept_apart(terms_, {read_hulls_, analysis::only_accesses(plain, true)}));
      hulls.push_back(kept_apart(terms_, sides));
      for (Footprint& each : hulls) {
        each.guard.insert(each.guard.begin(),
                          terms_.less(terms_.counter(summary_.depth), terms_.constant(1)));
        all.push_back(each);
      }
    }
    llvm::append_range(all, checks);
    Footprints checked = site_.checks;
    llvm::append_range(checked, all);
    found_.checked = resolved(without_accesses_through(checked, tables));
    return found_;
  }

 private:
  Footprints resolved(const Footprints& footprints) {
    return resolve(terms_, footprints, site_.pass.extents);
  }

  [[nodiscard]] Footprints without_walks(Footprints footprints) const {
    std::erase_if(footprints, [&](const Footprint& each) {
      return is_through(each, shared_roots_) && each.offset != nullptr &&
             (each.offset->is_carried_at(summary_.depth) ||
              each.base->is_carried_at(summary_.depth));
    });
    for (Footprint& each : footprints) each.children = without_walks(std::move(each.children));
    return footprints;
  }

  void require(const Term* condition, std::string_view cause) {
    found_.requirements.push_back(
        parallel_requirement(condition, site_.stmt.location, cause, site_.start.state.guard));
  }

  void add(const carry::Walk& walk) {
    const LoopCell& cell = *walk.position->cell;
    const Term* start = walk.base != nullptr ? walk.base->term : cell.initial;
    const bool is_narrow = cell.bytes.size < 8;
    if (!start->is(TermKind::Pointer) || !start->operands[0]->is_for_host() ||
        start->varies_at(summary_.depth) || (is_narrow && !cell.initial->is_for_host()))
      throw Declined{"the host cannot tell where '" + walk.position->start->name + "' begins",
                     cell.location};
    const Term* farthest = terms_.scale(summary_.count, walk.most_step);
    const Term* moved = terms_.bounded({}, farthest);
    if (walk.base != nullptr) start = terms_.advance(start, terms_.scale(cell.initial, walk.scale));
    found_.final_positions[&cell] = walk.base != nullptr
                                        ? terms_.wrap_undefined(terms_.add(cell.initial, moved),
                                                                analysis::Element::of(*cell.type))
                                        : terms_.advance(cell.initial, moved);
    const Term* bytes =
        terms_.add(terms_.scale(farthest, walk.scale), walk.reach - (walk.most_step * walk.scale));
    if (is_narrow) {
      const Term* end = terms_.add(terms_.add(cell.initial, farthest), walk.reach);
      require(terms_.both(terms_.less(terms_.constant(-1), cell.initial),
                          terms_.less(end, terms_.constant(INT32_MAX))),
              "a position might wrap");
    }
    const Footprint hull{.location = cell.location,
                         .base = start->operands[0],
                         .offset = start->operands[1],
                         .bytes = bytes,
                         .writes = !walk.stores.empty(),
                         .is_indirect = true,
                         .is_uncertain = true};
    (hull.writes ? written_hulls_.emplace_back() : read_hulls_).push_back(hull);
    (walk.shares_root ? shared_roots_ : roots_).push_back(walk.root);
  }

  const Term* add(const carry::Table& table) {
    const Term* root = table.base->term->bases[0];
    for (const Footprint& access : accesses_through(summary_.body.footprints, root)) {
      if (access.offset == nullptr ||
          terms_.divide_exactly(access.offset, table.element_bytes) == nullptr)
        throw Declined{"its updates of '" + root->text + "' may be misaligned", access.location};
    }
    const Term* low_bits = terms_.both(terms_.address(table.base->term->operands[0]),
                                       terms_.constant(table.element_bytes - 1));
    require(terms_.equal(low_bits, terms_.constant(0)),
            "a table is not aligned as its elements are");
    Footprints own = site_.accesses;
    for (const Term* other : roots_in(site_.accesses)) {
      if (other != root) own = without_accesses_through(std::move(own), {other});
    }
    for (Footprint& each : own) {
      TermList used;
      add_terms({each}, used);
      if (llvm::any_of(used,
                       [&](const Term* term) {
                         return term != nullptr && term->counts_at(summary_.depth) &&
                                term != each.count;
                       }) &&
          each.kind != Footprint::Kind::Requirement)
        throw Declined{"its updates of '" + root->text + "' move with the counter", each.location};
      each.is_uncertain = true;
      each.guard.clear();
    }
    std::erase_if(own, [](const Footprint& each) {
      return each.kind == Footprint::Kind::Requirement || each.kind == Footprint::Kind::Span;
    });
    written_hulls_.push_back(own);
    roots_.push_back(root);
    return root;
  }

  static TermList roots_in(const Footprints& footprints) {
    TermList roots;
    for_each_access(footprints, [&](const Footprint& access) { unite(roots, access.base->bases); });
    return roots;
  }

  const Site& site_;
  Terms& terms_;
  const LoopSummary& summary_;
  TermList roots_;
  TermList shared_roots_;  // Of the walks, with other accesses.
  Footprints read_hulls_;
  std::vector<Footprints> written_hulls_;
  CarryFootprints found_;
};

}  // namespace

Footprints reads_apart_from_earlier_writes(Terms& terms, const Footprints& footprints) {
  Footprints checks;
  Footprints writes;
  for (const Footprint& footprint : footprints) {
    llvm::append_range(writes, analysis::only_accesses({footprint}, true));
    const Footprints reads = analysis::only_accesses({footprint}, false);
    bool has_read = false;
    for_each_access(reads, [&](const Footprint&) { has_read = true; });
    if (has_read && !written_roots(writes).empty())
      checks.push_back(kept_apart(terms, {writes, reads}));
  }
  return checks;
}

Footprints without_conditions(Footprints footprints) {
  std::erase_if(footprints, [](const Footprint& each) {
    return each.kind == Footprint::Kind::Requirement || each.kind == Footprint::Kind::Span;
  });
  for (Footprint& each : footprints) each.children = without_conditions(std::move(each.children));
  std::erase_if(footprints, [](const Footprint& each) {
    return each.kind == Footprint::Kind::Loop && each.children.empty();
  });
  return footprints;
}

Footprints only_accesses_through(Footprints footprints, const TermList& roots) {
  for (Footprint& each : footprints)
    each.children = only_accesses_through(std::move(each.children), roots);
  std::erase_if(footprints, [&](const Footprint& each) {
    return each.kind == Footprint::Kind::Access && !is_through(each, roots);
  });
  return footprints;
}

Footprint all_iterations(const LoopSummary& summary, const Footprints& body, bool is_independent) {
  return {.kind = Footprint::Kind::Loop,
          .depth = summary.depth,
          .count = summary.count,
          .is_independent = is_independent,
          .children = body};
}

TermList crowded_roots(const Footprints& accesses, const LoopSummary& summary) {
  TermList written;
  for (const Term* base : written_roots(accesses)) unite(written, base->bases);
  TermList crowded;
  for (const Term* root : written) {
    TermList others = written;
    std::erase(others, root);
    const Footprints own = without_accesses_through(accesses, others);
    const auto is_stray = [](const Footprint& access) { return access.offset == nullptr; };
    if (llvm::any_of(accesses_through(own, root), is_stray) ||
        find_dependence(summary.count, summary.depth, own) != nullptr)
      crowded.push_back(root);
  }
  return crowded;
}

CarryFootprints footprints_with(const Site& site, const carry::Plan& plan) {
  return FootprintFinder(site).find(plan);
}

}  // namespace avx2cuda::choose
