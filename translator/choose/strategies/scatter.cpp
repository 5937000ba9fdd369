// Loops that add to cells which data picks, in inner loops of any length too. An iteration writes a
// record of each update, and each cell then gets its terms in the source's order. Accumulators of
// inner loops are such cells too. See <avx2cuda/scatter.h>.
#include <avx2cuda/scatter/form.h>
#include <llvm/ADT/STLExtras.h>

#include "analysis/loops/sampling.h"
#include "choose/inspection.h"
#include "choose/loop_code.h"
#include "choose/strategies/carry_footprints.h"
#include "choose/strategies/list.h"
#include "choose/strategies/mentions.h"
#include "choose/strategies/scatter_records.h"
#include "ir/jumps.h"
#include "ir/rewrite.h"
#include "wrap/exits.h"
#include "wrap/restructure.h"

namespace avx2cuda::choose {
namespace {

// The least scratch memory holds many times as many.
constexpr std::int64_t kMostFixedRecords = 4096;

// Follows an iteration into its branches and loops, to the straight code that stores or
// accumulates.
class VersionFinder {
 public:
  VersionFinder(Pass& pass, Recording& recording)
      : pass_(pass), make_(pass.scratch), recording_(recording) {}

  Versions of(const ir::Statements& list, Path path) {
    const ir::Statements code = flat(list);
    Versions versions;
    for (std::size_t k = 0; k < code.size();) {
      Path after = path;
      analysis::Effects run;
      const std::size_t end = k + straight_length(std::span(code).subspan(k), after, run);
      if (end == k) {
        versions.append(of(*code[k++], path));
        continue;
      }
      Mentions later;
      for (const ir::Stmt* stmt : llvm::drop_begin(code, end)) later.add(*stmt);
      versions.append(
          with_records(pass_, path, {&code[k], &code[end - 1] + 1}, run, later.all, recording_));
      path = after;
      k = end;
    }
    return versions;
  }

 private:
  // Of the statements from the first to the last that matters, before any loop.
  std::size_t straight_length(std::span<const ir::Stmt* const> code, Path& path,
                              analysis::Effects& all) {
    std::size_t length = 0;
    analysis::Effects pending;
    Path later = path;
    for (const auto [k, stmt] : llvm::enumerate(code)) {
      const analysis::Effects effects = execute(*stmt, later);
      if (effects.workload.has_loop || (k == 0 && !matters(effects))) break;
      pending.append(effects);
      if (!matters(effects)) continue;
      all.append(std::exchange(pending, {}));
      length = k + 1;
      path = later;
    }
    return length;
  }

  ir::Statements flat(const ir::Statements& list) {
    ir::Statements code;
    for (const ir::Stmt* stmt : list) {
      make_.here = stmt->location;
      std::optional<ir::Statements> parts = wrap::Restructurer(make_).inline_call(*stmt);
      if (stmt->kind == ir::StmtKind::Block)
        parts = wrap::Restructurer(make_).without_labels(stmt->children);
      if (!parts) parts = wrap::Restructurer(make_).without_breaks(*stmt);
      if (stmt->kind == ir::StmtKind::Label ||
          (parts && wrap::find_goto_between(*parts) != nullptr))
        throw dataflow::Declined{"it jumps", stmt->location};
      llvm::append_range(code, parts ? flat(*parts) : ir::Statements{stmt});
    }
    return code;
  }

  analysis::Effects execute(const ir::Stmt& stmt, Path& path) {
    analysis::Executor& executor = pass_.executor_at(path);
    analysis::Effects effects = executor.execute(stmt);
    path.state = executor.state;
    return effects;
  }

  [[nodiscard]] bool matters(const analysis::Effects& effects) const {
    bool touches_table = false;
    for_each_access(effects.footprints, [&](const Footprint& access) {
      touches_table |= is_through(access, recording_.tables);
    });
    const auto is_accumulator = [&](const analysis::LocalUse& use) {
      return llvm::is_contained(recording_.scatter.accumulators, use.variable);
    };
    return effects.writes_memory || touches_table || llvm::any_of(effects.reads, is_accumulator) ||
           llvm::any_of(effects.writes, is_accumulator);
  }

