#include "carry/made_up_cells.h"

namespace avx2cuda::carry {

// What an iteration makes of a value, less what it makes of zero.
Cell gain_of(dataflow::Maker& maker, const System& system) {
  const Cell& cell = *system.cells[0];
  ir::Types& types = maker.make.types();
  const ir::Type* type =
      types.filled_with(types.integer(system.algebra.width / 8, false), cell.start->bytes());
  Reach reach(system.cells);
  const auto end_from = [&](Node* start) {
    std::map<const Node*, Node*> copies = {{cell.start, maker.bit_cast(start, cell.start->type)}};
    const std::function<Node*(Node*)> copy = [&](Node* node) {
      if (!reach.includes(*node)) return node;
      if (!copies.contains(node)) {
        dataflow::Nodes operands;
        for (Node* operand : node->operands) operands.push_back(copy(operand));
        copies[node] = maker.compute(node->model, operands);
      }
      return copies[node];
    };
    const ir::Type* wide = type->size < 4 ? types.integer(4, false) : type;
    return maker.convert(maker.bit_cast(copy(cell.end), type), wide);
  };
  Node* gain =
      maker.add({.kind = Node::Kind::Carried, .type = type, .name = cell.start->name + "_gain"});
  Node* scaled = end_from(gain);
  Node* difference = maker.compute(ir::ExprKind::Binary, scaled->type,
                                   {scaled, end_from(maker.zero(type))}, ir::Op::Sub);
  return {.start = gain, .end = maker.convert(difference, type)};
}

Cell store_count(dataflow::Maker& maker, const Walk& walk) {
  const ir::Type* type = maker.make.types().integer(8, false);
  Cell cell{.start = maker.add({.kind = Node::Kind::Carried, .type = type, .name = "stores"})};
  cell.end = cell.start;
  for (const Node* store : walk.stores) {
    Node* made =
        store->condition != nullptr ? maker.convert(store->condition, type) : maker.number(type, 1);
    cell.end = maker.compute(ir::ExprKind::Binary, type, {cell.end, made}, ir::Op::Add);
  }
  return cell;
}

Cell memory_of(dataflow::Maker& maker, const Extreme& extreme) {
  ir::Types& types = maker.make.types();
  const ir::Type& value = *extreme.rivals[0]->type;
  const ir::Type* type =
      types.filled_with(types.integer(analysis::Element::of(value).bytes, true), value.size);
  Cell cell{.start = maker.add({.kind = Node::Kind::Carried, .type = type, .name = "remembers"})};
  cell.end = cell.start;
  for (Node* rival : extreme.rivals) {
    const ir::Node zero = maker.make.zero(rival->type);
    const ir::Type* outcome = value.is(ir::TypeKind::Vector)
                                  ? maker.make.binary(ir::Op::Equal, zero, zero)->type
                                  : types.boolean();
    Node* is_number = maker.compute(ir::ExprKind::Binary, outcome, {rival, rival}, ir::Op::Equal);
    cell.end = value.is(ir::TypeKind::Vector)
                   ? maker.compute(ir::ExprKind::Binary, type,
                                   {cell.end, maker.bit_cast(is_number, type)}, ir::Op::And)
                   : maker.select(is_number, cell.end, maker.zero(type));
  }
  return cell;
}

}  // namespace avx2cuda::carry
