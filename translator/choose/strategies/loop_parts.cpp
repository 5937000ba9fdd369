#include "choose/strategies/loop_parts.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetOperations.h>
#include <llvm/ADT/SetVector.h>

#include "choose/strategies/bumps.h"
#include "choose/strategies/mentions.h"
#include "ir/effects.h"

namespace avx2cuda::choose {
namespace {

using ir::StmtKind;
using wrap::Region;

class PartSorter {
 public:
  // `varying` are known to be so from an earlier run.
  PartSorter(const Site& site, Mentions around, VariableSet varying)
      : site_(site), around_(std::move(around)), varying_(std::move(varying)) {
    const analysis::LoopSummary& summary = *site.summary;
    path_ = {.state = summary.iteration_start,
             .nest = Nest{.rank = summary.depth + 1},
             .fence = site.start.fence};
    for (const analysis::LoopCell& cell : summary.cells) {
      changed_.insert(cell.variable);
      if (cell.role != analysis::LoopCell::Role::Other) counters_.insert(cell.variable);
      if (cell.end->is_carried_at(summary.depth)) carried_.insert(cell.variable);
    }
    llvm::set_union(varying_, counters_);
  }

  [[nodiscard]] const VariableSet& varying() const { return varying_; }

  std::vector<LoopPart> run(const Region& loop) {
    if (!add(loop.body) || !settle_bumped()) return {};
    // Only counters and what is fixed will have their right values after the loop.
    VariableSet temporaries = llvm::set_difference(varying_, counters_);
    llvm::set_union(temporaries, in_bodies_);
    const bool is_sound = has_loop_ && !meet(temporaries, around_.all) &&
                          !meet(changed_, around_.addressed) && !meet(in_bodies_, in_others_) &&
                          !meet(fixed_, varying_) && !meet(fixed_, carried_) &&
                          !meet(unsettled_, read_by_varying_);
    return is_sound ? parts_ : std::vector<LoopPart>{};
  }

 private:
  bool add(const wrap::Regions& regions) {
    return llvm::all_of(regions, [&](const Region& region) {
      if (region.kind == Region::Kind::Plain) return add_statement(*region.stmt);
      if (region.kind == Region::Kind::Expanded) return add(region.start);
      if (region.kind == Region::Kind::Branch) return add_branch(region);
      return region.kind == Region::Kind::Loop && add(region.start) &&
             add_loop(without_bumps(*region.stmt));
    });
  }

  // What is fixed in it will run whatever its condition, and so must stay inside it.
  bool add_branch(const Region& branch) {
    if (flag_ != nullptr || !branch.otherwise.empty() || !add(branch.start) || !add(branch.test))
      return false;
    const VariableSet fixed_before = std::exchange(fixed_, {});
    flag_ = branch.flag;
    const bool is_sorted = add(branch.body);
    flag_ = nullptr;
    const bool stays_inside = llvm::set_is_subset(fixed_, declared_in_branch_);
    llvm::set_union(fixed_, fixed_before);
    return is_sorted && stays_inside;
  }

  // Whether it declares a value that the host knows, and that is the same in every iteration.
  bool is_peeked(const ir::Stmt& stmt, const Mentions& code) {
    if (has_loop_ || flag_ != nullptr || writes_memory(stmt) || leaves_or_is_entered(stmt))
      return false;
    analysis::Executor& executor = site_.pass.executor_at(path_);
    executor.execute(stmt);
    path_.state = executor.state;
    if (stmt.kind != StmtKind::Declare || code.written.size() != 1) return false;
    const Term* value = value_of(site_.pass.terms, path_.state, *stmt.variable);
    return value->is_known() && !value->counts_at(site_.summary->depth);
  }

  void note(const Mentions& code) {
    llvm::set_union(around_.addressed, code.addressed);
    llvm::set_union(in_others_, code.all);
  }

  void note_fixed(const Mentions& code) {
    llvm::set_union(fixed_, code.written);
    for (const ir::Variable* variable : code.written) {
      if (has_loop_ || read_by_varying_.contains(variable)) unsettled_.insert(variable);
    }
  }

  bool add_statement(const ir::Stmt& stmt) {
    const Mentions code = Mentions::in(stmt);
    if (meet(code.all, bumped_)) return false;
    note(code);
    llvm::set_union(changed_, code.declared);
    if (flag_ != nullptr) llvm::set_union(declared_in_branch_, code.declared);
    const bool is_fixed_load = is_peeked(stmt, code);
    const bool varies = (code.touches_memory && !is_fixed_load) || meet(code.all, varying_);
    if (varies) {
      llvm::set_union(varying_, code.written);
      llvm::set_union(read_by_varying_, code.all);
    } else {
      note_fixed(code);
    }
    // A declaration stays where all that use the variable can see it.
    if (!varies && has_loop_) llvm::set_union(unsettled_, code.declared);
    parts_.push_back({varies ? LoopPart::Kind::Varying : LoopPart::Kind::Fixed, &stmt, flag_});
    return !writes_memory(stmt) && !leaves_or_is_entered(stmt);
  }