  void test(ir::Node condition, Path& path) {
    if (condition != nullptr && matters(execute(*make_.discard(condition), path)))
      throw dataflow::Declined{"a test in it stores, or looks at a sum", condition->location};
  }

  // It is no part of any straight code that matters.
  Versions of(const ir::Stmt& stmt, Path& path) {
    Path inside = path;
    if (!matters(execute(stmt, path))) return {{&stmt}, {&stmt}};
    make_.here = stmt.location;
    if (stmt.is_loop()) return of_loop(stmt, inside);
    if (stmt.kind != ir::StmtKind::If)
      throw dataflow::Declined{"it has a loop within a statement", stmt.location};
    test(stmt.expr, inside);
    const Versions then = of({stmt.body}, inside);
    const Versions otherwise =
        stmt.otherwise != nullptr ? of({stmt.otherwise}, inside) : Versions{};
    return {{make_.branch(stmt.expr, then.recording, otherwise.recording)},
            {make_.branch(stmt.expr, then.counting, otherwise.counting)}};
  }

  Versions of_loop(const ir::Stmt& stmt, Path path) {
    const ir::Type* flag = make_.types().boolean();
    const ir::Variable* has_left =
        has_jump(*stmt.body, ir::StmtKind::Break) ? make_.variable("has_left", flag) : nullptr;
    const auto iteration = wrap::Restructurer(make_).iteration_of(stmt, has_left, "");
    if (!iteration) throw dataflow::Declined{"it jumps", stmt.location};
    make_.here = stmt.location;
    ir::Statements start = stmt.children;
    ir::Stmt* loop =
        make_.statement(stmt.kind == ir::StmtKind::DoWhile ? stmt.kind : ir::StmtKind::While,
                        stmt.expr != nullptr ? stmt.expr : make_.integer(flag, 1));
    loop->body = make_.block(*iteration);
    if (has_left != nullptr) {
      start.push_back(make_.declare(has_left, make_.zero(flag)));
      loop->expr = make_.logical(ir::ExprKind::LogicalAnd,
                                 make_.unary(ir::Op::Not, make_.load(has_left)), loop->expr);
    }
    for (const ir::Stmt* each : start) {
      if (matters(execute(*each, path)))
        throw dataflow::Declined{"a loop in it begins with a store", each->location};
    }
    path.state = pass_.executor_at(path).summarize(*loop).iteration_start;
    path.nest = Nest{.rank = path.nest.value().rank + 1};
    Path tested = path;
    test(loop->expr, loop->kind == ir::StmtKind::While ? path : tested);
    const Versions body = of(*iteration, path);
    const auto around = [&](const ir::Statements& own) {
      ir::Stmt* copy = make_.copy(*loop);
      copy->body = make_.block(own);
      ir::Statements all = start;
      all.push_back(copy);
      return make_.block(all);
    };
    return {{around(body.recording)}, {around(body.counting)}};
  }

  Pass& pass_;
  ir::Builder& make_;
  Recording& recording_;
};

LoopCode build_scatter(const ParallelLoop& loop, Workshop& shop) {
  ir::Builder& make = shop.make;
  const Scatter& scatter = loop.scatter.value();
  LoopCode code;
  FrameState state(make, code);
  for (const ir::Variable* accumulator : scatter.accumulators) state.add(*accumulator);
  const auto with_count = [&](const ir::Statements& version) {
    ir::Statements all = {make.declare(scatter.made, make.zero(scatter.made->type))};
    llvm::append_range(all, version);
    return state.in_frame(make.block(all));
  };
  code.iteration = {with_count(scatter.recording)};
  InFrameCode& own = code.in_frame.value();
  own.values = {{scatter.records, "records"}};
  if (scatter.fixed_records > 0) return code;
  const ir::Variable* result = reference_to(make, "result", scatter.made->type);
  own.values.emplace_back(result, "count");
  ir::Statements counting = scatter.counting;
  counting.push_back(make.store(make.deref(make.load(result)), make.load(scatter.made)));
  own.functions = {{"_count", {with_count(counting)}}};
  own.whole = {state.in_frame(iteration_of(make, *loop.stmt, loop.summary->cells))};
  return code;
}

class ScatterPlanner {
 public:
  explicit ScatterPlanner(const Site& site)
      : site_(site), summary_(*site.summary), terms_(site.pass.terms), make_(site.pass.scratch) {}

