#include "choose/loop_code.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

#include "analysis/loops/induction.h"
#include "ir/effects.h"
#include "ir/jumps.h"
#include "ir/rewrite.h"

namespace avx2cuda::choose {

using ir::Node;
using ir::StmtKind;

ir::Variables CarryLayout::handed_out() const {
  ir::Variables all;
  const auto add = [&](const std::vector<Write>& writes) {
    for (const Write& each : writes)
      all.insert(all.end(), {each.flag, each.address, each.value, each.limit});
  };
  for (const Sum& sum : sums) {
    for (const SumTerm& term : sum.terms)
      all.insert(all.end(), {term.value, term.factor, term.mask});
  }
  add(stores);
  for (const Table& table : tables) add(table.updates);
  const llvm::SetVector<const ir::Variable*> once(all.begin(), all.end());
  all.assign(once.begin(), once.end());
  std::erase(all, nullptr);
  return all;
}

std::vector<std::pair<const ir::Variable*, const Term*>> Workshop::in_order() const {
  std::vector<std::pair<const ir::Variable*, const Term*>> all(given.begin(), given.end());
  llvm::sort(all, [](const auto& a, const auto& b) { return a.first->name < b.first->name; });
  return all;
}

Node Workshop::amount(const Term* term, const ir::Type* type) {
  if (term->is_constant()) return make.integer(type, term->value);
  const ir::Variable* variable = make.variable("amount", type);
  given[variable] = term;
  return make.load(variable);
}

// Integers advance as unsigned ones, which wrap as the original's do.
const ir::Stmt* Workshop::advance(const LoopCell& counter, const Term* iterations, Node factor) {
  const Node place = place_of(make, counter);
  const ir::Type* index = make.types().integer(8, true);
  const auto moved = [&](const Term* distance, const ir::Type* type) {
    if (factor == nullptr) return amount(distance, type);
    return make.convert(make.binary(ir::Op::Mul, amount(distance, index), factor), type);
  };
  if (counter.type->is(ir::TypeKind::Pointer)) {
    const Term* distance = distance_after(terms, counter, iterations);
    // A step in bytes would hide its alignment, and can crash nvcc 13.
    if (const Term* elements = terms.divide_exactly(
            distance, std::max<std::int64_t>(analysis::size_of(*counter.type->element), 1)))
      return make.store(place, make.pointer_add(make.load(place), moved(elements, index)));
    const ir::Type* bytes = make.types().pointer_to(make.types().integer(1, false), false);
    return make.store(
        place, make.pointer_add(make.convert(make.load(place), bytes), moved(distance, index)));
  }
  const analysis::Element element{.bytes = counter.element.bytes,
                                  .is_float = counter.element.is_float};
  const ir::Type* scalar = type_of(make, element);
  const ir::Type* type = type_of(make, element, counter.bytes.size);
  std::map<const Term*, Node> amounts;
  ir::Nodes lanes;
  if (!counter.period.empty())
    lanes.push_back(amount(distance_after(terms, counter, iterations), scalar));
  for (const Term* step : counter.steps) {
    Node& lane = amounts[step];
    if (lane == nullptr) {
      lane = make.convert(
          moved(terms.multiply(step, iterations), element.is_float ? index : scalar), scalar);
    }
    lanes.push_back(lane);
  }
  Node distance = lanes[0];
  if (type != scalar) {
    distance = amounts.size() == 1 ? make.node(ir::ExprKind::Splat, type, {lanes[0]})
                                   : make.aggregate(type, lanes);
  }
  const Node sum = make.promoted(ir::Op::Add, make.bit_cast(make.load(place), type), distance);
  return make.store(place, make.bit_cast(sum, place->type));
}

LoopCode::Share LoopCode::add_share(ir::Builder& make, const std::string& name,
                                    const ir::Type* type) {
  return shares.emplace_back(reference_to(make, name + "_share", type),
                             make.variable(name + "_rest", type));
}

void FrameState::add(const ir::Variable& variable, Node first) {
  const LoopCode::Share share = code_.add_share(make_, variable.source().name, variable.type);
  const Node place = places_[&variable] = make_.deref(make_.load(share.own));
  code_.in_frame.value().start.push_back(
      make_.store(place, first != nullptr ? first : make_.load(&variable)));
  if (first == nullptr)
    code_.totals.push_back(make_.store(make_.local(&variable), make_.load(share.later)));
}

const ir::Stmt* FrameState::in_frame(const ir::Stmt* stmt) {
  const auto whole_expr = [&](const ir::Expr& expr) {
    return places_.contains(expr.variable) ? places_[expr.variable] : nullptr;
  };
  return rewrite(make_.program(), *stmt, {.whole_expr = whole_expr});
}

const ir::Variable* reference_to(ir::Builder& make, const std::string& name, const ir::Type* type) {
  ir::Variable* variable = make.variable(name, make.types().pointer_to(type, false));
  variable->is_reference = true;
  return variable;
}

std::int64_t data_bytes_of(Terms& terms, const ParallelLoop& loop) {
  const unsigned depth = loop.summary->depth;
  std::map<const Term*, std::int64_t> by_base;
  for_each_access(loop.accesses, [&](const Footprint& access) {
    if (access.offset == nullptr || !access.offset->counts_at(depth)) return;
    const Term* stride = stride_of(terms, access, depth);
    const Term* size = stride->is_constant() ? stride : access.bytes;
    if (size->is_constant() && size->range.within({-(1 << 20), 1 << 20}))
      by_base[access.base] = std::max(by_base[access.base], std::abs(size->value));
  });
  std::int64_t bytes = 0;
  for (const auto& [base, size] : by_base) bytes += size;
  return bytes;
}

const ir::Type* type_of(ir::Builder& make, analysis::Element element, std::int64_t bytes) {
  ir::Types& types = make.types();
  const ir::Type* scalar = element.is_float ? types.floating(element.bytes)
                                            : types.integer(element.bytes, element.is_signed);
  return bytes == 0 ? scalar : types.filled_with(scalar, bytes);
}

Node place_of(ir::Builder& make, const LoopCell& cell) {
  return make.part(make.local(cell.variable), cell.bytes.offset, cell.type);
}

Node bits_differ(ir::Builder& make, Node a, Node b) {
  if (a->type->is(ir::TypeKind::Pointer)) return make.binary(ir::Op::NotEqual, a, b);
  const ir::Type* word = make.types().integer(std::min<std::uint64_t>(a->type->size, 8), false);
  const ir::Type* bits = make.types().filled_with(word, a->type->size);
  Node any = nullptr;
  for (std::uint64_t k = 0; k < bits->size / word->size; ++k) {
    const auto part = [&](Node whole) {
      return bits == word ? make.bit_cast(whole, bits)
                          : make.node(ir::ExprKind::Extract, word,
                                      {make.bit_cast(whole, bits),
                                       make.integer(make.types().integer(4, true), k)});
    };
    const Node own = make.binary(ir::Op::NotEqual, part(a), part(b));
    any = any != nullptr ? make.logical(ir::ExprKind::LogicalOr, any, own) : own;
  }
  return any;
}

bool does_more_than_count(const ir::Expr& expr, std::span<const LoopCell> counters) {
  return contains(expr, [&](const ir::Expr& node) {
    const ir::Effect effect = effect_of(node);
    const auto is_target = [&](const LoopCell& cell) {
      return effect.stored != nullptr && cell.counts() &&
             cell.variable == effect.stored->variable &&
             cell.bytes == analysis::Bytes::all_of(*cell.variable);
    };
    return effect.matters() && llvm::none_of(counters, is_target);
  });
}

ir::Stmt* resumed(ir::Builder& make, const ir::Stmt& loop) {
  ir::Stmt* rest = make.copy(loop);
  rest->children.clear();
  return rest;
}

const ir::Stmt* iteration_of(ir::Builder& make, const ir::Stmt& loop,
                             std::span<const LoopCell> unused) {
  const bool is_tested_last = loop.kind == StmtKind::DoWhile;
  ir::Statements code;
  if (!is_tested_last && loop.expr != nullptr && has_effect(loop.expr))
    code.push_back(make.discard(loop.expr));
  code.push_back(loop.body);
  if (has_jump(*loop.body, StmtKind::Break) || has_jump(*loop.body, StmtKind::Continue)) {
    ir::Stmt* once = make.statement(StmtKind::DoWhile, make.zero(make.types().boolean()));
    once->body = std::exchange(code.back(), once);
  }
  if (const Node last = is_tested_last ? loop.expr : loop.step;
      last != nullptr && does_more_than_count(*last, unused))
    code.push_back(make.discard(last));
  ir::Stmt* whole = code.size() == 1 ? make.copy(*code[0]) : make.block(code);
  whole->comments_before = loop.comments_before;
  return whole;
}

ir::Statements keeping_counters(ir::Builder& make, const LoopSummary& summary,
                                const ir::Stmt& stmt) {
  ir::Statements code;
  ir::Statements restores;
  for (const LoopCell& cell : summary.cells) {
    if (!cell.counts()) continue;
    const Node place = place_of(make, cell);
    const ir::Variable* saved = make.variable(cell.variable->source().name + "_saved", place->type);
    code.push_back(make.declare(saved, make.load(place)));
    restores.push_back(make.store(place, make.load(saved)));
  }
  ir::Renaming renaming;
  code.push_back(make.fresh(stmt, renaming));
  llvm::append_range(code, restores);
  return code;
}

}  // namespace avx2cuda::choose
