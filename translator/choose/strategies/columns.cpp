// Rows that are joined to the row above, as those of an integral image are. All rows run at once
// and leave in each cell the term that it adds. Then a group runs down each column.
#include "carry/columns.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/loops/sampling.h"
#include "choose/inspection.h"
#include "choose/loop_code.h"
#include "choose/strategies/carry_footprints.h"
#include "choose/strategies/first_row.h"
#include "choose/strategies/list.h"
#include "choose/strategies/mentions.h"
#include "dataflow/slice_writer.h"
#include "ir/effects.h"

namespace avx2cuda::choose {
namespace {

using dataflow::Declined;

// So many rows are loaded before the first is needed, since there are few columns to hide latency.
constexpr std::int64_t kRowsAhead = 32;

// Where the cells of one store lie.
struct Grid {
  carry::Column column{};
  std::shared_ptr<dataflow::Dataflow> flow{};
  const Term* first = nullptr;
  const Term* pitch = nullptr;
  const Term* step = nullptr;
  const Term* count = nullptr;  // Of a row's.
};

class ColumnPlanner {
 public:
  ColumnPlanner(const Site& site, TermList crowded)
      : site_(site),
        summary_(*site.summary),
        pass_(site.pass),
        terms_(site.pass.terms),
        make_(site.pass.scratch),
        crowded_(std::move(crowded)),
        path_(site.start),
        index_(make_.types().integer(8, true)),
        bytes_(make_.types().pointer_to(make_.types().integer(1, false), false)) {}

  // Throws Declined.
  Path run() {
    ir::Stmt* rows = resumed(make_, site_.stmt);
    Path row{.state = summary_.iteration_start,
             .nest = Nest{.rank = summary_.depth + 1},
             .fence = site_.start.fence};

    rows->body = make_.block(with_terms_stored({rows->body}, row));
    if (grids_.empty()) throw Declined{"no loop in it reads the row above"};

    make_.here = site_.stmt.location;
    path_.tasks.push_back({Require{{all_iterations(summary_, requirements_, false)}}});
    path_.tasks.push_back({Check{site_.stmt.location, checks()}});
    append(*rows);
    const std::size_t heard = path_.outcomes.size();
    for (const Grid& grid : grids_) append(down_columns(grid));
    path_.outcomes.resize(heard);
    return std::move(path_);
  }

 private:
  void append(const ir::Stmt& loop) {
    Verdict verdict = judge_rewritten(site_, loop, path_.fork(), {.may_go_on = true});
    if (!verdict.path) throw Declined{verdict.why_not};
    path_.append(std::move(*verdict.path));
  }

  ir::Node given(const char* name, const ir::Type* type, const Term* value) {
    const ir::Variable* variable = make_.variable(name, type);
    give(*variable, value);
    return make_.load(variable);
  }

  Footprints execute(const ir::Stmt& stmt, Path& path) {
    analysis::Executor& executor = pass_.executor_at(path);
    const analysis::Effects effects = executor.execute(stmt);
    path.state = executor.state;
    return without_conditions(resolve(terms_, effects.footprints, pass_.extents));
  }

  [[nodiscard]] bool reads_crowded(const Footprints& accesses) const {
    bool does = false;
    for_each_access(accesses, [&](const Footprint& access) {
      does |= !access.writes && is_through(access, crowded_);
    });
    return does;
  }

  ir::Statements with_terms_stored(const ir::Statements& list, Path& row) {
    ir::Statements code;
    for (const ir::Stmt* stmt : list) {
      if (stmt->kind == ir::StmtKind::Label || leaves_or_is_entered(*stmt))
        throw Declined{"it jumps", stmt->location};
      if (stmt->kind == ir::StmtKind::Block) {
        llvm::append_range(code, with_terms_stored(stmt->children, row));
        continue;
      }
      Path before = row;
      const Footprints accesses = execute(*stmt, row);
      if (!reads_crowded(accesses)) {
        llvm::append_range(others_, accesses);
        code.push_back(stmt);
      } else if (stmt->is_loop()) {
        for (const ir::Stmt* start : stmt->children)
          llvm::append_range(code, with_terms_stored({start}, before));
        llvm::append_range(code, with_terms_stored(*resumed(make_, *stmt), before));
      } else {
        throw Declined{"it reads earlier rows outside a loop", stmt->location};
      }
    }
    return code;
  }

  dataflow::SliceWriter writer_for(const dataflow::Iteration& iteration) {
    dataflow::SliceWriter slice(make_);
    for (const carry::Cell& cell : iteration.cells)
      slice.give(*cell.start, make_.load(place_of(make_, *cell.cell)));
    return slice;
  }

