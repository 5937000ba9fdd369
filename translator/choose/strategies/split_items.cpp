#include "choose/strategies/split_items.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/terms/values.h"
#include "choose/inspection.h"
#include "choose/strategies/mentions.h"
#include "ir/effects.h"
#include "ir/jumps.h"
#include "ir/rewrite.h"
#include "wrap/operands.h"
#include "wrap/restructure.h"

namespace avx2cuda::choose {
namespace {

using analysis::Effects;
using analysis::LocalUse;
using ir::ExprKind;
using ir::StmtKind;

// Only statements that depend on the state are taken apart, until so much has been run for that.
constexpr std::uint64_t kMostOperations = 20'000;
constexpr std::uint64_t kMostFreeOperations = 16;
constexpr std::int64_t kLargestIndex = 0xffff;
constexpr std::uint64_t kStateInMemory = std::uint64_t{1} << 63;

bool is_jumped_in(const ir::Statements& list) {
  return llvm::any_of(list, [](const ir::Stmt* stmt) {
    return stmt->kind == StmtKind::Label || find_escaping_goto(*stmt) != nullptr;
  });
}

class ItemFinder {
 public:
  ItemFinder(const Site& site, const LoopSummary& summary, const ir::Variable& position,
             const TermList& crowded)
      : pass_(site.pass),
        make_(site.pass.scratch),
        summary_(summary),
        position_(position),
        crowded_(crowded),
        written_(written_roots(summary.body.footprints)),
        path_{.state = summary.iteration_start,
              .nest = Nest{.rank = summary.depth + 1},
              .fence = site.start.fence} {}

  std::vector<Item> items;

  void add(const ir::Statements& list) {
    for (const ir::Stmt* stmt : list) add(*stmt);
  }

 private:
  void add(const ir::Stmt& stmt) {
    if (stmt.kind == StmtKind::Block && !is_jumped_in(stmt.children)) return add(stmt.children);
    analysis::Executor& executor = pass_.executor_at(path_);
    const analysis::Time since = executor.now();
    Item item{.stmt = &stmt, .guards = guards_, .effects = executor.execute(stmt)};
    const State after = executor.state;
    operations_ += item.effects.workload.operations + 1;
    const std::map<Slot, bool> written = describe(item, after, since);
    if (operations_ < kMostOperations && is_worth_parting(item, written) && add_parts(item, after))
      return;

    for (const auto& [slot, is_whole] : written) {
      std::vector<std::size_t>& sources = sources_[slot];
      if (is_whole) std::erase_if(sources, [&](std::size_t each) { return each >= branch_start_; });
      sources.push_back(items.size());
    }
    if (depends_on_state(item)) dependent_.insert(items.size());
    items.push_back(std::move(item));
    path_.state = after;
  }

  [[nodiscard]] std::vector<Slot> slots_of(const LocalUse& use) const {
    std::vector<Slot> slots;
    for (const analysis::Leaf& leaf : analysis::leaves_of(*use.variable->type)) {
      if (leaf.bytes.overlaps(use.bytes)) slots.push_back({use.variable, leaf.bytes, leaf.type});
    }
    return slots;
  }

  [[nodiscard]] std::uint64_t state_in(const ir::Variable* variable, analysis::Bytes bytes) const {
    std::uint64_t bits = 0;
    for (const auto [k, cell] : llvm::enumerate(summary_.cells)) {
      if (cell.variable == variable && cell.bytes.overlaps(bytes) && variable != &position_)
        bits |= std::uint64_t{1} << std::min<std::size_t>(k, 63);
    }
    return bits;
  }

  [[nodiscard]] bool is_state(const ir::Variable* variable, analysis::Bytes bytes) const {
    return state_in(variable, bytes) != 0;
  }

  void use(Item& item, const Slot& slot) {
    item.state |= state_in(slot.variable, slot.bytes);
    for (const std::size_t source : sources_[slot]) item.uses.push_back({source, slot});
  }