  // Throws dataflow::Declined.
  Path run(const TermList& tables) {
    Recording recording{.tables = tables};
    const std::optional<ir::Statements> iteration =
        wrap::without_exits(make_, *resumed(make_, site_.stmt), nullptr);
    if (!iteration) throw dataflow::Declined{"it jumps"};
    ParallelLoop loop{.iteration = {}, .build = build_scatter};
    ir::Variables accumulators;
    for (const LoopCell& cell : summary_.cells) {
      if (!site_.hands_on(cell)) continue;
      // A split adds up those of the loop's own body much faster.
      if (cell.bytes != analysis::Bytes::all_of(*cell.variable) ||
          !is_written_in_loop(*cell.variable) ||
          variables_pointed_to(site_).contains(cell.variable))
        throw dataflow::Declined{"it also carries '" + cell.variable->source().name + "'",
                                 cell.location};
      accumulators.push_back(cell.variable);
      loop.reductions.push_back({.cell = &cell});
    }
    const Path start{.state = summary_.iteration_start,
                     .nest = Nest{.rank = summary_.depth + 1},
                     .fence = site_.start.fence};
    const auto write = [&](bool has_wide_records) {
      ir::Types& types = make_.types();
      const ir::Type* record =
          types.filled_with(types.integer(8, false), has_wide_records ? 32 : 16);
      ir::Variable* records = make_.variable("records", types.pointer_to(record, false));
      records->is_tape = true;
      recording.scatter = {.accumulators = accumulators,
                           .records = records,
                           .made = make_.variable("made", types.integer(8, true)),
                           .has_wide_records = has_wide_records};
      return VersionFinder(site_.pass, recording).of(*iteration, start);
    };
    Versions versions = write(false);
    if ((recording.scatter.forms & detail::update_form::kWide) != 0) versions = write(true);
    Scatter& scatter = loop.scatter.emplace(recording.scatter);
    scatter.recording = versions.recording;
    scatter.counting = versions.counting;
    if (summary_.body.workload.has_loop || scatter.fixed_records > kMostFixedRecords)
      scatter.fixed_records = 0;

    Path path = site_.start;
    path.tasks.push_back({Require{alignment_of(recording)}});
    path.tasks.push_back(
        {Check{site_.stmt.location, checks(recording, scatter.fixed_records == 0)}});
    Site site = site_;
    site.inspection = {};
    site.rests_on_inspection = false;
    return in_parallel(site, std::move(loop), std::move(path));
  }

 private:
  bool is_written_in_loop(const ir::Variable& variable) {
    const ir::Stmt* body =
        make_.block(wrap::Restructurer(make_).with_loops_inlined({site_.stmt.body}));
    return summary_.body.workload.has_loop && contains(*body, [&](const ir::Stmt& stmt) {
             if (!stmt.is_loop()) return false;
             const bool is_few =
                 stmt.expr != nullptr && llvm::any_of(stmt.expr->operands, ir::is_literal);
             const Mentions code = Mentions::in(stmt);
             // An inlined helper may reach it through a pointer.
             return !is_few && (code.written.contains(&variable) ||
                                Mentions::in(*body).addressed.contains(&variable));
           });
  }

  // Two cells are one, or lie apart.
  Footprints alignment_of(const Recording& recording) {
    TermList conditions;
    for_each_access(summary_.body.footprints, [&](const Footprint& access) {
      for (const Term* root : access.base->bases) {
        const auto sizes = recording.element_bytes.find(root);
        if (sizes == recording.element_bytes.end()) continue;
        const std::int64_t bytes = *sizes->second.begin();
        if (sizes->second.size() > 1 || !access.base->is_for_host() || access.offset == nullptr ||
            terms_.divide_exactly(access.offset, bytes) == nullptr)
          throw dataflow::Declined{"its updates of '" + root->text + "' may overlap in part",
                                   access.location};
        const Term* low_bits = terms_.both(terms_.address(access.base), terms_.constant(bytes - 1));
        unite(conditions, {terms_.equal(low_bits, terms_.constant(0))});
      }
    });
    return {parallel_requirement(terms_.all(conditions), site_.stmt.location,
                                 "a table is not aligned as its elements are",
                                 site_.start.state.guard)};
  }

