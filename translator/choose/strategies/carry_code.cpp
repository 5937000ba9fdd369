#include "choose/strategies/carry_code.h"

#include <llvm/ADT/STLExtras.h>

#include <bit>

#include "dataflow/slice_writer.h"

namespace avx2cuda::choose {
namespace {

using analysis::Element;
using dataflow::SliceWriter;

// By how much an iteration moves on in the caller's memory.
std::int64_t data_bytes_of(Terms& terms, const ParallelLoop& loop) {
  const unsigned depth = loop.summary->depth;
  std::map<const Term*, std::int64_t> by_base;
  for_each_access(loop.accesses, [&](const Footprint& access) {
    if (access.offset == nullptr || !access.offset->counts_at(depth)) return;
    const Term* offset = terms.unwrap(access.offset, 4);
    const Term* stride = terms.subtract(terms.at_iteration(offset, depth, terms.constant(1)),
                                        terms.at_iteration(offset, depth, terms.constant(0)));
    const Term* size = stride->is_constant() ? stride : access.bytes;
    if (size->is_constant() && size->range.within({-(1 << 20), 1 << 20}))
      by_base[access.base] = std::max(by_base[access.base], std::abs(size->value));
  });
  std::int64_t bytes = 0;
  for (const auto& [base, size] : by_base) bytes += size;
  return bytes;
}

class CarryBuilder {
 public:
  CarryBuilder(const ParallelLoop& loop, Workshop& shop)
      : loop_(loop), plan_(*loop.carries), make_(shop.make) {
    layout_.data_bytes = data_bytes_of(shop.terms, loop);
  }

  LoopCode build() {
    LoopCode code;
    ir::Statements start;
    for (const carry::Cell* cell : plan_.cells) {
      const LoopCode::Share& share = shares_[cell] =
          add_share(cell->start->name, held_type(*cell), code);
      if (cell->cell == nullptr) continue;
      const ir::Node place = place_of(make_, *cell->cell);
      if (is_position(*cell)) {
        code.totals.push_back(
            make_.store(place, moved(make_.load(place), make_.load(share.later))));
      } else {
        start.push_back(assign(own(cell), make_.load(place)));
        code.totals.push_back(assign(place, make_.load(share.later)));
      }
    }
    for (const carry::Table& table : plan_.tables) {
      const ir::Variable* share = add_share("table", address_type(), code).own;
      layout_.tables.push_back(
          {share, table.element_bytes, name_of(table.operation), cached_elements(table)});
      start.push_back(assign(make_.deref(make_.load(share)), address_in(table.base->model)));
    }
    layout_.hands_out_writes = !plan_.tables.empty() || !plan_.store_counts.empty();
    code.iteration = layout_.hands_out_writes ? iteration_with_plain_stores() : source_iteration();
    layout_.is_indivisible = !plan_.tables.empty() || !plan_.walks.empty();

    const auto is_private = [&](const LoopCell& cell) {
      return cell.role == LoopCell::Role::Other &&
             llvm::none_of(plan_.cells, [&](const carry::Cell* own) { return own->cell == &cell; });
    };
    layout_.has_effects =
        loop_.summary->body.writes_memory || llvm::any_of(loop_.summary->cells, is_private);
    CarryCode& carry = code.carry.emplace();
    carry.start = start;
    if (layout_.hands_out_writes) carry.whole_iteration = source_iteration();
    carry.level = make_.variable("level", make_.types().integer(4, true));
    choose_leaf();
    for (std::size_t stage = 0; stage < plan_.stages.size(); ++stage)
      carry.stages.push_back(stage_code(stage, *carry.level));
    carry.record = record_code();
    carry.layout = layout_;
    return code;
  }

 private:
  const ir::Type* plain(const ir::Type& type) {
    return type.is(ir::TypeKind::Vector)
               ? type_of(make_, Element::of(type), analysis::size_of(type))
               : &type;
  }