  // Gives the slots of temporaries that it writes, and whether it is sure to write all of each.
  std::map<Slot, bool> describe(Item& item, const State& after, analysis::Time since) {
    Terms& terms = pass_.terms;
    std::set<Slot> read;
    for (const LocalUse& each : item.effects.reads) {
      if (each.written <= since && path_.state.has(*each.variable))
        llvm::for_each(slots_of(each), [&](const Slot& slot) { read.insert(slot); });
    }
    for (const Item::Guard& guard : guards_)
      read.insert({guard.flag, analysis::Bytes::all_of(*guard.flag), guard.flag->type});
    std::map<Slot, bool> written;
    const bool only_declares = item.stmt->kind == StmtKind::Declare && item.stmt->expr == nullptr;
    for (const LocalUse& each : item.effects.writes) {
      if (only_declares || !after.has(*each.variable)) continue;
      for (const Slot& slot : slots_of(each)) {
        const bool is_whole = after.read(terms, *slot.variable, slot.bytes).written > since;
        const bool holds_state = is_state(slot.variable, slot.bytes);
        if (!is_whole || holds_state) read.insert(slot);
        if (!holds_state) written[slot] = is_whole;
        if (!slot.type->is(ir::TypeKind::Integer) || slot.type->size < 4) continue;
        const analysis::Range range =
            as_type(terms, after.read(terms, *slot.variable, slot.bytes).value, *slot.type)->range;
        if (range.within({0, kLargestIndex})) item.indices[slot] = range;
      }
    }
    for (const Slot& slot : read) use(item, slot);
    // By their places in the code, and not by the addresses of the variables.
    llvm::stable_sort(item.uses, [](const Item::Use& a, const Item::Use& b) {
      return std::tie(a.source, a.slot.variable->name) < std::tie(b.source, b.slot.variable->name);
    });
    item.accesses = resolve(terms, item.effects.footprints, pass_.extents);
    for_each_access(item.accesses, [&](const Footprint& access) {
      if (is_through(access, crowded_)) item.state |= kStateInMemory;
    });
    item.is_free = is_free(item, written);
    if (item.stmt->kind == StmtKind::Declare && written.size() == 1 && guards_.empty() &&
        !only_declares && item.stmt->expr->kind == ExprKind::Load) {
      const Term* value = value_of(terms, after, *item.stmt->variable);
      if (value->is(TermKind::Carried)) item.copied = value;
    }
    return written;
  }

  [[nodiscard]] bool is_free(const Item& item, const std::map<Slot, bool>& written) const {
    const Effects& effects = item.effects;
    bool reads_one_place = true;
    for_each_access(item.accesses, [&](const Footprint& access) {
      reads_one_place &= access.offset != nullptr && !access.is_indirect &&
                         !access.offset->counts_at(summary_.depth) && !is_through(access, written_);
    });
    const bool gives_floats = llvm::any_of(written, [](const auto& entry) {
      return analysis::Element::of(*entry.first.type).is_float;
    });
    return reads_one_place && item.state == 0 && !effects.writes_memory &&
           effects.failures.empty() && !effects.workload.has_loop &&
           effects.workload.vector_operations <= 2 &&
           effects.workload.operations <= (gives_floats ? 2 : kMostFreeOperations) &&
           llvm::all_of(item.uses,
                        [&](const Item::Use& each) { return items[each.source].is_free; });
  }

  [[nodiscard]] bool depends_on_state(const Item& item) const {
    return item.state != 0 || llvm::any_of(item.uses, [&](const Item::Use& each) {
             return dependent_.contains(each.source);
           });
  }

  // Or it moves a pointer as it loads, as `*p++` does, and no later part could be told that.
  [[nodiscard]] bool is_worth_parting(const Item& item, const std::map<Slot, bool>& written) const {
    return depends_on_state(item) || (!item.is_free && !item.effects.workload.has_loop &&
                                      llvm::any_of(written, [](const auto& each) {
                                        return holds_pointer(*each.first.type);
                                      }));
  }

  bool add_parts(const Item& item, const State& after) {
    const ir::Stmt& stmt = *item.stmt;
    if (stmt.kind == StmtKind::If && add_branch(stmt, after)) return true;
    std::optional<ir::Statements> parts = wrap::Restructurer(make_).without_breaks(stmt);
    if (!parts) {
      parts = wrap::with_operands_first(make_, stmt,
                                        [&](const ir::Expr& place) { return holds_state(place); });
    }
    if (!parts && stmt.expr != nullptr &&
        (stmt.expr->kind == ExprKind::Call ||
         (!stmt.expr->operands.empty() && !rests_on_state(*stmt.expr->operands[0]))))
      parts = wrap::with_value_spelt_out(make_, stmt);
    if (!parts && stmt.is_loop() && !item.effects.workload.has_loop) parts = unrolled(stmt);
    if (!parts && stmt.body != nullptr) parts = with_state_copied(item);
    if (!parts || is_jumped_in(*parts)) return false;
    add(*parts);
    return true;
  }

