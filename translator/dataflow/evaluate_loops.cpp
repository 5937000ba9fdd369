#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/ScopeExit.h>

#include "analysis/loops/induction.h"
#include "dataflow/evaluator.h"
#include "ir/effects.h"
#include "ir/jumps.h"
#include "ir/walk.h"

namespace avx2cuda::dataflow {
namespace {

using analysis::LoopCell;

// Iterations are jammed a step at a time, so a loop that stays one keeps fewer loads in registers.
constexpr std::int64_t kAlwaysUnrolled = 4;
constexpr std::int64_t kMostUnrolled = 64;
constexpr std::size_t kMostDepths = 6;

Declined long_inner_loop() {
  return {"an inner loop may run more than " + std::to_string(kMostUnrolled) + " times"};
}

bool has_varying_loop(const analysis::LoopSummary& summary) {
  return llvm::any_of(summary.body.footprints, [&](const analysis::Footprint& each) {
    return each.count != nullptr && each.count->counts_at(summary.depth);
  });
}

}  // namespace

analysis::LoopSummary Evaluator::summarize(const ir::Stmt& loop) {
  executor_.state = {};
  executor_.depth = interior_.counts.size();
  // An earlier run of the same loop has left its own variables behind.
  std::set<const ir::Variable*> own;
  ir::walk(*loop.body, {.on_stmt = [&](const ir::Stmt& stmt) {
    if (stmt.kind == ir::StmtKind::Declare) own.insert(stmt.variable);
  }});
  for (const auto& [variable, object] : variables_) {
    if (variable->type->size == 0 || own.contains(variable)) continue;
    executor_.set(*variable, Bytes::all_of(*variable), terms_.opaque({}));
    for (const Part& part : object.parts()) {
      if (part.node != nullptr && part.node->is(Node::Kind::Given) &&
          part.node->bytes() == part.bytes.size) {
        executor_.set(*variable, part.bytes, part.node->term);
      }
    }
  }
  return executor_.summarize(loop);
}

void Evaluator::run_loop(const ir::Stmt& loop) {
  if (loop.kind == ir::StmtKind::DoWhile && never_repeats(loop))
    return run(restructurer_.without_breaks(loop));
  run(loop.children);
  const auto iteration = restructurer_.iteration_of(loop, nullptr, "");
  if (!iteration || loop.expr == nullptr) throw Declined{"it leaves an inner loop by a jump"};

  const analysis::LoopSummary summary = summarize(loop);
  if (summary.count != nullptr && summary.count->equals(0))
    return unroll(loop, *iteration, std::nullopt);
  const bool is_counted = summary.count != nullptr && summary.ends_at_header &&
                          !summary.has_other_exits && summary.is_full_strip == nullptr;
  const Node* count = is_counted ? known(summary.count, make_.types().integer(8, true)) : nullptr;
  if (is_iteration_ && (count == nullptr || !count->term->is_constant()))
    return unroll_to_bound(loop, *iteration, 0);
  if (count == nullptr || (count->term->counters & ~kLapCounter) != 0)
    throw Declined{"an inner loop's length is not the same in all iterations"};

  for (const Term* requirement : summary.requirements) {
    const Node* flag = known(requirement, make_.types().boolean());
    if (flag == nullptr) throw Declined{"an inner loop's length depends on data"};
    interior_.assume(flag->term);
  }
  const bool must_unroll =
      is_iteration_ || summary.body.workload.indexes_locals || summary.body.writes_memory;
  if (count->term->is_constant() &&
      count->term->value <= (must_unroll ? kMostUnrolled : kAlwaysUnrolled))
    return unroll(loop, *iteration, count->term->value);
  if (is_iteration_) throw long_inner_loop();
  roll(loop, *iteration, summary, count->term);
}

void Evaluator::unroll(const ir::Stmt& loop, const ir::Statements& iteration,
                       std::optional<std::int64_t> count) {
  std::int64_t done = 0;
  for (bool is_tested = loop.kind != ir::StmtKind::DoWhile;; is_tested = true, ++done) {
    if (is_tested) {
      const Node* goes_on = single(*loop.expr);
      const bool is_known = goes_on->is(Node::Kind::Given) && goes_on->term->is_constant();
      if (!is_known && !count)
        throw Declined{"an inner loop's length is not the same in all iterations"};
      if (is_known ? goes_on->term->value == 0 : done >= *count) return;
    }
    run(iteration);
  }
}

// As for a loop over the bits of a mask.
void Evaluator::unroll_to_bound(const ir::Stmt& loop, const ir::Statements& iteration,
                                std::int64_t done) {
  const auto go_on = [&] {
    if (done == kMostUnrolled) throw long_inner_loop();
    run(iteration);
    unroll_to_bound(loop, iteration, done + 1);
    return Object();
  };
  Node* goes_on = done == 0 && loop.kind == ir::StmtKind::DoWhile
                      ? maker_.number(loop.expr->type, 1)
                      : single(*loop.expr);
  if (bounds_.range_of(*goes_on).high != 0) fork(goes_on, go_on, [] { return Object(); });
}

void Evaluator::roll(const ir::Stmt& loop, const ir::Statements& iteration,
                     const analysis::LoopSummary& summary, const Term* count) {
  if (condition_ != nullptr) {
    if (!condition_->is(Node::Kind::Given) || condition_->term->counters != 0)
      throw Declined{"only some iterations run an inner loop"};
    count = terms_.select(condition_->term, count, terms_.constant(0));
  }
  if (interior_.counts.size() == kMostDepths) throw Declined{"its loops nest too deeply"};
  const bool runs_laps =
      summary.depth == flow_.rank && has_varying_loop(summary) && !std::exchange(has_laps_, true);
  Node node{
      .kind = Node::Kind::Loop, .term = count, .depth = runs_laps ? kLapDepth : summary.depth};
  // What does not move with the laps may then be loaded before them.
  if (runs_laps) interior_.assume(terms_.less(terms_.constant(0), count));
  if (count->counters != 0)
    interior_.assumptions.push_back(
        terms_.subtract(terms_.at_iteration(count, kLapDepth, terms_.constant(0)), count));
  struct Carry {
    const ir::Variable* variable;
    Bytes bytes;
    Node* node;
  };
  // Its outcome is known, but it may move a counter.
  const auto test = [&] {
    if (has_effect(loop.expr)) value(*loop.expr);
  };
  std::vector<Carry> carries;
  std::vector<const LoopCell*> counters;
  Variables after = variables_;
  {
    Node* const outer = std::exchange(condition_, nullptr);
    if (!runs_laps) interior_.counts.push_back(count);
    const auto leave = llvm::make_scope_exit([&] {
      condition_ = outer;
      interior_.counts.resize(summary.depth);
    });
    const auto carry = [&](const ir::Variable* variable, Bytes bytes, const ir::Type* type) {
      if (!is_single(*type) || type->is(ir::TypeKind::Pointer) ||
          analysis::size_of(*type) != bytes.size) {
        throw Declined{"an inner loop carries '" + variable->source().name + "' in an odd form"};
      }
      Node* carried = maker_.add({.kind = Node::Kind::Carried,
                                  .type = type,
                                  .name = variable->source().name,
                                  .operands = {after[variable].read(maker_, bytes.offset, type)}});
      node.carried.push_back(carried);
      carries.push_back({variable, bytes, carried});
      variables_[variable].write(bytes, Object(carried));
    };
    for (const LoopCell& cell : summary.cells) {
      const bool is_counter = cell.role == LoopCell::Role::Induction && cell.type != nullptr &&
                              !cell.type->is(ir::TypeKind::Vector);
      if (Node* start = is_counter ? known(terms_.at_iteration(cell.start, summary.depth,
                                                               terms_.counter(node.depth)),
                                           cell.type)
                                   : nullptr) {
        counters.push_back(&cell);
        variables_[cell.variable].write(cell.bytes, Object(start));
      } else if (cell.type != nullptr) {
        if (cell.role != LoopCell::Role::Unchanged) carry(cell.variable, cell.bytes, cell.type);
      } else {
        const Object held = after[cell.variable].slice(cell.bytes);
        // What it has never held is taken to be a temporary, which nothing may read later.
        variables_[cell.variable].write(cell.bytes, Object(Part{{0, cell.bytes.size}}));
        after[cell.variable].write(cell.bytes, Object(Part{{0, cell.bytes.size}}));
        for (const Part& part : held.parts()) {
          const Bytes bytes{cell.bytes.offset + part.bytes.offset, part.bytes.size};
          if (part.node == nullptr) continue;
          after[cell.variable].write(bytes, held.slice(part.bytes));
          carry(cell.variable, bytes, part.node->type);
        }
      }
    }
    maker_.within(node.body, [&] {
      if (loop.kind != ir::StmtKind::DoWhile) test();
      run(iteration);
      if (loop.kind == ir::StmtKind::DoWhile) test();
      for (const auto& [variable, bytes, carried] : carries)
        carried->operands.push_back(variables_[variable].read(maker_, bytes.offset, carried->type));
    });
  }
  make_.here = loop.location;
  maker_.add(std::move(node));
  variables_ = std::move(after);
  for (const auto& [variable, bytes, carried] : carries)
    variables_[variable].write(bytes, Object(carried));
  for (const LoopCell* cell : counters) {
    Node* last = known(value_after(terms_, *cell, count), cell->type);
    variables_[cell->variable].write(cell->bytes, Object(Part{{0, cell->bytes.size}, last}));
  }
  if (loop.kind != ir::StmtKind::DoWhile) test();
}

}  // namespace avx2cuda::dataflow
