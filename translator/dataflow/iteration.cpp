#include "dataflow/iteration.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

#include "analysis/terms/values.h"
#include "dataflow/evaluator.h"
#include "ir/walk.h"

namespace avx2cuda::dataflow {

Object Evaluator::from_before(const ir::Variable& variable, const analysis::State& state) {
  Object whole;
  for (const analysis::Leaf& leaf : analysis::leaves_of(*variable.type)) {
    Node* node = nullptr;
    if (is_single(*leaf.type)) {
      const Term* term =
          as_type(terms_, state.read(terms_, variable, leaf.bytes).value, *leaf.type);
      const bool is_local = llvm::any_of(term->bases, [&](const Term* base) {
        return base->is(TermKind::Object) && state.has(*base->object);
      });
      if (is_local) {
        if (term->is(TermKind::Pointer) && term->operands[0]->is(TermKind::Object) &&
            term->operands[1]->is_constant())
          node = maker_.given(term, leaf.type);
      } else if (leaf.type->is_integral() && term->is_constant()) {
        node = maker_.given(term, leaf.type);
      } else {
        const ir::Node place = make_.part(make_.local(&variable), leaf.bytes.offset, leaf.type);
        node = maker_.add({.kind = Node::Kind::Input,
                           .type = leaf.type,
                           .term = term,
                           .model = make_.load(place),
                           .is_free = true});
      }
    }
    whole.write(leaf.bytes, Object(Part{{0, leaf.bytes.size}, node}));
    constexpr std::int64_t kLargestInWords = 256;
    if (is_single(*leaf.type) || holds_pointer(*leaf.type) || leaf.type->alignment < 4 ||
        leaf.bytes.size > kLargestInWords)
      continue;
    const ir::Type* word = maker_.type_of_bytes(4);
    for (std::int64_t at = leaf.bytes.offset; at < leaf.bytes.end(); at += 4) {
      whole.write(
          {at, 4},
          Object(maker_.add({.kind = Node::Kind::Input,
                             .type = word,
                             .term = terms_.opaque({}, analysis::Element::of(*word)),
                             .model = make_.load(make_.part(make_.local(&variable), at, word)),
                             .is_free = true})));
    }
  }
  return whole;
}

std::vector<Iteration::Cell> Evaluator::run_iteration(const ir::Stmt& code,
                                                      const analysis::LoopSummary& summary) {
  is_iteration_ = true;
  make_.here = code.location;
  for_each_access(summary.body.footprints,
                  [&](const analysis::Footprint& access) { unite(roots_, access.base->bases); });
  llvm::SetVector<const ir::Variable*> used;
  ir::walk(code, {.on_expr = [&](const ir::Expr& expr) { used.insert(expr.variable); }});
  for (const analysis::LocalUse& read : summary.body.reads) used.insert(read.variable);
  for (const analysis::LoopCell& cell : summary.cells) used.insert(cell.variable);
  for (const ir::Variable* variable : used) {
    if (variable != nullptr && summary.iteration_start.has(*variable))
      variables_[variable] = from_before(*variable, summary.iteration_start);
  }

  std::vector<Iteration::Cell> cells;
  for (const analysis::LoopCell& cell : summary.cells) {
    if (cell.role != analysis::LoopCell::Role::Other) continue;
    Node* start = nullptr;
    if (cell.type != nullptr) {
      start = maker_.add(
          {.kind = Node::Kind::Carried, .type = cell.type, .name = cell.variable->source().name});
      cells.push_back({&cell, start});
    }
    variables_[cell.variable].write(cell.bytes, Object(Part{{0, cell.bytes.size}, start}));
  }
  run(code);
  for (auto& [cell, start, end] : cells)
    end = variables_[cell->variable].read(maker_, cell->bytes.offset, cell->type);
  return cells;
}

Iteration evaluate_iteration(ir::Program& program, Terms& terms, const ir::Stmt& code,
                             const analysis::LoopSummary& summary) {
  Iteration iteration{.flow = std::make_shared<Dataflow>()};
  const Surroundings none;
  Evaluator evaluator(program, terms, none, *iteration.flow);
  try {
    iteration.cells = evaluator.run_iteration(code, summary);
  } catch (const analysis::Unanalysable& failure) {
    throw Declined{failure.cause, failure.location};
  } catch (const Declined& declined) {
    throw Declined{declined.cause, evaluator.place_reached()};
  }
  std::set<const Node*> seen;
  for (const Node* node : iteration.flow->body) check_pointers(*node, seen);
  for (const Iteration::Cell& cell : iteration.cells) check_pointers(*cell.end, seen);
  return iteration;
}

}  // namespace avx2cuda::dataflow