  const ir::Variable* reference(const std::string& name, const ir::Type* type) {
    ir::Variable* variable = make_.variable(name, make_.types().pointer_to(type, false));
    variable->is_reference = true;
    return variable;
  }

  ir::Node own(const carry::Cell* cell) { return make_.deref(make_.load(shares_.at(cell).own)); }

  const ir::Stmt* assign(ir::Node place, ir::Node value) {
    return make_.store(place, make_.bit_cast(value, place->type));
  }

  // The share of a pointer counts bytes from where the loop finds it, so that no address is kept.
  static bool is_position(const carry::Cell& cell) {
    return cell.start->type->is(ir::TypeKind::Pointer);
  }
  const ir::Type* address_type() { return make_.types().integer(8, false); }
  const ir::Type* held_type(const carry::Cell& cell) {
    return is_position(cell) ? address_type() : plain(*cell.start->type);
  }
  ir::Node address_in(ir::Node pointer) { return make_.convert(pointer, address_type()); }

  ir::Node moved(ir::Node pointer, ir::Node bytes) {
    const ir::Type* byte = make_.types().pointer_to(make_.types().integer(1, false), false);
    return make_.convert(make_.pointer_add(make_.convert(pointer, byte), bytes), pointer->type);
  }

  LoopCode::Share add_share(const std::string& name, const ir::Type* type, LoopCode& code) {
    return code.shares.emplace_back(reference(name + "_share", type),
                                    make_.variable(name + "_rest", type));
  }

  // These two need the cell's variable as the loop finds it.
  ir::Node value_in_share(const carry::Cell* cell) {
    const ir::Node held = make_.load(own(cell));
    return is_position(*cell) ? moved(make_.load(place_of(make_, *cell->cell)), held)
                              : make_.bit_cast(held, cell->start->type);
  }
  const ir::Stmt* keep_in_share(const carry::Cell* cell, ir::Node value) {
    if (!is_position(*cell)) return assign(own(cell), value);
    return assign(own(cell), make_.binary(ir::Op::Sub, address_in(value),
                                          address_in(make_.load(place_of(make_, *cell->cell)))));
  }

  SliceWriter writer() {
    SliceWriter slice(make_);
    for (const carry::Cell& cell : plan_.iteration.cells)
      slice.give(*cell.start, make_.load(place_of(make_, *cell.cell)));
    for (const carry::Cell* cell : plan_.cells) slice.give(*cell->start, value_in_share(cell));
    return slice;
  }

