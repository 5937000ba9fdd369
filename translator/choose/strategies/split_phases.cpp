#include "choose/strategies/split_phases.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/loops/sampling.h"
#include "choose/inspection.h"
#include "choose/loop_code.h"
#include "choose/strategies/carry_footprints.h"
#include "choose/strategies/mentions.h"
#include "dataflow/object.h"

namespace avx2cuda::choose {
namespace {

constexpr std::array kAllPhases = {kAhead, kChain, kBehind};
// Each call checks them in pairs.
constexpr std::int64_t kMostAccessingItems = 96;

// An address would mean nothing to the checks of the loop that reads it.
bool fits_tape(const Slot& slot) {
  return dataflow::is_single(*slot.type) && !slot.type->is(ir::TypeKind::Pointer) &&
         (!slot.variable->is_const || dataflow::is_single(*slot.variable->type));
}

// The statements of items, with the guards of each.
using Guarded = std::span<const std::pair<const Item*, ir::Statements>>;

ir::Statements under_guards(ir::Builder& make, Guarded parts, std::size_t depth) {
  ir::Statements code;
  while (!parts.empty()) {
    const auto& [item, own] = parts.front();
    if (item->guards.size() == depth) {
      llvm::append_range(code, own);
      parts = parts.subspan(1);
      continue;
    }
    const auto side = [&](Item::Guard guard) {
      const auto end = llvm::find_if(parts, [&](const auto& part) {
        return part.first->guards.size() == depth || part.first->guards[depth] != guard;
      });
      const Guarded inside(parts.begin(), end);
      parts = parts.subspan(inside.size());
      return under_guards(make, inside, depth + 1);
    };
    const ir::Variable* flag = item->guards[depth].flag;
    const ir::Statements then = side({flag, true});
    const ir::Statements otherwise = side({flag, false});
    const auto only_declares = [](const ir::Stmt* stmt) {
      return stmt->kind == ir::StmtKind::Declare && stmt->expr == nullptr;
    };
    if (!llvm::all_of(then, only_declares) || !llvm::all_of(otherwise, only_declares))
      code.push_back(make.branch(make.load(flag), then, otherwise));
  }
  return code;
}

}  // namespace

Phases::Phases(const Site& site, std::vector<Item> items, const LoopSummary& summary,
               TermList crowded)
    : make_(site.pass.scratch),
      terms_(site.pass.terms),
      summary_(summary),
      crowded_(std::move(crowded)),
      items_(std::move(items)),
      places_(items_.size()) {
  if (llvm::count_if(items_, [](const Item& item) { return !item.accesses.empty(); }) >
      kMostAccessingItems)
    throw dataflow::Declined{"it has too many accesses"};
  for (bool is_settled = false; !is_settled;) {
    assign();
    is_settled = true;
    for (std::size_t k = items_.size(); is_settled && k-- > 0;) {
      for (const Phase phase : kAllPhases)
        is_settled = is_settled && (!places_[k].runs_in[phase] || supply(k, phase));
    }
    is_settled = is_settled && keeps_order();
  }
  lay_out_tape();
}

void Phases::assign() {
  for (auto [item, place] : llvm::zip(items_, places_)) {
    const bool follows = llvm::any_of(
        item.uses, [&](const Item::Use& use) { return places_[use.source].phase != kAhead; });
    place = {.phase = item.touches_state || place.is_pinned ? kChain
                      : follows                             ? kBehind
                                                            : kAhead,
             .is_pinned = place.is_pinned};
  }
  for (auto [item, place] : llvm::reverse(llvm::zip(items_, places_))) {
    place.runs_in[place.phase] = !item.is_free || place.is_pinned;
    for (const Item::Use& use : item.uses) {
      Phase& earlier = places_[use.source].phase;
      earlier = std::min(earlier, place.phase);
    }
  }
}

bool Phases::can_run_again(const Item& item) const {
  const analysis::Effects& effects = item.effects;
  const TermList written = written_roots(summary_.body.footprints);
  bool reads_written = false;
  for_each_access(item.accesses,
                  [&](const Footprint& access) { reads_written |= is_through(access, written); });
  return !item.touches_state && !effects.writes_memory && !reads_written &&
         effects.failures.empty() && !effects.workload.has_loop;
}

bool Phases::supply(std::size_t user, Phase phase) {
  for (const auto& [source, slot] : items_[user].uses) {
    const Item& item = items_[source];
    Place& place = places_[source];
    if (place.runs_in[phase]) continue;
    if ((item.is_free && !place.is_pinned) || (!fits_tape(slot) && can_run_again(item))) {
      place.runs_in[phase] = true;
      continue;
    }
    if (!fits_tape(slot) || place.phase > phase) {
      place.is_pinned = places_[user].is_pinned = true;
      return false;
    }
    auto own = llvm::find_if(place.handovers, [&](const Handover& each) {
      return each.slot.variable == slot.variable && each.slot.bytes == slot.bytes;
    });
    if (own == place.handovers.end()) own = place.handovers.insert(own, {slot});
    own->readers[phase] = true;
  }
  return true;
}

Footprints Phases::accesses_of(std::size_t item, bool through_crowded) const {
  const Footprints& all = items_[item].accesses;
  return without_conditions(through_crowded ? only_accesses_through(all, crowded_)
                                            : without_accesses_through(all, crowded_));
}

std::optional<Footprint> Phases::overtaking(std::size_t item, Phase phase) const {
  const Footprints own = accesses_of(item, false);
  if (own.empty() || !places_[item].runs_in[phase]) return std::nullopt;
  const bool writes = !written_roots(own).empty();
  Footprints overtaken;
  for (std::size_t k = 0; k < item; ++k) {
    if ((places_[k].runs_in >> (phase + 1)).none()) continue;
    const Footprints earlier = accesses_of(k, false);
    llvm::append_range(
        overtaken, writes ? earlier : without_conditions(analysis::only_accesses(earlier, true)));
  }
  if (overtaken.empty()) return std::nullopt;
  return kept_apart(terms_, {overtaken, own});
}

bool Phases::keeps_order() {
  for (auto [item, place] : llvm::enumerate(places_)) {
    for (const Phase phase : {kAhead, kChain}) {
      const std::optional<Footprint> check = overtaking(item, phase);
      if (!check || find_dependence(check->count, check->depth, check->children) == nullptr)
        continue;
      if (place.is_pinned || phase == kChain)
        throw dataflow::Declined{"it reads back what it stores", items_[item].stmt->location};
      place.is_pinned = true;
      return false;
    }
  }
  return true;
}

void Phases::lay_out_tape() {
  std::map<const Term*, std::size_t> copies;
  for (auto [item, place] : llvm::zip(items_, places_)) {
    for (Handover& handover : place.handovers) {
      handover.column = columns_.size();
      if (item.copied != nullptr)
        handover.column = copies.try_emplace(item.copied, columns_.size()).first->second;
      handover.is_copy = handover.column != columns_.size();
      const ir::Type& type = *handover.slot.type;
      if (!handover.is_copy) {
        columns_.push_back(
            {type.is(ir::TypeKind::Bool)
                 ? make_.types().boolean()
                 : type_of(make_, analysis::Element::of(type), analysis::size_of(type)),
             handover.slot.variable->source().name, place.phase});
      }
      columns_[handover.column].readers |= handover.readers;
    }
  }
}

analysis::Effects Phases::effects_in(Phase phase) const {
  analysis::Effects effects;
  for (const auto& [item, place] : llvm::zip(items_, places_)) {
    if (place.phase == phase && place.runs_in[phase] && !item.is_free) effects.append(item.effects);
  }
  return effects;
}

ir::Statements Phases::code_of(std::size_t item, Phase phase, const Tape& tape,
                               const VariableSet& mentioned) const {
  const ir::Stmt& stmt = *items_[item].stmt;
  const Place& place = places_[item];
  make_.here = stmt.location;
  const ir::Variable* declared = stmt.kind == ir::StmtKind::Declare ? stmt.variable : nullptr;
  ir::Statements code;
  if (place.runs_in[phase]) {
    code.push_back(&stmt);
    declared = nullptr;
  }
  for (const auto& [slot, column, is_copy, readers] : place.handovers) {
    const ir::Node own = make_.part(make_.local(slot.variable), slot.bytes.offset, slot.type);
    if (phase == place.phase && !is_copy) {
      const ir::Node entry = tape(column);
      code.push_back(make_.store(entry, make_.bit_cast(make_.load(own), entry->type)));
    }
    if (!readers[phase] || place.runs_in[phase]) continue;
    const ir::Node value = make_.bit_cast(make_.load(tape(column)), slot.type);
    const bool is_all = slot.variable == declared && dataflow::is_single(*declared->type);
    code.push_back(is_all ? make_.declare(std::exchange(declared, nullptr), value)
                          : make_.store(own, value));
  }
  if (mentioned.contains(declared)) {
    code.insert(code.begin(),
                make_.declare(declared, declared->is_const ? make_.zero(declared->type) : nullptr));
  }
  return code;
}

ir::Statements Phases::iteration(Phase phase, const Tape& tape) const {
  std::vector<std::pair<const Item*, ir::Statements>> parts(items_.size());
  Mentions later;
  for (std::size_t k = items_.size(); k-- > 0;) {
    VariableSet& mentioned = later.all;
    for (const Handover& handover : places_[k].handovers) {
      if (handover.readers[phase]) mentioned.insert(handover.slot.variable);
    }
    parts[k] = {&items_[k], code_of(k, phase, tape, mentioned)};
    for (const ir::Stmt* stmt : parts[k].second) later.add(*stmt);
  }
  std::erase_if(parts, [](const auto& part) { return part.second.empty(); });
  return under_guards(make_, parts, 0);
}

Footprints Phases::checks() const {
  Footprints spread;
  Footprints state;
  Footprints outside;
  for (const auto [item, place] : llvm::enumerate(places_)) {
    if (place.runs_in.any()) llvm::append_range(spread, accesses_of(item, false));
    llvm::append_range(state, accesses_of(item, true));
    if (place.runs_in[kAhead] || place.runs_in[kBehind])
      llvm::append_range(outside, accesses_of(item, false));
    for (const Phase phase : {kAhead, kChain}) {
      if (const std::optional<Footprint> check = overtaking(item, phase)) spread.push_back(*check);
    }
  }
  Footprints all;
  if (!written_roots(spread).empty()) all.push_back(all_iterations(summary_, spread, true));
  if (!state.empty() && !outside.empty())
    all.push_back(kept_apart(terms_, {{all_iterations(summary_, state, false)},
                                      {all_iterations(summary_, outside, false)}}));
  return all;
}

}  // namespace avx2cuda::choose
