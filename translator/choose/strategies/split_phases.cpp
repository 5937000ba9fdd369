#include "choose/strategies/split_phases.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

#include "analysis/loops/sampling.h"
#include "choose/inspection.h"
#include "choose/loop_code.h"
#include "choose/strategies/carry_footprints.h"
#include "choose/strategies/mentions.h"
#include "dataflow/object.h"

namespace avx2cuda::choose {
namespace {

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
               TermList crowded, bool parts_chains)
    : make_(site.pass.scratch),
      terms_(site.pass.terms),
      summary_(summary),
      crowded_(std::move(crowded)),
      items_(std::move(items)),
      parts_chains_(parts_chains),
      places_(items_.size()) {
  if (llvm::count_if(items_, [](const Item& item) { return !item.accesses.empty(); }) >
      kMostAccessingItems)
    throw dataflow::Declined{"it has too many accesses"};
  for (bool is_settled = false; !is_settled;) {
    assign();
    is_settled = true;
    for (std::size_t k = items_.size(); is_settled && k-- > 0;) {
      for (Phase phase = 0; phase < count_; ++phase)
        is_settled = is_settled && (!places_[k].runs_in[phase] || supply(k, phase));
    }
    is_settled = is_settled && keeps_order();
  }
  lay_out_tape();
}

// A chain has all items that both follow from its state and lead to it. Other items come as early
// as they can.
void Phases::assign() {
  std::vector<std::uint64_t> before(items_.size());
  std::vector<std::uint64_t> after(items_.size());
  // For each part of the state: all those that the next one rests on, or is touched with.
  std::array<std::uint64_t, 64> sources{};
  const auto with_sources = [&](std::uint64_t bits) {
    for (const auto [k, more] : llvm::enumerate(sources)) bits |= (bits >> k & 1) != 0 ? more : 0;
    return bits;
  };
  const auto own = [&](const Item& item) {
    return parts_chains_ || item.state == 0 ? item.state : 1;
  };
  for (std::array<std::uint64_t, 64> known{1}; known != sources;) {
    known = sources;
    for (const auto [number, item] : llvm::enumerate(items_)) {
      std::uint64_t bits = own(item);
      for (const Item::Use& use : item.uses) bits |= before[use.source];
      before[number] = with_sources(bits);
      for (auto [k, more] : llvm::enumerate(sources))
        more |= (own(item) >> k & 1) != 0 ? before[number] : 0;
    }
  }
  // The parts of one chain have the same sources, which are more than those of a chain before it.
  std::set<std::uint64_t> chains(sources.begin(), sources.end());
  chains.erase(0);
  count_ = (2 * chains.size()) + 1;
  if (count_ > kMostPhases) throw dataflow::Declined{"it has too many chains"};
  for (std::size_t k = items_.size(); k-- > 0;) {
    after[k] |= own(items_[k]);
    for (const Item::Use& use : items_[k].uses) after[use.source] |= after[k];
    Place& place = places_[k] = {};
    for (const auto [number, chain] : llvm::enumerate(chains)) {
      if ((before[k] & chain) != chain) continue;
      const auto is_its_part = [&](const auto& each) {
        return (after[k] >> each.index() & 1) != 0 && each.value() == chain;
      };
      place.phase = (2 * number) + (llvm::any_of(llvm::enumerate(sources), is_its_part) ? 1 : 2);
    }
    place.runs_in[place.phase] = !items_[k].is_free;
  }
}

void Phases::pin(std::size_t a, std::size_t b) {
  std::uint64_t bits = 0;
  for (const Item& item : items_) bits |= item.state;
  if (items_[a].state == bits && items_[b].state == bits)
    throw dataflow::Declined{"its statements cannot be put in order", items_[b].stmt->location};
  for (const std::size_t each : {a, b}) {
    items_[each].state = bits;
    items_[each].is_free = false;
  }
}

bool Phases::can_run_again(const Item& item) const {
  const analysis::Effects& effects = item.effects;
  const TermList written = written_roots(summary_.body.footprints);
  bool reads_written = false;
  for_each_access(item.accesses,
                  [&](const Footprint& access) { reads_written |= is_through(access, written); });
  return item.state == 0 && !effects.writes_memory && !reads_written && effects.failures.empty() &&
         !effects.workload.has_loop;
}

bool Phases::supply(std::size_t user, Phase phase) {
  for (const auto& [source, slot] : items_[user].uses) {
    const Item& item = items_[source];
    Place& place = places_[source];
    if (place.runs_in[phase]) continue;
    if (item.is_free || (!fits_tape(slot) && can_run_again(item))) {
      place.runs_in[phase] = true;
      continue;
    }
    if (!fits_tape(slot) || place.phase > phase) {
      pin(source, user);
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
  for (std::size_t item = 0; item < items_.size(); ++item) {
    for (Phase phase = 0; phase < count_; ++phase) {
      const std::optional<Footprint> check = overtaking(item, phase);
      if (!check || find_dependence(check->count, check->depth, check->children) == nullptr)
        continue;
      const auto overtaken = llvm::find_if(llvm::reverse(llvm::seq(item)), [&](std::size_t k) {
        return (places_[k].runs_in >> (phase + 1)).any() && !items_[k].accesses.empty();
      });
      pin(*overtaken, item);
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
    ir::Node value = make_.bit_cast(make_.load(tape(column)), slot.type);
    // This changes nothing, but shows the window that an index reaches.
    if (const auto range = items_[item].indices.find(slot); range != items_[item].indices.end()) {
      const std::uint64_t mask = std::bit_ceil<std::uint64_t>(range->second.high + 1) - 1;
      value = make_.binary(ir::Op::And, value, make_.integer(slot.type, mask));
    }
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
  std::bitset<kMostPhases> others;
  others.flip();
  for (const auto [item, place] : llvm::enumerate(places_)) {
    if (!accesses_of(item, true).empty()) others[place.phase] = false;
  }
  for (const auto [item, place] : llvm::enumerate(places_)) {
    if (place.runs_in.any()) llvm::append_range(spread, accesses_of(item, false));
    llvm::append_range(state, accesses_of(item, true));
    if ((place.runs_in & others).any()) llvm::append_range(outside, accesses_of(item, false));
    for (Phase phase = 0; phase < count_; ++phase) {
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