  void find_places(const dataflow::Iteration& iteration, const LoopSummary& inner) {
    for (const carry::Access& access : carry::accesses_of(iteration)) {
      if (access.pointer == nullptr || !access.reaches(crowded_)) continue;
      dataflow::SliceWriter slice = writer_for(iteration);
      const ir::Node pointer = slice.value_of(*access.pointer);
      analysis::Executor& executor = pass_.executor_at({.state = inner.iteration_start,
                                                        .nest = Nest{.rank = inner.depth + 1},
                                                        .fence = site_.start.fence});
      for (const ir::Stmt* stmt : slice.code) executor.execute(*stmt);
      const Term* place = executor.value_of(*pointer);
      if (place->is(TermKind::Pointer) && place->is_known()) places_[access.node] = place;
    }
  }

  const Term* at(const carry::Access& access, std::int64_t row, std::int64_t column) {
    const Term* offset = places_.at(access.node)->operands[1];
    offset = terms_.at_iteration(offset, summary_.depth, terms_.constant(row));
    return terms_.at_iteration(offset, summary_.depth + 1, terms_.constant(column));
  }

  const Term* base_of(const carry::Access& access) { return places_.at(access.node)->operands[0]; }

  // By made-up arguments. Each call then checks it.
  bool meets(const carry::Access& load, std::int64_t rows_on, const carry::Access& store) {
    return places_.contains(load.node) && places_.contains(store.node) &&
           base_of(load) == base_of(store) &&
           analysis::likely_value(terms_,
                                  terms_.subtract(at(load, 1 + rows_on, 1), at(store, 1, 1))) == 0;
  }

  ir::Statements with_terms_stored(const ir::Stmt& loop, const Path& row) {
    const LoopSummary inner = pass_.executor_at(row).summarize(loop);
    const auto is_odd_counter = [](const LoopCell& cell) {
      return cell.counts() && (cell.role != LoopCell::Role::Induction || !cell.period.empty() ||
                               !llvm::all_of(cell.steps, std::mem_fn(&Term::is_for_host)));
    };
    if (inner.count == nullptr || !inner.count->is_for_host() || !inner.ends_at_header ||
        inner.has_other_exits || !inner.body.failures.empty() ||
        llvm::any_of(inner.cells, is_odd_counter))
      throw Declined{"its rows differ in their steps", loop.location};
    const dataflow::Iteration iteration = dataflow::evaluate_iteration(
        make_.program(), terms_, *iteration_of(make_, loop, inner.cells), inner);
    const std::vector<carry::Access> accesses = carry::accesses_of(iteration);
    find_places(iteration, inner);
    const auto is_behind = [&](const carry::Access& load) {
      const auto is_its_own = [&](const carry::Access& store) {
        return store.writes() && meets(load, 0, store);
      };
      return load.reaches(crowded_) && llvm::none_of(accesses, is_its_own);
    };
    const std::vector<carry::Column> columns = carry::find_columns(
        iteration, is_behind,
        [&](const auto& load, const auto& store) { return meets(load, 1, store); });
    if (columns.empty()) throw Declined{"a loop in it does not read the row above", loop.location};
    llvm::append_range(requirements_, requirements_of(inner, loop.location, {}));
    for (const carry::Column& column : columns) add_grid(column, iteration, inner);

    make_.here = loop.location;
    const ir::Variable* position = make_.variable("column", index_);
    const ir::Stmt* rewritten =
        make_.counting_loop(position, given("columns", index_, inner.count),
                            iteration_storing_terms(iteration, columns, inner));
    Path trial = row;
    for (const auto& [variable, value] : amounts_)
      pass_.set(trial, *variable, analysis::Bytes::all_of(*variable), value);
    add_loop(execute(*rewritten, trial));
    if (loop.kind == ir::StmtKind::DoWhile) return {rewritten};
    return {rewritten, make_.discard(loop.expr)};
  }

