#include "analysis/terms/effects.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

#include <algorithm>

namespace avx2cuda::analysis {

Footprint parallel_requirement(const Term* condition, const ir::Location& location,
                               std::string_view cause, const TermList& guard) {
  return {.kind = Footprint::Kind::Requirement,
          .location = location,
          .guard = guard,
          .condition = condition,
          .is_only_for_parallel = true,
          .cause = cause};
}

Footprint kept_apart(Terms& terms, const std::vector<Footprints>& sides) {
  Footprint loop{.kind = Footprint::Kind::Loop,
                 .depth = kMadeUpDepth,
                 .count = terms.constant(std::ssize(sides)),
                 .is_independent = true};
  for (std::int64_t side = 0; side < std::ssize(sides); ++side) {
    const Term* is_this = terms.equal(terms.counter(kMadeUpDepth), terms.constant(side));
    for (Footprint footprint : sides[side]) {
      footprint.guard.insert(footprint.guard.begin(), is_this);
      loop.children.push_back(footprint);
    }
  }
  return loop;
}

Footprints reads_apart_from_writes(Terms& terms, const Footprints& footprints) {
  return {kept_apart(terms, {only_accesses(footprints, false), only_accesses(footprints, true)})};
}

Footprints only_accesses(Footprints footprints, bool writes) {
  std::erase_if(footprints, [&](const Footprint& each) {
    return each.kind != Footprint::Kind::Loop &&
           (each.kind != Footprint::Kind::Access || each.writes != writes);
  });
  for (Footprint& each : footprints) {
    each.is_independent = false;
    each.children = only_accesses(std::move(each.children), writes);
  }
  return footprints;
}

void for_each_access(const Footprints& footprints,
                     const std::function<void(const Footprint&)>& visit) {
  for (const Footprint& footprint : footprints) {
    if (footprint.kind == Footprint::Kind::Access) visit(footprint);
    for_each_access(footprint.children, visit);
  }
}

const Term* stride_of(Terms& terms, const Footprint& access, unsigned depth) {
  const Term* offset = terms.unwrap(access.offset, 4);
  return terms.subtract(terms.at_iteration(offset, depth, terms.constant(1)),
                        terms.at_iteration(offset, depth, terms.constant(0)));
}

TermList written_roots(const Footprints& footprints) {
  TermList roots;
  for_each_access(footprints, [&](const Footprint& access) {
    if (access.writes) unite(roots, access.base->bases);
  });
  return roots;
}

void add_guards(const Footprints& footprints, TermList& terms) {
  for (const Footprint& footprint : footprints) {
    llvm::append_range(terms, footprint.guard);
    add_guards(footprint.children, terms);
  }
}

const Footprint* find_host_work(const Footprints& footprints) {
  const Footprint* found = nullptr;
  for_each_access(footprints, [&](const Footprint& access) {
    if (found == nullptr && access.needs_host) found = &access;
  });
  return found;
}

void add_terms(const Footprints& footprints, TermList& terms) {
  for (const Footprint& footprint : footprints) {
    for (const Term* term : {footprint.base, footprint.offset, footprint.bytes, footprint.count,
                             footprint.condition, footprint.other_base}) {
      if (term != nullptr) terms.push_back(term);
    }
    add_terms(footprint.children, terms);
  }
}

void Effects::append(const Effects& later) {
  llvm::append_range(reads, later.reads);
  llvm::append_range(writes, later.writes);
  llvm::append_range(footprints, later.footprints);
  llvm::append_range(failures, later.failures);
  llvm::append_range(premises, later.premises);
  llvm::append_range(refuted, later.refuted);
  unite(observed, later.observed);
  writes_memory |= later.writes_memory;
  unite(hazards.overrun, later.hazards.overrun);
  hazards.divides |= later.hazards.divides;
  hazards.may_never_end |= later.hazards.may_never_end;
  workload.operations += later.workload.operations;
  workload.vector_operations += later.workload.vector_operations;
  workload.widest_vector = std::max(workload.widest_vector, later.workload.widest_vector);
  workload.has_unaligned_local |= later.workload.has_unaligned_local;
  workload.has_loop |= later.workload.has_loop;
  workload.has_data_dependent_loop |= later.workload.has_data_dependent_loop;
  workload.unpacks_vectors |= later.workload.unpacks_vectors;
  workload.indexes_locals |= later.workload.indexes_locals;
}

bool Effects::reads_older(const ir::Variable& variable, Bytes bytes, Time time) const {
  return std::ranges::any_of(reads, [&](const LocalUse& read) {
    return read.variable == &variable && read.written <= time && read.bytes.overlaps(bytes);
  });
}

ir::Variables Effects::variables_read(Time time) const {
  llvm::SetVector<const ir::Variable*, ir::Variables> variables;
  for (const LocalUse& read : reads) {
    if (read.written <= time) variables.insert(read.variable);
  }
  return variables.takeVector();
}

}  // namespace avx2cuda::analysis
