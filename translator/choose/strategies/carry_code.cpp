#include "choose/strategies/carry_code.h"

#include <llvm/ADT/STLExtras.h>

#include "choose/strategies/carry_state.h"

namespace avx2cuda::choose {
namespace {

using dataflow::SliceWriter;

class CarryBuilder {
 public:
  CarryBuilder(const ParallelLoop& loop, Workshop& shop, LoopCode& code)
      : loop_(loop),
        plan_(*loop.carries),
        make_(shop.make),
        state_(plan_, make_, data_bytes_of(shop.terms, loop), code) {}

  void build(LoopCode& code, CarryCode& carry) {
    CarryLayout& layout = carry.layout;
    for (const carry::Table& table : plan_.tables) {
      const ir::Variable* share = code.add_share(make_, "table", state_.address_type()).own;
      layout.tables.push_back(
          {share, table.element_bytes, name_of(table.operation), cached_elements(table)});
      carry.start.push_back(
          state_.assign(make_.deref(make_.load(share)), state_.address_in(table.base->model)));
    }
    layout.hands_out_writes = !plan_.tables.empty() || !plan_.store_counts.empty();
    code.iteration = layout.hands_out_writes ? iteration_with_plain_stores() : source_iteration();
    layout.is_indivisible = !plan_.tables.empty() || !plan_.walks.empty();

    const auto is_private = [&](const LoopCell& cell) {
      return cell.role == LoopCell::Role::Other &&
             llvm::none_of(plan_.cells, [&](const carry::Cell* own) { return own->cell == &cell; });
    };
    layout.has_effects =
        loop_.summary->body.writes_memory || llvm::any_of(loop_.summary->cells, is_private);
    if (layout.hands_out_writes) carry.whole_iteration = source_iteration();
    carry.record = record_code(state_);
  }

 private:
  ir::Statements source_iteration() {
    ir::Statements code;
    ir::Statements leave;
    for (const carry::Cell* cell : plan_.cells) {
      if (cell->cell == nullptr) continue;
      const ir::Node place = place_of(make_, *cell->cell);
      const ir::Variable* value = make_.variable(cell->start->name + "_after", place->type);
      leave.push_back(make_.declare(value, make_.load(place)));
      if (CarriedState::is_position(*cell)) {
        const ir::Variable* first = make_.variable("first_" + cell->start->name, place->type);
        code.push_back(make_.declare(first, make_.load(place)));
        leave.push_back(make_.store(place, make_.load(first)));
      }
      leave.push_back(state_.keep_in_share(cell, make_.load(value)));
      code.push_back(make_.store(place, state_.value_in_share(cell)));
    }
    code.push_back(iteration_of(make_, *loop_.stmt, loop_.summary->cells));
    llvm::append_range(code, leave);
    return code;
  }

  [[nodiscard]] bool is_handed_out(const carry::Node* store) const {
    const auto has_it = [&](const carry::Table& table) {
      return std::ranges::count(table.updates, store, &carry::Table::Update::store) != 0;
    };
    return llvm::any_of(plan_.tables, has_it) ||
           llvm::any_of(plan_.walks, [&](const carry::Walk& walk) {
             return walk.has_excess && llvm::is_contained(walk.stores, store);
           });
  }

  ir::Statements iteration_with_plain_stores() {
    SliceWriter slice = state_.writer();
    ir::Statements stores;
    for (const carry::Node* node : plan_.iteration.flow->body) {
      if (!node->is(carry::Node::Kind::Store) || is_handed_out(node)) continue;
      const ir::Stmt* store = make_.store(make_.deref(slice.value_of(*node->operands[1])),
                                          slice.value_of(*node->operands[0]));
      stores.push_back(node->condition != nullptr
                           ? make_.branch(slice.value_of(*node->condition), {store})
                           : store);
    }
    for (const carry::Cell* cell : plan_.cells)
      stores.push_back(state_.keep_in_share(cell, slice.value_of(*cell->end)));
    for (const carry::Cell& cell : plan_.iteration.cells) {
      if (!state_.shares.contains(&cell))
        stores.push_back(state_.assign(place_of(make_, *cell.cell), slice.value_of(*cell.end)));
    }
    llvm::append_range(slice.code, stores);
    return slice.code;
  }

  // As far as the window that its updates may reach, within its part of a block's memory.
  [[nodiscard]] std::int64_t cached_elements(const carry::Table& table) const {
    constexpr std::int64_t kCacheBytes = 32 * 1024;
    const std::int64_t most =
        kCacheBytes / std::ssize(plan_.tables) / std::max<std::int64_t>(table.element_bytes, 4);
    std::int64_t elements = 0;
    for_each_access(loop_.accesses, [&](const Footprint& access) {
      if (access.base->bases != table.base->term->bases) return;
      const bool is_fixed =
          access.offset != nullptr && access.offset->is_constant() && access.bytes->is_constant();
      elements = std::max(
          elements,
          is_fixed ? (access.offset->value + access.bytes->value) / table.element_bytes : most);
    });
    return std::clamp<std::int64_t>(elements, 1, most);
  }

  const ParallelLoop& loop_;
  const carry::Plan& plan_;
  ir::Builder& make_;
  CarriedState state_;
};

}  // namespace

LoopCode build_carry(const ParallelLoop& loop, Workshop& shop) {
  LoopCode code;
  CarryBuilder builder(loop, shop, code);
  builder.build(code, code.carry.value());
  return code;
}

}  // namespace avx2cuda::choose