  const ir::Stmt& without_bumps(const ir::Stmt& loop) {
    ir::Builder& make = site_.pass.scratch;
    make.here = loop.location;
    const ir::Stmt code{.expr = loop.expr, .step = loop.step, .body = loop.body};
    const Mentions body = Mentions::in(*loop.body);
    const VariableSet written = llvm::set_difference(Mentions::in(code).written, body.declared);
    llvm::SetVector<const ir::Variable*> moved;
    ir::walk(code, {.on_expr = [&](const ir::Expr& expr) {
               const ir::Variable* each = expr.variable;
               const bool is_in_the_way = varying_.contains(each) || body.written.contains(each);
               if (bumped_.contains(each) || (written.contains(each) && is_in_the_way))
                 moved.insert(each);
             }});
    Offsets own;
    for (const ir::Variable* pointer : moved) {
      if (flag_ != nullptr || !only_bumps(loop, *pointer)) {
        has_lost_offset_ |= bumped_.contains(pointer);
        continue;
      }
      const ir::Variable*& offset = offsets_[pointer];
      if (bumped_.insert(pointer).second) {
        offset = make.variable(pointer->source().name + "_offset", make.types().integer(8, true));
        add_statement(*make.declare(offset, make.zero(offset->type)));
      }
      own[pointer] = offset;
    }
    return own.empty() ? loop : *with_offsets(make, loop, own);
  }

  // A counter must end each iteration where the inner loops would have left it.
  bool settle_bumped() {
    ir::Builder& make = site_.pass.scratch;
    for (const analysis::LoopCell& cell : site_.summary->cells) {
      if (!bumped_.contains(cell.variable) || !counters_.contains(cell.variable)) continue;
      const auto writes_it = [&](const LoopPart& part) {
        return part.kind != LoopPart::Kind::Loop &&
               Mentions::in(*part.stmt).written.contains(cell.variable);
      };
      if (cell.steps.empty() || !cell.steps[0]->is_known() || llvm::any_of(parts_, writes_it))
        return false;
      const ir::Variable* step =
          make.variable(cell.variable->source().name + "_step", make.types().integer(8, true));
      const ir::Node bytes = make.convert(
          make.load(cell.variable), make.types().pointer_to(make.types().integer(1, false), false));
      parts_.insert(parts_.begin(), {.stmt = make.declare(step), .given = cell.steps[0]});
      parts_.push_back(
          {LoopPart::Kind::Varying,
           make.store(make.local(cell.variable), make.pointer_add(bytes, make.load(step)))});
    }
    const VariableSet others = llvm::set_difference(bumped_, counters_);
    return !has_lost_offset_ && !meet(others, carried_) && !meet(others, around_.all) &&
           !meet(bumped_, around_.addressed);
  }

  bool add_loop(const ir::Stmt& loop) {
    has_loop_ = true;
    const ir::Stmt header{.expr = loop.expr, .step = loop.step};
    const Mentions control = Mentions::in(header);
    note(control);
    note_fixed(control);
    const Mentions body = Mentions::in(*loop.body);
    const VariableSet left = llvm::set_difference(body.written, body.declared);
    const bool is_alone = !meet(left, read_in_bodies_) && !meet(body.all, in_bodies_);
    llvm::set_union(around_.addressed, body.addressed);
    llvm::set_union(in_bodies_, left);
    llvm::set_union(read_in_bodies_, body.all);
    parts_.push_back({LoopPart::Kind::Loop, &loop, flag_});
    // Under a condition, the original might never read its bound.
    if (flag_ != nullptr && control.touches_memory) return false;
    return is_alone && loop.kind != StmtKind::DoWhile && !meet(control.all, varying_) &&
           !meet(left, counters_) && !writes_memory(header) && !leaves_or_is_entered(*loop.body);
  }

  const Site& site_;
  Mentions around_;
  VariableSet varying_;
  Path path_;  // Up to the first loop.
  const ir::Variable* flag_ = nullptr;
  VariableSet declared_in_branch_;
  std::vector<LoopPart> parts_;
  VariableSet bumped_;  // Pointers that the loops so far have moved.
  Offsets offsets_;
  bool has_lost_offset_ = false;
  bool has_loop_ = false;
  VariableSet changed_;  // By the loop, in any way.
  VariableSet counters_;
  VariableSet carried_;            // What an iteration leaves there depends on the one before.
  VariableSet fixed_, in_bodies_;  // Like `varying_`, by the kind of code that writes them.
  VariableSet unsettled_;  // Fixed, but written too late for a varying statement to read them.
  VariableSet read_by_varying_, read_in_bodies_, in_others_;
};

}  // namespace

std::vector<LoopPart> parts_of(const Site& site) {
  const Region& loop = site.region;
  if (loop.flag == nullptr || loop.has_left != nullptr || loop.stmt->kind == StmtKind::DoWhile ||
      has_effect(loop.stmt->expr))
    return {};
  Mentions around;
  around.add_around(site.pass.call.regions, loop);
  around.add_around(loop.start, loop);
  // A variable that some statement varies is varying where it is declared, too.
  for (VariableSet varying;;) {
    PartSorter sorter(site, around, varying);
    std::vector<LoopPart> parts = sorter.run(loop);
    if (!parts.empty() || sorter.varying() == varying) return parts;
    varying = sorter.varying();
  }
}

}  // namespace avx2cuda::choose