  ir::Statements source_iteration() {
    ir::Statements code;
    ir::Statements leave;
    for (const carry::Cell* cell : plan_.cells) {
      if (cell->cell == nullptr) continue;
      const ir::Node place = place_of(make_, *cell->cell);
      const ir::Variable* value = make_.variable(cell->start->name + "_after", place->type);
      leave.push_back(make_.declare(value, make_.load(place)));
      if (is_position(*cell)) {
        const ir::Variable* first = make_.variable("first_" + cell->start->name, place->type);
        code.push_back(make_.declare(first, make_.load(place)));
        leave.push_back(make_.store(place, make_.load(first)));
      }
      leave.push_back(keep_in_share(cell, make_.load(value)));
      code.push_back(make_.store(place, value_in_share(cell)));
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
    SliceWriter slice = writer();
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
      stores.push_back(keep_in_share(cell, slice.value_of(*cell->end)));
    for (const carry::Cell& cell : plan_.iteration.cells) {
      if (!shares_.contains(&cell))
        stores.push_back(assign(place_of(make_, *cell.cell), slice.value_of(*cell.end)));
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

  // Longer leaves need fewer joins, and shorter ones keep a warp's accesses closer together.
  void choose_leaf() {
    constexpr std::uint64_t kLeafBytes = 128;
    if (plan_.stages.empty()) return;
    for (const carry::Stage& stage : plan_.stages) {
      for (const carry::System& system : stage) layout_.joins_slowly |= system.algebra.width == 1;
    }
    const std::uint64_t iterations =
        std::bit_floor(kLeafBytes / std::max<std::uint64_t>(layout_.data_bytes, 1));
    layout_.leaf = std::clamp<std::int64_t>(static_cast<std::int64_t>(iterations), 1,
                                            layout_.data_bytes == 0 ? 32 : 8);
    if (layout_.joins_slowly) layout_.leaf *= 4;
  }

  CarryCode::Stage stage_code(std::size_t number, const ir::Variable& level) {
    CarryCode::Stage code;
    ir::Variables& shares = layout_.stages.emplace_back();
    for (const carry::System& system : plan_.stages[number]) {
      for (const carry::Cell* cell : system.with_gain()) shares.push_back(shares_.at(cell).own);
      llvm::append_range(code.reset, neutral_state(make_, system, shares_));
      llvm::append_range(code.join, joined_states(make_, system, shares_, layout_.leaf, level));
    }
    SliceWriter slice = writer();
    ir::Statements stores;
    for (const carry::Stage& stage : std::span(plan_.stages).first(number + 1)) {
      for (const carry::System& system : stage) {
        for (const carry::Cell* cell : system.with_gain())
          stores.push_back(keep_in_share(cell, slice.value_of(*cell->end)));
      }
    }
    code.advance = slice.code;
    llvm::append_range(code.advance, stores);
    return code;
  }

  // Each element has its sign bit set where the step is taken.
  ir::Node mask_of(const carry::SumStep& step, const ir::Type& sum, SliceWriter& slice) {
    const ir::Type* type = type_of(make_, {.bytes = Element::of(sum).bytes, .is_signed = true},
                                   analysis::size_of(sum));
    ir::Node all = nullptr;
    if (step.left_out != 0) {
      ir::Nodes elements;
      for (std::uint64_t k = 0; k < type->count; ++k)
        elements.push_back(make_.number(type->element, (step.left_out >> k & 1) - 1));
      all = make_.aggregate(type, elements);
    }
    for (const auto& [node, holds] : step.conditions) {
      const ir::Node value = slice.value_of(*node);
      ir::Node mask =
          node->type->is(ir::TypeKind::Vector)
              ? make_.bit_cast(value, type)
              : make_.conditional(value, make_.with_bits(type, -1), make_.with_bits(type, 0));
      if (!holds) mask = make_.unary(ir::Op::Complement, mask);
      all = all != nullptr ? make_.binary(ir::Op::And, all, mask) : mask;
    }
    return all;
  }

  CarryLayout::Bank bank_for(const carry::Sum& sum) {
    const auto& steps = sum.steps;
    CarryLayout::Bank bank{.element = type_of(make_, Element::of(*sum.cell->start->type)),
                           .steps = steps.size()};
    const auto note = [&](const char* flag, bool holds) {
      if (holds) bank.form.emplace_back(flag);
    };
    note("kFused", llvm::any_of(steps, [](const auto& step) { return step.factor != nullptr; }));
    note("kSquares", llvm::all_of(steps, [](const auto& step) {
           return step.factor == step.term && !step.subtracts;
         }));
    note("kSkips", llvm::any_of(steps, std::mem_fn(&carry::SumStep::may_be_skipped)));
    for (const auto& [k, step] : llvm::enumerate(steps))
      bank.terms_first |= std::uint64_t{step.is_term_first} << k;
    return bank;
  }

  ir::Statements record_code() {
    SliceWriter slice = writer();
    ir::Statements stores;
    const auto hand_out = [&](const std::string& name, const ir::Type* type, ir::Node value) {
      const ir::Variable* place = reference(name, type);
      stores.push_back(assign(make_.deref(make_.load(place)), value));
      return place;
    };
    for (const carry::Sum& sum : plan_.sums) {
      const CarryLayout::Bank wanted = bank_for(sum);
      auto bank = llvm::find_if(layout_.banks, [&](const CarryLayout::Bank& each) {
        return each.element == wanted.element && each.steps == wanted.steps &&
               each.form == wanted.form && each.terms_first == wanted.terms_first;
      });
      if (bank == layout_.banks.end()) bank = layout_.banks.insert(bank, wanted);
      const ir::Type* type = plain(*sum.cell->start->type);
      CarryLayout::Sum& laid = layout_.sums.emplace_back(
          shares_.at(sum.cell).own, bank - layout_.banks.begin(), bank->chains);
      bank->chains += type->size / wanted.element->size;
      const bool has_factors =
          llvm::is_contained(wanted.form, "kFused") && !llvm::is_contained(wanted.form, "kSquares");
      const std::string& name = sum.cell->start->name;
      for (const carry::SumStep& step : sum.steps) {
        CarryLayout::SumTerm& term = laid.terms.emplace_back();
        term.subtracts = step.subtracts;
        term.value = hand_out(name + "_term", type, slice.value_of(*step.term));
        if (has_factors) {
          term.factor = hand_out(
              name + "_factor", type,
              step.factor != nullptr ? slice.value_of(*step.factor) : make_.number(type, 1));
        }
        if (const ir::Node mask = mask_of(step, *type, slice))
          term.mask = hand_out(name + "_mask", mask->type, mask);
      }
    }
    const auto write = [&](const carry::Node& store, ir::Node value) {
      const ir::Type* flag = make_.types().boolean();
      const ir::Node is_made =
          store.condition != nullptr ? slice.value_of(*store.condition) : make_.integer(flag, 1);
      return CarryLayout::Write{
          hand_out("is_written", flag, is_made),
          hand_out("address", address_type(), address_in(slice.value_of(*store.operands[1]))),
          hand_out("written", plain(*value->type), value)};
    };
    for (const auto& [number, count] : plan_.store_counts) {
      const carry::Walk& walk = plan_.walks[number];
      const ir::Variable* limit = hand_out("limit", address_type(), limit_of(walk, count, slice));
      for (const carry::Node* store : walk.stores)
        layout_.stores.emplace_back(write(*store, slice.value_of(*store->operands[0]))).limit =
            limit;
    }
    for (auto [table, laid] : llvm::zip(plan_.tables, layout_.tables)) {
      stores.push_back(assign(make_.deref(make_.load(laid.start)), address_in(table.base->model)));
      for (const auto& [store, term, subtracts] : table.updates) {
        const ir::Type* type = make_.types().filled_with(
            make_.types().integer(table.element_bytes, false), store->bytes());
        ir::Node value = type->is(ir::TypeKind::Vector)
                             ? make_.bit_cast(slice.value_of(*term), type)
                             : make_.convert(slice.value_of(*term), type);
        if (subtracts) value = make_.promoted(ir::Op::Sub, make_.with_bits(type, 0), value);
        laid.updates.push_back(write(*store, value));
      }
    }
    llvm::append_range(slice.code, stores);
    return slice.code;
  }

  // Where the iteration leaves the position, unless no later one stores.
  ir::Node limit_of(const carry::Walk& walk, const carry::Cell& count, SliceWriter& slice) {
    ir::Node end = address_in(slice.value_of(*walk.position->end));
    if (walk.base != nullptr) {
      end = make_.binary(ir::Op::Add, address_in(slice.value_of(*walk.base)),
                         make_.binary(ir::Op::Mul, end, make_.number(address_type(), walk.scale)));
    }
    const ir::Node is_last = make_.binary(ir::Op::Equal, slice.value_of(*count.end),
                                          make_.load(shares_.at(&count).later));
    return make_.conditional(is_last, make_.with_bits(address_type(), -1), end);
  }

  const ParallelLoop& loop_;
  const carry::Plan& plan_;
  ir::Builder& make_;
  Shares shares_;
  CarryLayout layout_;
};

}  // namespace

LoopCode build_carry(const ParallelLoop& loop, Workshop& shop) {
  return CarryBuilder(loop, shop).build();
}

}  // namespace avx2cuda::choose