  void add_grid(const carry::Column& column, const dataflow::Iteration& iteration,
                const LoopSummary& inner) {
    const Term* origin = at(column.store, 0, 0);
    const Grid& grid =
        grids_.emplace_back(Grid{.column = column,
                                 .flow = iteration.flow,
                                 .first = terms_.pointer(base_of(column.store), origin),
                                 .pitch = terms_.subtract(origin, at(column.above, 0, 0)),
                                 .step = terms_.subtract(at(column.store, 0, 1), origin),
                                 .count = inner.count});
    if (!grid.first->is_for_host() || !grid.pitch->is_for_host() || !grid.step->is_for_host())
      throw Declined{"the host cannot tell where its rows lie", column.store.node->location};
    const Term* cell =
        terms_.add(origin, terms_.add(terms_.multiply(grid.pitch, terms_.counter(summary_.depth)),
                                      terms_.multiply(grid.step, terms_.counter(inner.depth))));
    const auto lies_at = [&](const carry::Access& access, const Term* offset) {
      return parallel_requirement(terms_.equal(places_.at(access.node)->operands[1], offset),
                                  site_.stmt.location, "its rows are not evenly spaced");
    };
    requirements_.push_back(all_iterations(
        inner,
        {lies_at(column.store, cell), lies_at(column.above, terms_.subtract(cell, grid.pitch))},
        false));
    const Footprint top{
        .location = column.above.node->location,
        .guard = {terms_.less(terms_.constant(0), summary_.count)},
        .base = base_of(column.store),
        .offset = terms_.add(terms_.subtract(origin, grid.pitch),
                             terms_.multiply(grid.step, terms_.counter(summary_.depth))),
        .bytes = terms_.constant(column.store.node->bytes())};
    top_.push_back(all_iterations(summary_, {top}, false));
    top_.back().count = inner.count;
  }

  ir::Statements iteration_storing_terms(const dataflow::Iteration& iteration,
                                         const std::vector<carry::Column>& columns,
                                         const LoopSummary& inner) {
    dataflow::SliceWriter slice = writer_for(iteration);
    for (const carry::Access& access : carry::accesses_of(iteration)) {
      const auto own = llvm::find_if(columns, [&](const carry::Column& each) {
        return each.store.node == access.node || each.above.node == access.node;
      });
      if (!access.writes()) {
        if (own == columns.end()) slice.value_of(*access.node);
        continue;
      }
      const ir::Node place = make_.deref(slice.value_of(*access.pointer));
      const ir::Stmt* store = make_.store(
          place, make_.bit_cast(
                     slice.value_of(own != columns.end() ? *own->term : *access.node->operands[0]),
                     access.node->type));
      const carry::Node* condition = access.node->condition;
      const ir::Node holds = condition != nullptr ? slice.value_of(*condition) : nullptr;
      slice.code.push_back(holds != nullptr ? make_.branch(holds, {store}) : store);
    }
    ir::Statements ends;
    for (const carry::Cell& cell : iteration.cells) {
      const ir::Node place = place_of(make_, *cell.cell);
      ends.push_back(make_.store(place, make_.bit_cast(slice.value_of(*cell.end), place->type)));
    }
    Workshop shop(make_, terms_);
    for (const LoopCell& cell : inner.cells) {
      if (cell.role == LoopCell::Role::Other && cell.type == nullptr)
        throw Declined{"it writes parts of '" + cell.variable->source().name + "'", cell.location};
      if (cell.counts()) ends.push_back(shop.advance(cell, terms_.constant(1)));
    }
    for (const auto& [variable, value] : shop.in_order()) give(*variable, value);
    llvm::append_range(slice.code, ends);
    return slice.code;
  }

  // Nothing else in its row may touch a cell once that holds its term.
  void add_loop(Footprints accesses) {
    loops_.push_back(accesses);
    for (Footprint& loop : accesses) {
      std::vector<Footprints> stores;
      for (const Footprint& each : loop.children) {
        if (!analysis::written_roots({each}).empty()) stores.push_back({each});
      }
      llvm::append_range(loop.children, reads_apart_from_earlier_writes(terms_, loop.children));
      if (stores.size() > 1) loop.children.push_back(kept_apart(terms_, stores));
      loop.is_independent = loop.kind == Footprint::Kind::Loop;
      within_loops_.push_back(loop);
    }
  }

  Footprints checks() {
    std::vector<Footprints> sides = loops_;
    if (!others_.empty()) sides.push_back(others_);
    Footprints row = within_loops_;
    if (sides.size() > 1) row.push_back(kept_apart(terms_, sides));
    Footprints stores;
    for (const Footprints& side : sides)
      llvm::append_range(stores, without_conditions(analysis::only_accesses(side, true)));
    return {all_iterations(summary_, row, false),
            kept_apart(terms_, {top_, {all_iterations(summary_, stores, false)}})};
  }

