// Loops whose iterations allocate memory and free it again. Those blocks move to their slots.
#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "analysis/loops/upper_bound.h"
#include "choose/loop_code.h"
#include "choose/strategies/list.h"
#include "choose/strategies/own_slots.h"
#include "ir/builtin.h"
#include "ir/effects.h"
#include "ir/jumps.h"
#include "ir/rewrite.h"
#include "wrap/restructure.h"

namespace avx2cuda::choose {
namespace {

constexpr std::int64_t kMostBlockAlignment = 256;

// In which each allocation and each release is a node of its own.
const ir::Stmt* with_heap_calls_shown(ir::Builder& make, const ir::Stmt& source) {
  wrap::Restructurer restructurer(make, std::mem_fn(&ir::Function::needs_host));
  const auto on_expr = [&](const ir::Expr& expr, const ir::Expr& /*original*/) -> ir::Node {
    return is_heap_call(expr) ? make.program().make(expr) : &expr;
  };
  ir::Stmt* loop = resumed(make, source);
  loop->body =
      rewrite(make.program(), *make.block(restructurer.with_loops_inlined(source.body->children)),
              {.on_expr = on_expr});
  return loop;
}

// The labels outside the statement that jumps in it lead to.
std::set<std::string> exits_of(const ir::Stmt& code) {
  std::set<std::string> targets;
  std::set<std::string> labels;
  ir::walk(code, {.on_stmt = [&](const ir::Stmt& stmt) {
             if (stmt.kind == ir::StmtKind::Goto) targets.insert(stmt.label);
             if (stmt.kind == ir::StmtKind::Label) labels.insert(stmt.label);
           }});
  std::erase_if(targets, [&](const std::string& target) { return labels.contains(target); });
  return targets;
}

class BlockMover {
 public:
  explicit BlockMover(const Site& sketch)
      : site_(sketch),
        pass_(sketch.pass),
        terms_(sketch.pass.terms),
        make_(sketch.pass.scratch),
        slots_(sketch),
        path_(sketch.start.fork()) {}

  // The path may be taken only if the condition holds.
  Verdict run(const Term*& condition) {
    if (!find_blocks(site_.summary->body.footprints, true) || sizes_.empty())
      return Verdict::no("it needs the host for more than blocks of a known size");
    std::map<const ir::Expr*, const Term*> offsets;
    for (const auto& [call, bytes] : sizes_) offsets[call] = slots_.reserve(bytes);
    const ir::Stmt& body = *without_heap(*site_.stmt.body, offsets);

    TermList premises;
    std::optional<Path> spread = slots_.spread(body, path_.fork(), [&](const LoopSummary& own) {
      premises = own.body.premises;
      return is_self_contained(own);
    });
    if (!spread) return Verdict::no("with blocks for each iteration, it would not be parallel");
    if (pass_.needs.attempts()) {
      Path in_order = path_.fork();
      slots_.run_in_order(body, in_order);
      join(pass_, {.location = site_.stmt.location, .sides = {}},
           {std::move(*spread), std::move(in_order)}, path_);
    } else {
      path_.append(std::move(*spread));
    }
    condition = terms_.both(terms_.all(premises), slots_.pay_off());
    return {std::move(path_)};
  }

 private:
  [[nodiscard]] bool is_own_or_null(const Term* pointer) const {
    const Term* base = pointer->operands[0];
    if (!pointer->operands[1]->equals(0)) return false;
    if (base->is(TermKind::Select))
      return is_own_or_null(base->operands[1]) && is_own_or_null(base->operands[2]);
    return base->is_constant() || llvm::is_contained(blocks_, pointer);
  }

  // Before the same call allocates again.
  static bool is_sure_to_be_freed(llvm::ArrayRef<Footprint> from_allocation) {
    const Footprint& allocation = from_allocation.front();
    const auto is_implied = [&](const Term* condition) {
      return llvm::is_contained(allocation.guard, condition);
    };
    for (const Footprint& later : from_allocation.drop_front()) {
      if (later.heap_call == allocation.heap_call) return false;
      if (later.block == allocation.block && llvm::all_of(later.guard, is_implied)) return true;
    }
    return false;
  }

  bool find_blocks(llvm::ArrayRef<Footprint> footprints, bool is_outermost) {
    for (const auto& [index, each] : llvm::enumerate(footprints)) {
      if (!find_blocks(each.children, false)) return false;
      if (!each.needs_host) continue;
      if (each.heap_call == nullptr) return false;
      if (each.heap_call->builtin == ir::builtin::kRelease) {
        if (!is_own_or_null(each.block)) return false;
        releases_.insert(each.heap_call);
        continue;
      }
      const bool is_freed = is_sure_to_be_freed(footprints.drop_front(index));
      const auto is_again = [&](const Footprint& other) {
        return other.heap_call == each.heap_call;
      };
      if (!is_freed && (!is_outermost || llvm::any_of(footprints.drop_front(index + 1), is_again)))
        return false;
      const Term* most = analysis::upper_bound_for_host(terms_, each.block_bytes);
      if (most == nullptr || !each.block_alignment->is_constant() ||
          each.block_alignment->value > kMostBlockAlignment)
        return false;
      are_all_freed_ &= is_freed;
      blocks_.push_back(each.block);
      const Term*& bytes = sizes_[each.heap_call];
      bytes = bytes != nullptr ? terms_.maximum(bytes, most) : most;
    }
    return true;
  }

