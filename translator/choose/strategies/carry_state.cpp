#include "choose/strategies/carry_state.h"

#include <llvm/ADT/STLExtras.h>

#include <bit>

namespace avx2cuda::choose {

using analysis::Element;
using dataflow::SliceWriter;

CarriedState::CarriedState(const carry::Plan& carries, ir::Builder& builder,
                           std::int64_t data_bytes, LoopCode& code)
    : plan(carries), make(builder), layout(code.carry.emplace().layout) {
  CarryCode& carry = *code.carry;
  for (const carry::Cell* cell : plan.cells) {
    const LoopCode::Share& share = shares[cell] = code.add_share(
        make, cell->start->name, is_position(*cell) ? address_type() : plain(*cell->start->type));
    if (cell->cell == nullptr) continue;
    const ir::Node place = place_of(make, *cell->cell);
    if (is_position(*cell)) {
      code.totals.push_back(make.store(place, moved(make.load(place), make.load(share.later))));
    } else {
      carry.start.push_back(assign(own(cell), make.load(place)));
      code.totals.push_back(assign(place, make.load(share.later)));
    }
  }
  layout.data_bytes = data_bytes;
  choose_leaf();
  carry.level = make.variable("level", make.types().integer(4, true));
  for (std::size_t stage = 0; stage < plan.stages.size(); ++stage)
    carry.stages.push_back(stage_code(stage, *carry.level));
}

const ir::Type* CarriedState::plain(const ir::Type& type) {
  return type.is(ir::TypeKind::Vector) ? type_of(make, Element::of(type), analysis::size_of(type))
                                       : &type;
}

const ir::Stmt* CarriedState::assign(ir::Node place, ir::Node value) {
  return make.store(place, make.bit_cast(value, place->type));
}

ir::Node CarriedState::moved(ir::Node pointer, ir::Node bytes) {
  const ir::Type* byte = make.types().pointer_to(make.types().integer(1, false), false);
  return make.convert(make.pointer_add(make.convert(pointer, byte), bytes), pointer->type);
}

ir::Node CarriedState::value_in_share(const carry::Cell* cell) {
  const ir::Node held = make.load(own(cell));
  return is_position(*cell) ? moved(make.load(place_of(make, *cell->cell)), held)
                            : make.bit_cast(held, cell->start->type);
}

const ir::Stmt* CarriedState::keep_in_share(const carry::Cell* cell, ir::Node value) {
  if (!is_position(*cell)) return assign(own(cell), value);
  return assign(own(cell), make.binary(ir::Op::Sub, address_in(value),
                                       address_in(make.load(place_of(make, *cell->cell)))));
}

SliceWriter CarriedState::writer() {
  SliceWriter slice(make);
  for (const carry::Cell& cell : plan.iteration.cells)
    slice.give(*cell.start, make.load(place_of(make, *cell.cell)));
  for (const carry::Cell* cell : plan.cells) slice.give(*cell->start, value_in_share(cell));
  return slice;
}

// Longer leaves need fewer joins, and shorter ones keep a warp's accesses closer together.
void CarriedState::choose_leaf() {
  constexpr std::uint64_t kLeafBytes = 128;
  if (plan.stages.empty()) return;
  for (const carry::Stage& stage : plan.stages) {
    for (const carry::System& system : stage) layout.joins_slowly |= system.algebra.width == 1;
  }
  const std::uint64_t iterations =
      std::bit_floor(kLeafBytes / std::max<std::uint64_t>(layout.data_bytes, 1));
  layout.leaf = std::clamp<std::int64_t>(static_cast<std::int64_t>(iterations), 1,
                                         layout.data_bytes == 0 ? 32 : 8);
  if (layout.joins_slowly) layout.leaf *= 4;
}

CarryCode::Stage CarriedState::stage_code(std::size_t number, const ir::Variable& level) {
  CarryCode::Stage code;
  ir::Variables& own_shares = layout.stages.emplace_back();
  for (const carry::System& system : plan.stages[number]) {
    for (const carry::Cell* cell : system.with_gain()) own_shares.push_back(shares.at(cell).own);
    llvm::append_range(code.reset, neutral_state(make, system, shares));
    llvm::append_range(code.join, joined_states(make, system, shares, layout.leaf, level));
  }
  SliceWriter slice = writer();
  ir::Statements stores;
  for (const carry::Stage& stage : std::span(plan.stages).first(number + 1)) {
    for (const carry::System& system : stage) {
      for (const carry::Cell* cell : system.with_gain())
        stores.push_back(keep_in_share(cell, slice.value_of(*cell->end)));
    }
  }
  code.advance = slice.code;
  llvm::append_range(code.advance, stores);
  return code;
}

}  // namespace avx2cuda::choose