  const ir::Stmt& down_columns(const Grid& grid) {
    const carry::Column& column = grid.column;
    make_.here = site_.stmt.location;
    const ir::Node rows = given("rows", index_, summary_.count);
    const ir::Node pitch = given("pitch", index_, grid.pitch);
    const ir::Variable* position = make_.variable("column", index_);
    const ir::Variable* row = make_.variable("row", index_);
    const ir::Variable* top = make_.variable("top", bytes_);
    const ir::Variable* above = make_.variable("above", column.store.node->type);
    const auto plus = [&](ir::Node value, std::int64_t more) {
      return make_.binary(ir::Op::Add, value, make_.number(index_, more));
    };
    const auto cell = [&](std::int64_t rows_on) {
      const ir::Node offset = make_.binary(ir::Op::Mul, plus(make_.load(row), rows_on), pitch);
      return make_.deref(
          make_.convert(make_.pointer_add(make_.load(top), offset), column.store.pointer->type));
    };
    const auto in_batches = [&](std::int64_t length) {
      ir::Statements loads;
      ir::Statements steps;
      for (std::int64_t k = 0; k < length; ++k) {
        const ir::Variable* term = make_.variable("term", above->type);
        loads.push_back(make_.declare(term, make_.load(cell(k))));
        dataflow::SliceWriter slice(make_);
        slice.give(*column.term, make_.bit_cast(make_.load(term), column.term->type));
        slice.give(*column.above.node, make_.bit_cast(make_.load(above), column.above.node->type));
        const ir::Node value = slice.value_of(*column.store.node->operands[0]);
        llvm::append_range(steps, slice.code);
        steps.push_back(make_.store(make_.local(above), make_.bit_cast(value, above->type)));
        steps.push_back(make_.store(cell(k), make_.load(above)));
      }
      llvm::append_range(loads, steps);
      loads.push_back(make_.store(make_.local(row), plus(make_.load(row), length)));
      ir::Stmt* loop =
          make_.statement(ir::StmtKind::While,
                          make_.binary(ir::Op::LessEqual, plus(make_.load(row), length), rows));
      loop->body = make_.block(loads);
      return loop;
    };
    const ir::Node offset =
        make_.binary(ir::Op::Mul, make_.load(position), given("step", index_, grid.step));
    const Term* none = terms_.constant(0);
    const Term* count = terms_.select(terms_.less(none, summary_.count), grid.count, none);
    const ir::Stmt* loop = make_.counting_loop(
        position, given("columns", index_, count),
        {make_.declare(top, make_.pointer_add(given("first", bytes_, grid.first), offset)),
         make_.declare(row, make_.zero(index_)), make_.declare(above, make_.load(cell(-1))),
         in_batches(kRowsAhead), in_batches(1)});
    pass_.give(path_, *position, none);
    return *resumed(make_, *loop);
  }

  void give(const ir::Variable& variable, const Term* value) {
    pass_.give(path_, variable, value);
    amounts_.emplace_back(&variable, value);
  }

  const Site& site_;
  const LoopSummary& summary_;
  Pass& pass_;
  Terms& terms_;
  ir::Builder& make_;
  TermList crowded_;
  Path path_;
  const ir::Type* index_;
  const ir::Type* bytes_;
  std::vector<std::pair<const ir::Variable*, const Term*>> amounts_;
  std::map<const carry::Node*, const Term*> places_;  // Of the accesses that follow from counters.
  std::vector<Grid> grids_;
  // Of one row.
  Footprints requirements_;
  std::vector<Footprints> loops_;  // Those that store terms.
  Footprints within_loops_;
  Footprints others_;
  Footprints top_;  // The reads above the first row.
};

Verdict judge_columns(const Site& site) {
  const LoopSummary& summary = *site.summary;
  if (!summary.body.workload.has_loop) return Verdict::no("it holds no loop");
  if (!site.independence.meets_in_memory) return Verdict::no("memory is not what keeps it serial");
  if (auto reason = site.hindrance_to_rewriting(); !reason.empty()) return Verdict::no(reason);
  if (auto reason = site.hindrance_to_passes(); !reason.empty()) return Verdict::no(reason);
  if (has_effect(site.stmt.expr)) return Verdict::no("its test does more than look");
  if (!summary.count->is_for_host()) return Verdict::no("only an inspector knows its count");
  try {
    return {ColumnPlanner(with_rows_alike(site), crowded_roots(site.accesses, summary)).run()};
  } catch (const Declined& declined) {
    return Verdict::no(declined.cause);
  }
}

}  // namespace

const Strategy kColumns{.name = "columns",
                        .judge = judge_columns,
                        .keeps_iterations_whole = false,
                        .falls_back_to_rounds = true};

}  // namespace avx2cuda::choose