  // Records go by address, so tables with cells of one size may even meet.
  Footprints checks(const Recording& recording, bool counts_first) {
    const Footprints all = without_conditions(site_.accesses);
    Footprints others = without_conditions(without_accesses_through(all, recording.tables));
    const Footprints unread =
        counts_first ? reads_apart_from_earlier_writes(terms_, others) : Footprints{};
    for (const Footprint& check : unread) {
      if (const Footprint* culprit = find_dependence(check.count, check.depth, check.children))
        throw dataflow::Declined{"it reads back what it stores", culprit->location};
    }
    if (const auto objection = objection_beyond_values(site_.stmt, summary_, others))
      throw dataflow::Declined{objection->message};
    std::map<std::int64_t, TermList> groups;
    for (const auto [number, root] : llvm::enumerate(recording.tables)) {
      if (!recording.element_bytes.contains(root))
        throw dataflow::Declined{"it never adds to '" + root->text + "'"};
      groups[recording.mixes_roots ? number : *recording.element_bytes.at(root).begin()].push_back(
          root);
    }
    std::vector<Footprints> sides = {{all_iterations(summary_, others, false)}};
    for (const TermList& roots : llvm::make_second_range(groups))
      sides.push_back(
          {all_iterations(summary_, without_conditions(only_accesses_through(all, roots)), false)});
    Footprints found = {kept_apart(terms_, sides)};
    llvm::append_range(others, unread);
    if (!written_roots(others).empty()) found.push_back(all_iterations(summary_, others, true));
    return found;
  }

  const Site& site_;
  const LoopSummary& summary_;
  Terms& terms_;
  ir::Builder& make_;
};

Verdict scattered(const Site& site) {
  if (const auto objection = objection_beyond_values(site.stmt, *site.summary, {}))
    return Verdict::no(objection->message);
  if (auto reason = site.hindrance_to_passes(); !reason.empty()) return Verdict::no(reason);
  if (!site.summary->count->is_for_host()) return Verdict::no("only an inspector knows its count");
  const TermList tables = crowded_roots(site.accesses, *site.summary);
  bool is_picked = false;
  for_each_access(site.accesses, [&](const Footprint& access) {
    is_picked |= access.writes && (access.is_indirect || access.offset == nullptr) &&
                 is_through(access, tables);
  });
  if (!is_picked || llvm::is_contained(tables, site.pass.terms.foreign()))
    return Verdict::no("no data picks a cell of a known buffer");
  try {
    return {ScatterPlanner(site).run(tables)};
  } catch (const dataflow::Declined& declined) {
    return near_miss(site, declined.cause, declined.location);
  }
}

Verdict judge_scatter(const Site& site) {
  return site.independence.objection ? scattered(site) : Verdict::no("nothing keeps it serial");
}

// Rows of one length that an index picks are likely to repeat. Ragged ones are not.
Verdict judge_picked_rows(const Site& site) {
  const auto is_ragged = [](const Footprint& each) {
    return each.kind == Footprint::Kind::Loop && !written_roots(each.children).empty() &&
           (each.count == nullptr || !each.count->is_for_host() || each.is_uncertain);
  };
  if (!site.rests_on_inspection || llvm::any_of(site.summary->body.footprints, is_ragged))
    return Verdict::no("it needs no inspector for rows of one length");
  return scattered(site);
}

}  // namespace

const Strategy kPickedRows{
    .name = "picked rows", .judge = judge_picked_rows, .falls_back_to_others = true};
const Strategy kScatter{.name = "scatter", .judge = judge_scatter};

}  // namespace avx2cuda::choose
