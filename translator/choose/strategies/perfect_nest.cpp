#include "choose/strategies/perfect_nest.h"

#include <llvm/ADT/STLExtras.h>

#include "choose/strategies/mentions.h"
#include "ir/effects.h"

namespace avx2cuda::choose {
namespace {

using wrap::Region;

// Gives false at anything but one loop among statements that only compute.
bool find_inner(const wrap::Regions& regions, NestLevel& level, const Region*& inner) {
  return llvm::all_of(regions, [&](const Region& region) {
    if (region.kind == Region::Kind::Expanded) return find_inner(region.start, level, inner);
    if (region.kind == Region::Kind::Loop) {
      return inner == nullptr && find_inner(region.start, level, inner) &&
             std::exchange(inner, &region) == nullptr;
    }
    (inner == nullptr ? level.before : level.after).push_back(region.stmt);
    return region.kind == Region::Kind::Plain && !leaves_or_is_entered(*region.stmt);
  });
}

bool only_counts(const NestLevel& level, const std::vector<NestLevel>& outer) {
  const LoopSummary& summary = *level.summary;
  if (level.loop->kind == ir::StmtKind::DoWhile || summary.count == nullptr ||
      !summary.count->is_known() || !summary.ends_at_header || summary.has_other_exits ||
      summary.is_full_strip != nullptr || has_effect(level.loop->expr) ||
      leaves_or_is_entered(*level.loop->body)) {
    return false;
  }
  return llvm::all_of(summary.cells, [&](const LoopCell& cell) {
    if (!cell.counts()) return !summary.body.reads_older(*cell.variable, cell.bytes, summary.began);
    const auto counts_there = [&](const NestLevel& other) {
      return llvm::any_of(other.summary->cells, [&](const LoopCell& each) {
        return each.variable == cell.variable && each.role != LoopCell::Role::Other;
      });
    };
    return cell.role == LoopCell::Role::Induction && cell.steps.size() == 1 &&
           cell.period.empty() && cell.steps[0]->is_for_host() &&
           cell.type == cell.variable->type && !cell.type->is(ir::TypeKind::Vector) &&
           llvm::none_of(outer, counts_there);
  });
}

bool leaves_nothing(const Site& site) {
  VariableSet changed;
  for (const LoopCell& cell : site.summary->cells) changed.insert(cell.variable);
  Mentions around;
  around.add_around(site.pass.call.regions, site.region);
  // If the loop is reached again, its initialisation must not go on from where it ended.
  for (const Region& part : site.region.start) {
    const ir::Stmt& stmt = *part.stmt;
    const bool assigns = stmt.kind == ir::StmtKind::Evaluate &&
                         stmt.expr->kind == ir::ExprKind::Assign &&
                         stmt.expr->operands[0]->kind == ir::ExprKind::Local;
    around.add(assigns                              ? ir::Stmt{.expr = stmt.expr->operands[1]}
               : stmt.kind == ir::StmtKind::Declare ? ir::Stmt{.expr = stmt.expr}
                                                    : stmt);
  }
  const Mentions start = Mentions::in({.children = site.stmt.children});
  return !meet(changed, around.all) && !changed.contains(site.pass.call.result) &&
         !changed.contains(site.pass.call.modes) &&
         llvm::all_of(site.summary->cells, [&](const LoopCell& cell) {
           return !cell.counts() || start.written.contains(cell.variable);
         });
}

}  // namespace

std::vector<NestLevel> perfect_nest(const Site& site) {
  std::vector<NestLevel> levels;
  NestLevel level{&site.stmt, site.summary};
  for (const Region* region = &site.region; only_counts(level, levels);) {
    const Region* inner = nullptr;
    const bool goes_on =
        region->flag != nullptr && find_inner(region->body, level, inner) && inner != nullptr;
    levels.push_back(level);
    if (!goes_on) break;
    analysis::Executor& executor =
        site.pass.executor_at({.state = level.summary->iteration_start,
                               .nest = Nest{.rank = level.summary->depth + 1},
                               .fence = site.start.fence});
    const auto only_reads = [&](const ir::Stmt* stmt) {
      const analysis::Effects effects = executor.execute(*stmt);
      return effects.failures.empty() && !effects.writes_memory;
    };
    if (!llvm::all_of(level.before, only_reads)) break;
    NestLevel next{inner->stmt, std::make_shared<LoopSummary>(executor.summarize(*inner->stmt))};
    if (!llvm::all_of(level.after, only_reads)) break;
    level = next;
    region = inner;
  }
  return levels.size() > 1 && leaves_nothing(site) ? levels : std::vector<NestLevel>{};
}

}  // namespace avx2cuda::choose
