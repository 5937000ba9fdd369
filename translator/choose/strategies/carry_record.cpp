#include <llvm/ADT/STLExtras.h>

#include "choose/strategies/carry_state.h"

namespace avx2cuda::choose {
namespace {

using analysis::Element;
using dataflow::SliceWriter;

class RecordWriter {
 public:
  explicit RecordWriter(CarriedState& state)
      : state_(state), plan_(state.plan), make_(state.make), layout_(state.layout) {}

  ir::Statements run() {
    SliceWriter slice = state_.writer();
    ir::Statements stores;
    const auto hand_out = [&](const std::string& name, const ir::Type* type, ir::Node value) {
      const ir::Variable* place = reference_to(make_, name, type);
      stores.push_back(state_.assign(make_.deref(make_.load(place)), value));
      return place;
    };
    for (const carry::Sum& sum : plan_.sums) {
      const CarryLayout::Bank wanted = bank_for(sum);
      auto bank = llvm::find_if(layout_.banks, [&](const CarryLayout::Bank& each) {
        return each.element == wanted.element && each.steps == wanted.steps &&
               each.form == wanted.form && each.terms_first == wanted.terms_first;
      });
      if (bank == layout_.banks.end()) bank = layout_.banks.insert(bank, wanted);
      const ir::Type* type = state_.plain(*sum.cell->start->type);
      CarryLayout::Sum& laid = layout_.sums.emplace_back(
          state_.shares.at(sum.cell).own, bank - layout_.banks.begin(), bank->chains);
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
      return CarryLayout::Write{hand_out("is_written", flag, is_made),
                                hand_out("address", state_.address_type(),
                                         state_.address_in(slice.value_of(*store.operands[1]))),
                                hand_out("written", state_.plain(*value->type), value)};
    };
    for (const auto& [number, count] : plan_.store_counts) {
      const carry::Walk& walk = plan_.walks[number];
      const ir::Variable* limit =
          hand_out("limit", state_.address_type(), limit_of(walk, count, slice));
      for (const carry::Node* store : walk.stores)
        layout_.stores.emplace_back(write(*store, slice.value_of(*store->operands[0]))).limit =
            limit;
    }
    for (auto [table, laid] : llvm::zip(plan_.tables, layout_.tables)) {
      stores.push_back(
          state_.assign(make_.deref(make_.load(laid.start)), state_.address_in(table.base->model)));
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

 private:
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

  // Where the iteration leaves the position, unless no later one stores.
  ir::Node limit_of(const carry::Walk& walk, const carry::Cell& count, SliceWriter& slice) {
    ir::Node end = state_.address_in(slice.value_of(*walk.position->end));
    if (walk.base != nullptr) {
      end = make_.binary(
          ir::Op::Add, state_.address_in(slice.value_of(*walk.base)),
          make_.binary(ir::Op::Mul, end, make_.number(state_.address_type(), walk.scale)));
    }
    const ir::Node is_last = make_.binary(ir::Op::Equal, slice.value_of(*count.end),
                                          make_.load(state_.shares.at(&count).later));
    return make_.conditional(is_last, make_.with_bits(state_.address_type(), -1), end);
  }

  CarriedState& state_;
  const carry::Plan& plan_;
  ir::Builder& make_;
  CarryLayout& layout_;
};

}  // namespace

ir::Statements record_code(CarriedState& state) { return RecordWriter(state).run(); }

}  // namespace avx2cuda::choose
