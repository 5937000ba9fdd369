// Code that joins the float extremes of runs of iterations.
#include "analysis/terms/values.h"
#include "choose/strategies/carry_code.h"

namespace avx2cuda::choose {
namespace {

ir::Node own_of(ir::Builder& make, const LoopCode::Share& share) {
  return make.deref(make.load(share.own));
}

}  // namespace

ir::Statements neutral_extreme(ir::Builder& make, const carry::System& system,
                               const Shares& shares) {
  const bool is_maximum = system.extreme.value().is_maximum;
  constexpr double kEndless = std::numeric_limits<double>::infinity();
  ir::Statements code;
  for (const carry::Cell* cell : system.with_gain()) {
    const ir::Node place = own_of(make, shares.at(cell));
    const std::int64_t bits = cell == system.gain ? -1
                                                  : float_bits(is_maximum ? -kEndless : kEndless,
                                                               analysis::Element::of(*place->type));
    code.push_back(make.store(place, make.with_bits(place->type, bits)));
  }
  return code;
}

// By the source's own last operation, which may flush a denormal.
ir::Statements joined_extremes(ir::Builder& make, const carry::System& system,
                               const Shares& shares) {
  const carry::Cell& cell = *system.cells[0];
  const LoopCode::Share& share = shares.at(&cell);
  const ir::Node place = own_of(make, share);
  ir::Nodes operands = {make.bit_cast(make.load(share.later), cell.end->type),
                        make.bit_cast(make.load(place), cell.end->type)};
  if (system.gain != nullptr) std::swap(operands[0], operands[1]);
  const ir::Op beats = system.extreme.value().is_maximum ? ir::Op::Greater : ir::Op::Less;
  const ir::IntrinsicInfo* intrinsic = cell.end->model->intrinsic;
  const ir::Node winner = make.bit_cast(
      intrinsic != nullptr ? make.intrinsic(intrinsic, cell.end->type, operands)
                           : make.conditional(make.binary(beats, operands[0], operands[1]),
                                              operands[0], operands[1]),
      place->type);
  if (system.gain == nullptr) return {make.store(place, winner)};
  const ir::Node remembers = make.load(shares.at(system.gain).later);
  const ir::Node memory = own_of(make, shares.at(system.gain));
  return {make.store(place, make.conditional(make.binary(ir::Op::NotEqual, remembers,
                                                         make.with_bits(remembers->type, 0)),
                                             winner, make.load(share.later))),
          make.store(memory, make.binary(ir::Op::And, make.load(memory), remembers))};
}

}  // namespace avx2cuda::choose