  // Nothing unless each of its tests is a constant.
  std::optional<ir::Statements> unrolled(const ir::Stmt& loop) {
    constexpr int kMostCopies = 16;
    const std::optional<ir::Statements> iteration =
        wrap::Restructurer(make_).iteration_of(loop, nullptr, "");
    if (!iteration || loop.kind == StmtKind::DoWhile || loop.expr == nullptr ||
        has_effect(loop.expr))
      return std::nullopt;
    ir::Statements code = loop.children;
    analysis::Executor& executor = pass_.executor_at(path_);
    for (const ir::Stmt* start : code) executor.execute(*start);
    for (int copies = 0; copies <= kMostCopies; ++copies) {
      const Term* goes_on = executor.value_of(*loop.expr);
      if (!goes_on->is_constant()) break;
      if (goes_on->value == 0) return code;
      ir::Renaming renaming;
      executor.execute(*code.emplace_back(make_.fresh(*make_.block(*iteration), renaming)));
    }
    return std::nullopt;
  }

  // It is a named place.
  bool holds_state(const ir::Expr& place) {
    const ir::Variable* variable = root_of(&place)->variable;
    if (variable == nullptr) return false;
    const Term* address = pass_.executor_at(path_).value_of(place);
    return is_state(variable, {address->operands[1]->value, analysis::size_of(*place.type)});
  }

  // It is a Bool, whose operands have been moved out.
  bool rests_on_state(const ir::Expr& condition) {
    const ir::Variable* flag = variable_in(condition);
    if (flag == nullptr) return true;
    Item test;
    use(test, {flag, analysis::Bytes::all_of(*flag), flag->type});
    return depends_on_state(test);
  }

  static const ir::Variable* variable_in(const ir::Expr& value) {
    return value.kind == ExprKind::Load ? value.operands[0]->variable : nullptr;
  }

  // Its condition comes first, in a variable that is not written again.
  bool add_branch(const ir::Stmt& stmt, const State& after) {
    if (leaves_or_is_entered(stmt)) return false;
    make_.here = stmt.location;
    const ir::Variable* flag = variable_in(*stmt.expr);
    if (!flags_.contains(flag)) {
      flag = *flags_.insert(make_.variable("condition", stmt.expr->type)).first;
      ir::Stmt* rest = make_.copy(stmt);
      rest->expr = make_.load(flag);
      add({make_.declare(flag, stmt.expr), rest});
      return true;
    }
    if (rests_on_state(*stmt.expr)) return false;
    const State before = path_.state;
    const Term* condition = value_of(pass_.terms, before, *flag);
    const std::size_t outer_start = branch_start_;
    for (const bool holds : {true, false}) {
      const ir::Stmt* side = holds ? stmt.body : stmt.otherwise;
      if (side == nullptr || condition->equals(holds ? 0 : 1)) continue;
      path_.state = before;
      path_.state.assume(holds ? condition : pass_.terms.negation(condition));
      branch_start_ = items.size();
      guards_.push_back({flag, holds});
      add(*side);
      guards_.pop_back();
    }
    branch_start_ = outer_start;
    path_.state = after;
    return true;
  }

  // A loop or a branch that only looks at the state may do with copies.
  std::optional<ir::Statements> with_state_copied(const Item& item) {
    const auto changes_it = [&](const LocalUse& each) {
      return is_state(each.variable, each.bytes);
    };
    if (llvm::any_of(item.effects.writes, changes_it)) return std::nullopt;
    ir::Statements code;
    make_.here = item.stmt->location;
    const auto whole_expr = [&](const ir::Expr& expr) -> ir::Node {
      if (expr.kind != ExprKind::Load || !wrap::is_named_place(*expr.operands[0])) return nullptr;
      const ir::Variable* whole = root_of(expr.operands[0])->variable;
      if (whole == nullptr || !path_.state.has(*whole) || !holds_state(*expr.operands[0]))
        return nullptr;
      const ir::Variable* copy = make_.variable(whole->source().name, expr.type);
      code.push_back(make_.declare(copy, &expr));
      return make_.load(copy);
    };
    const ir::Stmt* rest = rewrite(make_.program(), *item.stmt, {.whole_expr = whole_expr});
    if (code.empty()) return std::nullopt;
    code.push_back(rest);
    return code;
  }

  Pass& pass_;
  ir::Builder& make_;
  const LoopSummary& summary_;
  const ir::Variable& position_;
  const TermList& crowded_;
  TermList written_;
  Path path_;
  std::vector<Item::Guard> guards_;
  std::size_t branch_start_ = 0;  // The first item under all of those.
  VariableSet flags_;
  std::map<Slot, std::vector<std::size_t>> sources_;  // The items whose value it may hold.
  std::set<std::size_t> dependent_;
  std::uint64_t operations_ = 0;
};

}  // namespace

std::vector<Item> items_of(const Site& site, const ir::Statements& iteration,
                           const LoopSummary& summary, const ir::Variable& position,
                           const TermList& crowded) {
  ItemFinder finder(site, summary, position, crowded);
  finder.add(iteration);
  return std::move(finder.items);
}

}  // namespace avx2cuda::choose
