#include <llvm/ADT/STLExtras.h>

#include "analysis/executor/executor.h"
#include "analysis/loops/induction.h"
#include "analysis/loops/positions.h"
#include "analysis/loops/reduction.h"
#include "analysis/loops/sampling.h"
#include "analysis/terms/values.h"
#include "ir/jumps.h"

namespace avx2cuda::analysis {
namespace {

using ir::StmtKind;
using Role = LoopCell::Role;

constexpr unsigned kMaxDepth = 60;
// A summary runs the body twice, which doubles the cost at each level. So while an outer loop's
// cells are being found, a deeper nest than this is run once, and what it writes is taken for data.
constexpr unsigned kMaxExactDepth = 7;
constexpr unsigned kInnermostExactLevels = 2;  // Where loops are unrolled.
constexpr std::int64_t kMaxUnrolled = 16;
// Unrolling tells the elements of a local array apart, which is worth more.
constexpr std::int64_t kMaxUnrolledOverLocals = 64;
constexpr std::uint64_t kMaxUnrolledOperations = 8192;

bool is_same_kind(const ir::Type* a, const ir::Type* b) {
  return a != nullptr && b != nullptr && a->kind == b->kind &&
         (a->is(ir::TypeKind::Vector) || Element::of(*a) == Element::of(*b));
}

bool is_worth_unrolling(const Workload& body) { return !body.has_loop || body.indexes_locals; }

bool is_straight(const ir::Expr& test) {
  return !contains(test, [](const ir::Expr& node) {
    using enum ir::ExprKind;
    return llvm::is_contained({LogicalAnd, LogicalOr, Conditional, Call}, node.kind);
  });
}

// Makes the cells cover a write. True if that changes them.
bool cover(std::vector<LoopCell>& cells, const LocalUse& write) {
  LoopCell merged{.variable = write.variable,
                  .bytes = write.bytes,
                  .type = write.type,
                  .location = write.location};
  const auto meets = [&](const LoopCell& cell) {
    return cell.variable == write.variable && cell.bytes.overlaps(write.bytes);
  };
  for (LoopCell& cell : llvm::make_filter_range(cells, meets)) {
    const bool holds_it =
        cell.bytes.offset <= write.bytes.offset && cell.bytes.end() >= write.bytes.end();
    if (holds_it && (cell.type == nullptr ||
                     (cell.bytes == write.bytes && is_same_kind(cell.type, write.type)))) {
      return false;
    }
    const std::int64_t offset = std::min(cell.bytes.offset, merged.bytes.offset);
    merged.bytes = {offset, std::max(cell.bytes.end(), merged.bytes.end()) - offset};
    merged.type = nullptr;
  }
  std::erase_if(cells, meets);
  cells.push_back(merged);
  return true;
}

// What the terms depend on, with this loop's Carried terms traced back to before the loop.
TermList outer_inputs(const LoopSummary& summary, const TermList& terms) {
  TermList inputs;
  TermList traced;
  for (TermList pending = terms; !pending.empty();) {
    const Term* term = pending.back();
    pending.pop_back();
    for (const Term* carried : term->carried) {
      if (carried->value != summary.depth) unite(inputs, {carried});
      const auto cell = std::ranges::find(summary.cells, carried, &LoopCell::carried);
      if (cell == summary.cells.end() || llvm::is_contained(traced, carried)) continue;
      traced.push_back(carried);
      pending.insert(pending.end(), {cell->initial, cell->end});
    }
  }
  return inputs;
}

// The value that a cell has in some iteration, as the code after the loop sees it.
const Term* seen_from_outside(Terms& terms, const LoopSummary& summary, const LoopCell& cell,
                              const Term* value) {
  if (!value->varies_at(summary.depth)) return value;
  const TermList inputs = outer_inputs(summary, {value});
  if (cell.type == nullptr) return terms.opaque(inputs, {}, value->bases);
  const bool keeps_base =
      value->is(TermKind::Pointer) && !value->operands[0]->varies_at(summary.depth);
  if (keeps_base) return terms.pointer(value->operands[0], terms.opaque(inputs, {}, {}));
  return as_type(terms, terms.opaque(inputs, Element::of(*cell.type), value->bases), *cell.type);
}

// The time of the last write stays, since the loop might not run.
void replace(Terms& terms, State& state, const LoopCell& cell, const Term* value) {
  const Time written = state.read(terms, *cell.variable, cell.bytes).written;
  state.write(terms, *cell.variable, {cell.bytes, value, written});
}

const Term* value_in(Terms& terms, const State& state, const LoopCell& cell) {
  const Term* bytes = state.read(terms, *cell.variable, cell.bytes).value;
  return cell.type != nullptr ? as_type(terms, bytes, *cell.type) : bytes;
}

}  // namespace

// Leaves `state` at the start of the next iteration. Jumps out of the loop are kept apart.
Executor::Exits Executor::iterate(const Loop& loop, bool header_only, Jumps entering) {
  const ir::Stmt& stmt = *loop.stmt;
  Jumps outer = std::exchange(jumps_, std::move(entering));
  const std::size_t declarations = declared_.size();
  Exits exits;
  exits.at_header.is_reachable = false;
  const auto test = [&]() -> State {
    const Term* condition = stmt.expr != nullptr ? evaluate(*stmt.expr) : terms_.constant(1);
    State failed = state;
    if (!header_only) failed.assume(terms_.negation(condition));
    state.assume(header_only ? terms_.constant(0) : condition);
    return failed;
  };
  if (stmt.kind == StmtKind::Label) {
    if (loop.starts.empty()) {
      run_list(loop.region);
    } else {
      jump_to_any(loop.starts);
      run_in_order(loop.region);
    }
    exits.at_header = state;
    state.is_reachable = false;
    land(stmt.label);
    for (const ir::Stmt* label : loop.starts) land(label->label);
  } else {
    if (stmt.kind != StmtKind::DoWhile) {
      exits.at_header = test();
      exits.header_conditions = state.guard;
    }
    keeping_guard([&] {
      if (state.is_reachable || !jumps_.empty()) run(*stmt.body);
      land("continue");
    });
    if (stmt.step != nullptr) evaluate(*stmt.step);
    if (stmt.kind == StmtKind::DoWhile) {
      const TermList earlier = state.guard;
      exits.at_header = test();
      llvm::copy_if(state.guard, std::back_inserter(exits.last_conditions),
                    [&](const Term* each) { return !llvm::is_contained(earlier, each); });
    }
    if (auto broken = jumps_.extract("break")) jumps_[kLoopEnd] = std::move(broken.mapped());
  }
  // What is declared after a label stays in scope after the last jump to it.
  if (stmt.kind != StmtKind::Label) {
    for (const ir::Variable* variable : llvm::drop_begin(declared_, declarations)) {
      exits.at_header.forget(*variable);
      for (auto& [target, waiting] : jumps_) waiting.state.forget(*variable);
    }
    forget_since(declarations);
  }
  exits.jumps = std::exchange(jumps_, std::move(outer));
  return exits;
}

// Jumps from the loop wait for their targets, and its ordinary ends gather in `after`.
void Executor::pass_on(Exits exits, State& after) {
  after.merge(terms_, exits.at_header);
  for (auto& [target, waiting] : exits.jumps) {
    if (target == kLoopEnd) {
      after.merge(terms_, waiting.state);
      continue;
    }
    std::swap(state, waiting.state);
    jump(target);
    std::swap(state, waiting.state);
  }
}

bool Executor::unroll(const Loop& loop, std::int64_t most, bool only_if_worthwhile) {
  const State before = state;
  std::vector<Exits> all_exits;
  const Effects effects = recording([&] {
    for (std::int64_t round = 0; round <= most && state.is_reachable; ++round) {
      all_exits.push_back(iterate(loop));
      // Only a condition that is fixed in each round can be expected to end it.
      if (state.is_reachable && all_exits.back().at_header.is_reachable) break;
    }
  });
  if (state.is_reachable || (only_if_worthwhile && !is_worth_unrolling(effects.workload))) {
    state = before;
    return false;
  }
  effects_.append(effects);
  State after = state;
  for (Exits& exits : llvm::reverse(all_exits)) pass_on(std::move(exits), after);
  state = std::move(after);
  return true;
}

// Runs iterations from ever more general states, until one covers all that an iteration writes.
// Sets the summary's cells, and gives the effects and exits of that last iteration.
Executor::Exits Executor::discover(const Loop& loop, LoopSummary& summary,
                                   Continuation& continuation) {
  if (depth >= kMaxDepth) throw Unanalysable{loop.stmt->location, "its loops nest too deeply"};
  const State before = state;
  std::vector<LoopCell>& cells = summary.cells = known_cells_[loop.stmt];
  std::erase_if(cells, [&](const LoopCell& cell) { return !before.has(*cell.variable); });
  std::map<std::pair<const ir::Variable*, Bytes>, TermList> bases;
  Exits exits;
  deepest_ = std::max(deepest_, ++depth);
  ++passes_;
  ++discoveries_;
  for (bool grew = true; grew;) {
    state = before;
    state.guard.clear();
    for (LoopCell& cell : cells) {
      cell.initial = value_in(terms_, before, cell);
      TermList& own_bases = bases[{cell.variable, cell.bytes}];
      unite(own_bases, cell.initial->bases);
      const bool is_scalar = cell.type != nullptr && !cell.type->is(ir::TypeKind::Vector);
      cell.carried =
          terms_.carried(depth - 1, is_scalar ? Element::of(*cell.type) : Element{}, own_bases);
      const bool is_pointer = is_scalar && cell.type->is(ir::TypeKind::Pointer);
      cell.start = is_pointer ? terms_.as_pointer(cell.carried) : cell.carried;
      if (is_scalar && cell.type->is(ir::TypeKind::Bool)) cell.start = terms_.truth(cell.carried);
      replace(terms_, state, cell, cell.start);
    }
    summary.body = recording([&] { exits = iterate(loop); });
    continuation = {state.guard, exits.header_conditions, summary.body.refuted};
    grew = false;
    for (LoopCell& cell : cells) {
      cell.end = state.is_reachable ? value_in(terms_, state, cell) : cell.start;
      TermList& own_bases = bases[{cell.variable, cell.bytes}];
      const std::size_t count = own_bases.size();
      unite(own_bases, cell.end->bases);
      grew |= own_bases.size() != count;
    }
    for (const LocalUse& write : summary.body.writes) {
      if (before.has(*write.variable)) grew |= cover(cells, write);
    }
  }
  --discoveries_;
  --passes_;
  --depth;
  state = before;
  known_cells_[loop.stmt] = cells;
  return exits;
}

void Executor::keep_as_unforeseen(Exits exits, LoopSummary& summary) {
  for (auto& [target, waiting] : exits.jumps)
    summary.other_exits[target] = std::move(waiting.state);
  if (!exits.at_header.is_reachable) return;
  const auto [end, is_first] = summary.other_exits.emplace(kLoopEnd, exits.at_header);
  if (!is_first) end->second.merge(terms_, exits.at_header);
}

LoopSummary Executor::summarize(const Loop& loop) {
  Continuation continuation;
  LoopSummary summary{.depth = depth};
  const unsigned deepest_before = std::exchange(deepest_, depth);
  Exits exits = discover(loop, summary, continuation);
  const bool is_run_once =
      discoveries_ > 0 && deepest_ > std::max(kMaxExactDepth, depth + kInnermostExactLevels);
  deepest_ = std::max(deepest_, deepest_before);
  if (is_run_once) {
    summary.body = {.writes = std::move(summary.body.writes), .workload = {.has_loop = true}};
    summary.has_other_exits = true;
    keep_as_unforeseen(std::move(exits), summary);
    return summary;
  }
  find_inductions(terms_, summary.cells, depth);
  summary.is_full_strip = find_full_strips(terms_, summary.cells, continuation, depth);
  const State before = state;
  state.guard.clear();
  if (summary.is_full_strip != nullptr) state.facts.push_back(summary.is_full_strip);
  for (LoopCell& cell : summary.cells) {
    if (cell.role != Role::Other) {
      cell.start = value_after(terms_, cell, terms_.counter(depth));
      cell.carried = nullptr;
    }
    replace(terms_, state, cell, cell.start);
  }
  summary.began = time_;
  const unsigned first_id = terms_.opaque({})->id;
  summary.iteration_start = state;
  ++depth;
  ++passes_;
  summary.body = recording([&] { exits = iterate(loop); });
  --passes_;
  --depth;
  for (LoopCell& cell : summary.cells) {
    if (cell.role == Role::Other)
      cell.end = state.is_reachable ? value_in(terms_, state, cell) : cell.start;
  }

  if (summary.is_full_strip != nullptr) state.assume(summary.is_full_strip);
  const TripCount trip = state.is_reachable ? solve_trip_count(terms_, state.guard, depth, first_id)
                                            : TripCount{.count = terms_.constant(0)};
  const auto is_solved = [&](const Term* condition) {
    return llvm::is_contained(trip.solved, condition);
  };
  summary.count = trip.count;
  summary.requirements = trip.requirements;
  const auto ends_only_at = [&](const TermList& conditions) {
    return !trip.solved.empty() && llvm::all_of(trip.solved, [&](const Term* condition) {
      return llvm::is_contained(conditions, condition);
    });
  };
  const auto needs_few = [](const LoopCell& cell) {
    return cell.counts() && cell.needs_few_iterations;
  };
  if (trip.count != nullptr && llvm::any_of(summary.cells, needs_few))
    unite(summary.requirements, {terms_.less(trip.count, terms_.constant(std::int64_t{1} << 32))});
  summary.body.refuted = trip.refuted;
  summary.has_other_exits =
      state.is_reachable && (trip.count == nullptr || !llvm::all_of(state.guard, is_solved));
  summary.ends_at_header = ends_only_at(exits.header_conditions);
  // The iteration whose test fails is as complete as the others.
  if (ends_only_at(exits.last_conditions) && !summary.has_other_exits && exits.jumps.empty() &&
      summary.is_full_strip == nullptr && is_straight(*loop.stmt->expr)) {
    summary.count = terms_.add(summary.count, 1);
    summary.ends_at_header = true;
  }
  for (const Term* condition : state.guard) unite(summary.body.observed, condition->carried);
  for (Footprint& footprint : summary.body.footprints) std::erase_if(footprint.guard, is_solved);
  if (!exits.header_conditions.empty() && llvm::all_of(exits.header_conditions, is_solved)) {
    exits.at_header.is_reachable = false;
  }
  if (summary.has_other_exits) keep_as_unforeseen(std::move(exits), summary);
  state = before;
  return summary;
}

std::vector<LoopCell> Executor::written_cells(const ir::Stmt& loop) {
  Continuation continuation;
  LoopSummary summary;
  discover({.stmt = &loop}, summary, continuation);
  return summary.cells;
}

LoopSummary Executor::summarize(const ir::Stmt& loop) { return summarize(Loop{.stmt = &loop}); }

void Executor::skip_iterations(const LoopSummary& summary) {
  const std::map<const LoopCell*, const Term*> accumulated =
      summarize_reductions(terms_, summary, [&](const Term* input) {
        return terms_.opaque(outer_inputs(summary, {input}), {}, input->bases);
      });
  const Term* has_run = terms_.less(terms_.constant(0), summary.count);
  for (const LoopCell& cell : summary.cells) {
    const Term* value = nullptr;
    if (cell.role != Role::Other) {
      value = value_after(terms_, cell, summary.count);
    } else if (accumulated.contains(&cell)) {
      value = accumulated.at(&cell);
    } else {
      const Term* last =
          cell.end->is_known() && cell.end->counts_at(summary.depth)
              ? terms_.at_iteration(cell.end, summary.depth, terms_.add(summary.count, -1))
              : seen_from_outside(terms_, summary, cell, cell.end);
      value = terms_.select(has_run, last, cell.initial);
    }
    replace(terms_, state, cell, value);
  }
}

void Executor::record_loop(const ir::Location& location, const LoopSummary& summary) {
  Effects effects = summary.body;
  effects.footprints = footprints_of(summary, location, state.guard);
  if (summary.count != nullptr && summary.count->is_known() && is_short(summary.count) &&
      !summary.body.footprints.empty())
    effects.footprints.back().children = with_bounded_positions(terms_, summary);
  effects.observed = outer_inputs(summary, effects.observed);
  if (!effects.failures.empty()) effects.failures = {terms_.truth(terms_.opaque({}))};
  effects.workload.has_loop = true;
  effects.hazards.may_never_end |= summary.count == nullptr || !summary.count->is_known();
  effects.workload.has_data_dependent_loop |= summary.has_other_exits;
  effects_.append(effects);
  if (!summary.body.footprints.empty() || !effects.failures.empty() || summary.has_other_exits) {
    observe(state.guard);
  }
}

void Executor::leave_loop(const Loop& loop, const LoopSummary& summary) {
  State after = state;
  after.is_reachable = false;
  const bool is_bounded = summary.count != nullptr && summary.count->is_known();
  const Term* iteration = is_bounded ? terms_.bounded({}, summary.count) : nullptr;
  for (const auto& [target, inside] : summary.other_exits) {
    const Term* is_taken = terms_.truth(terms_.opaque({}));
    State leaving = state;
    leaving.assume(is_taken);
    state.assume(terms_.negation(is_taken));
    // A counter keeps its form, so that a loop which resumes from it still has a known end.
    for (const LoopCell& cell : summary.cells) {
      const Term* value = value_in(terms_, inside, cell);
      replace(terms_, leaving, cell,
              is_bounded && value->is_known() ? terms_.at_iteration(value, summary.depth, iteration)
                                              : seen_from_outside(terms_, summary, cell, value));
    }
    Exits exits{.jumps = {{target, Jump{leaving}}}};
    exits.at_header.is_reachable = false;
    pass_on(std::move(exits), after);
  }
  if (summary.count != nullptr) {
    skip_iterations(summary);
    const bool is_tested_first =
        loop.stmt->kind == StmtKind::For || loop.stmt->kind == StmtKind::While;
    if (summary.ends_at_header && !is_tested_first) {
      after.merge(terms_, state);
    } else {
      pass_on(iterate(loop, summary.ends_at_header), after);
    }
    if (summary.is_full_strip != nullptr && is_tested_first) pass_on(iterate(loop, true), after);
  }
  state = std::move(after);
}

void Executor::run_loop(const Loop& loop) {
  if (!state.is_reachable) return;
  keeping_guard([&] {
    // Macros wrap statements in loops that run once.
    if (never_repeats(*loop.stmt) && unroll(loop, 0)) return;
    if (const auto known = unrolled_.extract(loop.stmt);
        known && unroll(loop, known.mapped(), true)) {
      unrolled_[loop.stmt] = known.mapped();
      return;
    }
    const LoopSummary summary = summarize(loop);
    const Workload& workload = summary.body.workload;
    const std::int64_t most =
        std::min<std::int64_t>(workload.indexes_locals ? kMaxUnrolledOverLocals : kMaxUnrolled,
                               kMaxUnrolledOperations / (workload.operations + 1));
    const bool may_be_short =
        summary.count == nullptr || (summary.count->is_constant() && summary.count->value <= most);
    if (may_be_short && is_worth_unrolling(workload) && unroll(loop, most)) {
      if (summary.count != nullptr) unrolled_[loop.stmt] = most;
      return;
    }
    record_loop(loop.stmt->location, summary);
    leave_loop(loop, summary);
  });
}

}  // namespace avx2cuda::analysis
