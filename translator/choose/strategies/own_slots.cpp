#include "choose/strategies/own_slots.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/loops/sampling.h"
#include "analysis/terms/values.h"
#include "choose/loop_code.h"

namespace avx2cuda::choose {
namespace {

constexpr std::int64_t kSlotGranule = 256;
constexpr std::int64_t kFewestSlots = 4;

bool is_carried_between_slabs(const LoopSummary& summary, const ir::Variable* variable) {
  return llvm::any_of(summary.cells, [&](const LoopCell& cell) {
    return cell.variable == variable && cell.role == LoopCell::Role::Other;
  });
}

// In the first iteration, as far as the host knows them.
const Term* most_inner_iterations(Terms& terms, const Footprints& footprints, unsigned depth) {
  const Term* most = terms.constant(1);
  for (const Footprint& each : footprints) {
    if (each.count == nullptr || !each.count->is_known() || analysis::is_short(each.count))
      continue;
    const Term* count = terms.at_iteration(each.count, depth, terms.constant(0));
    if (count->is_for_host())
      most = terms.maximum(
          most, terms.multiply(count, most_inner_iterations(terms, each.children, depth)));
  }
  return most;
}

}  // namespace

OwnSlots::OwnSlots(const Site& site)
    : site_(site),
      pass_(site.pass),
      terms_(site.pass.terms),
      make_(site.pass.scratch),
      slot_(make_.variable("slot", make_.types().integer(8, true))),
      stride_(terms_.constant(0)),
      prefers_rounds_(stride_) {}

std::string OwnSlots::hindrance(const Site& site) {
  const LoopSummary& summary = *site.summary;
  if (site.start.nest || site.start.stands_for != nullptr) return "it lies in a nest";
  if (summary.count == nullptr || !summary.count->is_for_host() ||
      !llvm::all_of(site.start.state.guard, std::mem_fn(&Term::is_for_host)))
    return "the host does not know its count";
  if (site.stmt.kind == ir::StmtKind::DoWhile || !summary.ends_at_header ||
      summary.is_full_strip != nullptr || does_more_than_count(*site.stmt.expr, summary.cells))
    return "it may end in the middle of an iteration";
  if (site.pass.call.sets_modes) return "the function sets the floating-point modes";
  if (llvm::any_of(summary.cells, [](const LoopCell& cell) {
        return cell.role == LoopCell::Role::FloatInduction;
      }))
    return "it counts in floats";
  return site.pass.needs.last_values.contains(site.region.stmt) ? "later code needs its values"
                                                                : "";
}

// A size that is negative, as an unsigned one that is too large seems, leaves no room.
const Term* OwnSlots::reserve(const Term* bytes) {
  const Term* all = terms_.constant(Pass::kSlotsBytes);
  bytes = terms_.select(terms_.binary(TermKind::UnsignedLess, bytes, all), bytes, all);
  const Term* granules = terms_.binary(TermKind::Quotient, bytes, terms_.constant(kSlotGranule));
  return std::exchange(stride_,
                       terms_.add(stride_, terms_.scale(terms_.add(granules, 1), kSlotGranule)));
}

const Term* OwnSlots::slot_count() const {
  return terms_.maximum(
      terms_.binary(TermKind::Quotient, terms_.constant(Pass::kSlotsBytes), stride_),
      terms_.constant(1));
}

const Term* OwnSlots::pay_off() const {
  const Term* few = terms_.constant(kFewestSlots - 1);
  return terms_.all({terms_.less(few, slot_count()), terms_.less(few, site_.summary->count),
                     terms_.negation(prefers_rounds_)});
}

const Term* OwnSlots::place_in(const Term* iteration, const Term* offset) const {
  const Term* slot = terms_.binary(TermKind::Remainder, iteration, slot_count());
  return terms_.pointer(pass_.slots(), terms_.add(terms_.multiply(slot, stride_), offset));
}

ir::Node OwnSlots::own_place(const Term* offset, const ir::Type* pointer, Path& path) const {
  const ir::Type* bytes = make_.types().pointer_to(make_.types().integer(1, false), false);
  // In elements, the distance shows that each slot is aligned as the first is.
  const std::int64_t size = analysis::size_of(*pointer->element);
  const bool has_elements = size != 0 && kSlotGranule % size == 0;
  const ir::Variable* first = make_.variable("in_first_slot", has_elements ? pointer : bytes);
  const ir::Variable* distance = make_.variable("slot_size", slot_->type);
  pass_.give(path, *first, terms_.pointer(pass_.slots(), offset));
  pass_.give(path, *distance, terms_.divide_exactly(stride_, has_elements ? size : 1));
  return make_.convert(
      make_.pointer_add(make_.load(first),
                        make_.binary(ir::Op::Mul, make_.load(slot_), make_.load(distance))),
      pointer);
}

void OwnSlots::advance(const Term* iterations, Path& path) const {
  Workshop shop(make_, terms_);
  make_.here = site_.stmt.location;
  ir::Statements code;
  for (const LoopCell& cell : site_.summary->cells) {
    if (cell.counts() && !is_carried_between_slabs(*site_.summary, cell.variable))
      code.push_back(shop.advance(cell, iterations));
  }
  for (const auto& [variable, term] : shop.in_order()) pass_.give(path, *variable, term);
  for (const ir::Stmt* stmt : code) run_whole(pass_, *stmt, path);
}

ir::Variables OwnSlots::forget_carried(Path& path) const {
  ir::Variables carried = variables_of(site_.summary->cells);
  std::erase_if(carried, [&](const ir::Variable* variable) {
    return !is_carried_between_slabs(*site_.summary, variable);
  });
  for (const LoopCell& cell : site_.summary->cells) {
    if (llvm::is_contained(carried, cell.variable)) pass_.forget(path, cell);
  }
  return carried;
}

const ir::Stmt* OwnSlots::loop_over_slab(const ir::Stmt& body, const ir::Variable& count) const {
  make_.here = site_.stmt.location;
  ir::Stmt* loop = resumed(make_, site_.stmt);
  loop->kind = ir::StmtKind::For;
  loop->body = make_.block({make_.discard(loop->expr), &body});
  loop->expr = make_.binary(ir::Op::Less, make_.load(slot_), make_.load(&count));
  const ir::Node step =
      make_.update(ir::Op::Add, make_.local(slot_), make_.integer(slot_->type, 1), slot_->type);
  loop->step = loop->step != nullptr ? make_.comma(loop->step, step) : step;
  return loop;
}

std::optional<Path> OwnSlots::spread(const ir::Stmt& body, Path path,
                                     const std::function<bool(const LoopSummary&)>& is_sound) {
  const LoopSummary& summary = *site_.summary;
  const ir::Location& location = site_.stmt.location;
  path.tasks.push_back({Require{requirements_of(summary, location, path.state.guard)}});
  const Term* first = terms_.host_variable(*slot_, 0, analysis::Element::of(*slot_->type), {}, 0);
  Rounds rounds{
      .location = location,
      .host_variables = {{first, "first", terms_.constant(0), terms_.add(first, slot_count())}},
      .carried = forget_carried(path),
      .start = path.state,
      .before_test = {},
      .condition = terms_.less(first, summary.count),
      .after_test = {},
      .goes_through_slabs = true};

  Path slab = path.fork();
  slab.stands_for = site_.region.stmt;
  advance(first, slab);
  const ir::Variable* count = make_.variable("slots", slot_->type);
  pass_.give(slab, *count, terms_.minimum(terms_.subtract(summary.count, first), slot_count()));
  pass_.give(slab, *slot_, terms_.constant(0));
  const ir::Stmt& loop = *loop_over_slab(body, *count);
  wrap::Region parts = wrap::regions_of(make_, loop)[0];
  parts.stmt = site_.region.stmt;
  Site own = site_at(pass_, parts, loop, slab.fork());
  if (!is_sound(*own.summary)) return std::nullopt;
  own.vouched_levels = site_.stmt.promise.given ? site_.stmt.promise.collapse : 0;
  own.outcome = site_.outcome;
  Verdict verdict = judge_as_nest_or_whole(own);
  if (!verdict.path) return std::nullopt;
  const bool is_nest = verdict.path->outcomes.back().loop->stmt != &loop;
  if (!is_nest) {
    const Term* groups = terms_.minimum(summary.count, slot_count());
    prefers_rounds_ =
        terms_.less(terms_.scale(groups, kIterationsPerRound),
                    most_inner_iterations(terms_, summary.body.footprints, summary.depth));
  }
  slab.append(std::move(*verdict.path));
  rounds.after_test = path.absorb(std::move(slab));
  path.tasks.push_back({std::move(rounds)});
  advance(summary.count, path);
  run_whole(pass_, *make_.discard(site_.stmt.expr), path);
  return path;
}

void OwnSlots::run_in_order(const ir::Stmt& body, Path& path) const {
  pass_.give(path, *slot_, terms_.constant(0));
  make_.here = site_.stmt.location;
  ir::Stmt* loop = resumed(make_, site_.stmt);
  loop->body = make_.block({&body});
  run_whole(pass_, *loop, path);
}

}  // namespace avx2cuda::choose
