// Loops whose stores are wider than their step, as when 16 bytes are stored for 12 bytes of pixels.
// The next iteration overwrites the excess, so only the last one stores it.
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

#include "choose/loop_code.h"
#include "choose/strategies/list.h"
#include "ir/builtin.h"
#include "ir/intrinsic.h"
#include "ir/rewrite.h"
#include "wrap/restructure.h"

namespace avx2cuda::choose {
namespace {

struct Trim {
  ir::Location location{};
  std::int64_t whole = 0;
  std::int64_t first_kept = 0;
  std::int64_t kept = 0;
};

bool is_same_place(const ir::Location& a, const ir::Location& b) {
  return a.line == b.line && a.column == b.column && a.file == b.file;
}

// Stores that lie at fixed distances, and are made in every iteration.
void add_trims(Terms& terms, const Term* place, unsigned depth,
               std::vector<std::pair<std::int64_t, const Footprint*>> stores,
               std::vector<Trim>& trims) {
  const Term* first = terms.at_iteration(place, depth, terms.constant(0));
  const Term* step = terms.subtract(terms.at_iteration(place, depth, terms.constant(1)), first);
  if (!step->is_constant() || step->value == 0 ||
      terms.add(first, terms.multiply(step, terms.counter(depth))) != place) {
    return;
  }
  std::ranges::stable_sort(stores, {}, [](const auto& store) { return store.first; });
  std::int64_t end = stores[0].first;
  for (const auto& [offset, store] : stores) {
    if (offset > end) return;
    end = std::max(end, offset + store->bytes->value);
  }
  // The bytes from here on, for one step, are those that no later iteration stores.
  const std::int64_t own = step->value > 0 ? stores[0].first : end + step->value;
  for (const auto& [offset, store] : stores) {
    const std::int64_t whole = store->bytes->value;
    const std::int64_t first_kept = std::clamp<std::int64_t>(own - offset, 0, whole);
    const std::int64_t kept =
        std::clamp<std::int64_t>(own + std::abs(step->value) - offset, 0, whole) - first_kept;
    if (kept != whole) trims.push_back({store->location, whole, first_kept, kept});
  }
}

std::vector<Trim> trims_of(Terms& terms, const LoopSummary& summary) {
  llvm::MapVector<std::pair<const Term*, const Term*>,
                  std::vector<std::pair<std::int64_t, const Footprint*>>>
      families;
  for (const Footprint& each : summary.body.footprints) {
    if (each.kind != Footprint::Kind::Access || !each.writes || each.is_uncertain ||
        !each.guard.empty() || !each.bytes->is_constant() || !each.offset->is_known() ||
        !each.base->is_known() || each.base->counts_at(summary.depth)) {
      continue;
    }
    const std::int64_t offset = each.offset->is(TermKind::Sum) ? each.offset->value : 0;
    families[{each.base, terms.add(each.offset, -offset)}].emplace_back(offset, &each);
  }
  std::vector<Trim> trims;
  for (const auto& [place, stores] : families)
    add_trims(terms, place.second, summary.depth, stores, trims);
  return trims;
}

// What a statement stores, if it does nothing else. A `memcpy` has an address for its value.
struct Store {
  ir::Location location{};
  ir::Node pointer = nullptr;
  ir::Node value = nullptr;
  bool is_copy = false;
};

std::optional<Store> store_in(ir::Builder& make, const ir::Stmt& stmt) {
  if (stmt.kind != ir::StmtKind::Evaluate) return std::nullopt;
  const ir::Expr& expr = *stmt.expr;
  if (expr.builtin == ir::builtin::kCopy)
    return Store{expr.location, expr.operands[0], expr.operands[1], true};
  if (expr.kind == ir::ExprKind::Assign && expr.operands[0]->kind == ir::ExprKind::Deref)
    return Store{expr.operands[0]->location, make.address_of(expr.operands[0]), expr.operands[1]};
  if (expr.kind != ir::ExprKind::Intrinsic || expr.intrinsic->accesses.size() != 1)
    return std::nullopt;
  const ir::IntrinsicAccess& access = expr.intrinsic->accesses[0];
  const ir::Meaning::Kind kind = expr.intrinsic->meaning.kind;
  if (!access.writes || (kind != ir::Meaning::Kind::Copy && kind != ir::Meaning::Kind::CopyLow))
    return std::nullopt;
  return Store{expr.location, expr.operands[access.pointer], expr.operands.back()};
}

const ir::Stmt* trimmed(ir::Builder& make, const Store& store, const Trim& trim, ir::Node is_last) {
  ir::Types& types = make.types();
  const ir::Type* to_type = types.pointer_to(types.void_type(), false);
  const ir::Variable* to = make.variable("target", to_type);
  const ir::Variable* value = make.variable("stored", store.value->type);
  const auto copy = [&](std::int64_t first, std::int64_t bytes) -> ir::Statements {
    if (bytes == 0) return {};
    const ir::Node from = store.is_copy ? make.load(value) : make.address_of(make.local(value));
    const auto at = [&](ir::Node start) {
      return first == 0 ? start : make.pointer_add(start, make.integer(types.size_type(), first));
    };
    return {make.evaluate(make.builtin(
        ir::builtin::kCopy, to_type,
        {at(make.load(to)), at(make.convert(from, types.pointer_to(types.void_type(), true))),
         make.integer(types.size_type(), bytes)}))};
  };
  return make.block({make.declare(value, store.value),
                     make.declare(to, make.convert(store.pointer, to_type)),
                     make.branch(is_last, copy(0, trim.whole), copy(trim.first_kept, trim.kept))});
}

// So that a store in a helper becomes a statement of the loop.
const ir::Stmt* with_helpers_inlined(ir::Builder& make, const ir::Stmt& body) {
  const auto whole_stmt = [&](const ir::Stmt& stmt) -> const ir::Stmt* {
    if (stmt.kind != ir::StmtKind::Evaluate || stmt.expr->kind != ir::ExprKind::Call ||
        !stmt.expr->type->is(ir::TypeKind::Void))
      return nullptr;
    make.here = stmt.location;
    const auto code = wrap::Restructurer(make).statements_for(*stmt.expr, nullptr);
    return code ? with_helpers_inlined(make, *make.block(*code)) : nullptr;
  };
  return rewrite(make.program(), body, {.whole_stmt = whole_stmt});
}

Verdict judge_trim(const Site& site) {
  Pass& pass = site.pass;
  const LoopSummary& summary = *site.summary;
  if (!site.independence.meets_in_memory || site.is_rewritten || site.is_short)
    return Verdict::no("memory is not all that keeps it serial");
  const std::vector<Trim> trims = trims_of(pass.terms, summary);
  if (trims.empty()) return Verdict::no("no store is wider than its step");
  if (!summary.ends_at_header || summary.is_full_strip != nullptr || summary.body.workload.has_loop)
    return Verdict::no("its iterations are not all alike");
  for (const Trim& trim : trims) {
    const auto is_there = [&](const Footprint& each) {
      return each.writes && is_same_place(each.location, trim.location);
    };
    if (llvm::count_if(summary.body.footprints, is_there) != 1)
      return Verdict::no("one statement makes several of its stores");
  }

  ir::Builder& make = pass.scratch;
  make.here = site.stmt.location;
  const ir::Type* index = make.types().integer(8, true);
  const ir::Variable* left = make.variable("iterations_left", index);
  std::size_t replaced = 0;
  const auto whole_stmt = [&](const ir::Stmt& stmt) -> const ir::Stmt* {
    const std::optional<Store> store = store_in(make, stmt);
    const auto trim = llvm::find_if(trims, [&](const Trim& each) {
      return store && is_same_place(each.location, store->location);
    });
    if (trim == trims.end()) return nullptr;
    ++replaced;
    make.here = stmt.location;
    return trimmed(make, *store, *trim,
                   make.binary(ir::Op::Equal, make.load(left), make.zero(index)));
  };
  const ir::Stmt* body = rewrite(make.program(), *with_helpers_inlined(make, *site.stmt.body),
                                 {.whole_stmt = whole_stmt});
  if (replaced != trims.size()) return Verdict::no("the store is not a statement of its own body");

  make.here = site.stmt.location;
  Path path = site.start;
  run_whole(pass, *make.declare(left), path);
  pass.give(path, *left, summary.count);
  ir::Stmt* stmt = resumed(make, site.stmt);
  stmt->body = make.block(
      {make.evaluate(make.update(ir::Op::Sub, make.local(left), make.integer(index, 1), index)),
       body});
  // The excess is no longer there to be read.
  const auto checks = [&](const LoopSummary& rewritten) {
    return reads_apart_from_writes(pass.terms, rewritten.body.footprints);
  };
  Verdict verdict =
      judge_rewritten(site, *stmt, std::move(path), {.checks = checks, .is_repeatable = true});
  verdict.objection.reset();
  return verdict;
}

}  // namespace

const Strategy kTrim{.name = "trim", .judge = judge_trim};

}  // namespace avx2cuda::choose
