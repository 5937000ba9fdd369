// The shares in which the passes of <avx2cuda/carry.h> and <avx2cuda/search.h> keep a plan's cells.
#pragma once

#include "choose/strategies/carry_code.h"
#include "dataflow/slice_writer.h"

namespace avx2cuda::choose {

class CarriedState {
 public:
  // Gives `code` the shares, with what starts and scans them.
  CarriedState(const carry::Plan& carries, ir::Builder& builder, std::int64_t data_bytes,
               LoopCode& code);

  const carry::Plan& plan;
  ir::Builder& make;
  CarryLayout& layout;
  Shares shares;

  // The share of a pointer counts bytes from where the loop finds it, so that no address is kept.
  static bool is_position(const carry::Cell& cell) {
    return cell.start->type->is(ir::TypeKind::Pointer);
  }
  const ir::Type* address_type() { return make.types().integer(8, false); }
  ir::Node address_in(ir::Node pointer) { return make.convert(pointer, address_type()); }
  const ir::Type* plain(const ir::Type& type);
  const ir::Stmt* assign(ir::Node place, ir::Node value);

  // These two need the cell's variable as the loop finds it.
  ir::Node value_in_share(const carry::Cell* cell);
  const ir::Stmt* keep_in_share(const carry::Cell* cell, ir::Node value);
  // It begins with the values in the shares.
  dataflow::SliceWriter writer();

 private:
  ir::Node own(const carry::Cell* cell) { return make.deref(make.load(shares.at(cell).own)); }
  ir::Node moved(ir::Node pointer, ir::Node bytes);
  void choose_leaf();
  CarryCode::Stage stage_code(std::size_t number, const ir::Variable& level);
};

// What hands out an iteration's terms, updates and clipped stores. It describes them in the layout.
ir::Statements record_code(CarriedState& state);

}  // namespace avx2cuda::choose