  // A jump out of the loop becomes host work, so that the analysis has to rule it out.
  const ir::Stmt* without_heap(const ir::Stmt& body,
                               const std::map<const ir::Expr*, const Term*>& offsets) {
    const std::set<std::string> exits = exits_of(body);
    const auto on_stmt = [&](const ir::Stmt& stmt) -> const ir::Stmt* {
      if (stmt.kind != ir::StmtKind::Goto || !exits.contains(stmt.label)) return &stmt;
      make_.here = stmt.location;
      return make_.evaluate(make_.builtin(ir::builtin::kHostCall, make_.types().void_type(),
                                          {make_.zero(make_.types().size_type())}));
    };
    const auto on_expr = [&](const ir::Expr& expr, const ir::Expr& original) -> ir::Node {
      if (!offsets.contains(&original) && !releases_.contains(&original)) return &expr;
      make_.here = expr.location;
      ir::Nodes effects;
      llvm::copy_if(expr.operands, std::back_inserter(effects), ir::has_effect);
      return make_.after(effects, offsets.contains(&original)
                                      ? slots_.own_place(offsets.at(&original), expr.type, path_)
                                      : make_.nothing());
    };
    return rewrite(make_.program(), body, {.on_stmt = on_stmt, .on_expr = on_expr});
  }

  [[nodiscard]] bool is_self_contained(const LoopSummary& own) const {
    bool stores_address = false;
    for_each_access(own.body.footprints,
                    [&](const Footprint& access) { stores_address |= access.stores_address; });
    const auto may_keep_block = [&](const LoopCell& cell) {
      return llvm::is_contained(cell.end->bases, pass_.slots()) &&
             !(are_all_freed_ && own.is_temporary(cell));
    };
    return !stores_address && find_host_work(own.body.footprints) == nullptr &&
           llvm::none_of(own.cells, may_keep_block);
  }

  const Site& site_;
  Pass& pass_;
  Terms& terms_;
  ir::Builder& make_;
  OwnSlots slots_;
  Path path_;
  llvm::MapVector<const ir::Expr*, const Term*> sizes_;  // By the calls that allocate.
  std::set<const ir::Expr*> releases_;
  TermList blocks_;
  bool are_all_freed_ = true;
};

Verdict in_slots(const Site& site, const Term*& condition) {
  Pass& pass = site.pass;
  analysis::Executor& executor = pass.executor_at(site.start);
  const llvm::SaveAndRestore trusting(executor.has_slots, true);
  Site sketch = [&] {
    const llvm::SaveAndRestore sketching(executor.is_sketching, true);
    return site_at(pass, site.region, *with_heap_calls_shown(pass.scratch, site.stmt), site.start);
  }();
  sketch.outcome = site.outcome;
  if (auto reason = OwnSlots::hindrance(sketch); !reason.empty()) return Verdict::no(reason);
  return BlockMover(sketch).run(condition);
}

// With the label that follows it, if jumps lead there.
Path on_one_group(const Site& site) {
  ir::Builder& make = site.pass.scratch;
  make.here = site.stmt.location;
  ir::Statements code = {resumed(make, site.stmt)};
  if (const ir::Stmt* jump = find_escaping_goto(site.stmt)) {
    ir::Stmt* label = make.statement(ir::StmtKind::Label);
    label->label = jump->label;
    code.push_back(label);
  }
  Path path = site.start;
  run_whole(site.pass, *make.block(code), path);
  return path;
}

Verdict judge_own_blocks(const Site& site) {
  if (exits_of(site.stmt).size() > 1) return Verdict::no("it may jump to several places");
  const Term* condition = nullptr;
  Verdict slots = in_slots(site, condition);
  if (!slots.path) return slots;
  Path other = kRounds.judge(site).path.value_or(Path{});
  if (other.tasks.empty()) other = on_one_group(site);
  report_only(*slots.path, other);
  other.decisions.clear();
  Path path = site.start;
  join(site.pass, {.location = site.stmt.location, .condition = condition, .sides = {}},
       {std::move(*slots.path), std::move(other)}, path);
  return {std::move(path)};
}

}  // namespace

const Strategy kOwnBlocks{.name = "own blocks",
                          .judge = judge_own_blocks,
                          .keeps_iterations_whole = false,
                          .is_one_attempt = false};

}  // namespace avx2cuda::choose
