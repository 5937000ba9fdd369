#include "wrap/call.h"

#include <avx2cuda/detail/mxcsr.h>
#include <llvm/ADT/STLExtras.h>

#include "floats/float_use.h"
#include "floats/modes.h"
#include "ir/builtin.h"
#include "ir/jumps.h"
#include "wrap/restructure.h"

namespace avx2cuda::wrap {
namespace {

using ir::Node;
using ir::Op;

class Wrapper {
 public:
  Wrapper(ir::Program& program, const ir::Entry& entry, bool is_batch)
      : make_(program), entry_(entry), function_(*entry.function), call_{&entry, is_batch} {}

  Call wrap() {
    make_.here = function_.location;
    for (const ir::Variable* parameter : function_.parameters)
      call_.parameters.push_back(make_.fresh(*parameter, renaming_));
    for (const ir::Extent& extent : entry_.extents) {
      if (!call_.is_batch || holds_for_each_item(extent))
        call_.extents.push_back(
            {.pointer = own_copy(extent.pointer), .elements = own_copy(extent.elements)});
    }
    const ir::Stmt* start = entry_.with_modes != nullptr ? add_modes() : nullptr;
    call_.statement = call_.is_batch ? batch_loop() : single_call();
    if (start != nullptr) call_.statement = make_.block({start, call_.statement});

    const ir::Stmt* code = call_.statement;
    if (start == nullptr && !call_.is_batch) {
      const auto is_label = [](const ir::Stmt* stmt) { return stmt->kind == ir::StmtKind::Label; };
      call_.stray_jump = find_intruding_goto(*function_.body);
      const auto body = Restructurer(make_).body_of(function_, renaming_, call_.result);
      if (body) code = make_.block(*body);
      if (body && llvm::none_of(*body, is_label)) call_.stray_jump = find_goto_between(*body);
    }
    std::vector<Scratch> scratch;
    const ir::Stmt* sharing = with_arrays_in_scratch(make_, *code, scratch);
    if (!scratch.empty()) {
      Call other = call_;
      other.regions = regions_of(make_, *sharing);
      other.scratch = std::move(scratch);
      call_.with_scratch = std::make_shared<Call>(std::move(other));
    }
    call_.regions = regions_of(make_, *code);
    return std::move(call_);
  }

 private:
  Node own_copy(Node expr) { return make_.fresh(*make_.evaluate(expr), renaming_)->expr; }

  // Not so if it takes a member of what changes from item to item.
  [[nodiscard]] bool holds_for_each_item(const ir::Extent& extent) const {
    const auto is_batched = [&](const ir::Expr& expr) {
      return entry_.batch_strides.contains(expr.variable);
    };
    const bool is_parameter = extent.pointer->kind == ir::ExprKind::Load &&
                              extent.pointer->operands[0]->variable != nullptr;
    return !contains(*extent.elements, is_batched) &&
           (is_parameter || !contains(*extent.pointer, is_batched));
  }

  Node invocation(const ir::Variables& arguments) {
    ir::Nodes values;
    for (const ir::Variable* argument : arguments) values.push_back(make_.load(argument));
    if (call_.modes == nullptr) return make_.call(function_, values);
    values.push_back(make_.address_of(make_.local(call_.modes)));
    return make_.call(*entry_.with_modes, values);
  }

  // Gives the statement that sets them to the caller's.
  const ir::Stmt* add_modes() {
    const floats::Reach reach = floats::Reaches().of(*entry_.with_modes);
    call_.modes = make_.variable("modes", entry_.with_modes->parameters.back()->type->element);
    call_.sets_modes = reach.sets_modes;
    ir::Nodes parts;
    for (const ir::Field& field : call_.modes->type->record->fields) {
      call_.callers_modes.push_back(make_.variable("callers_" + field.name, field.type));
      parts.push_back(make_.load(call_.callers_modes.back()));
    }
    if (reach.sets_modes) parts[0] = floats::use_mxcsr(make_, parts[0]);
    if (reach.sets_modes_again) call_.mode_check = mode_check();
    return make_.store(make_.local(call_.modes), make_.aggregate(call_.modes->type, parts));
  }

  const ir::Stmt* mode_check() {
    const auto difference = [&](std::size_t k) {
      const Node part =
          make_.member(make_.local(call_.modes), &call_.modes->type->record->fields[k]);
      return make_.binary(Op::Xor, make_.load(part), make_.load(call_.callers_modes[k]));
    };
    const Node all = make_.binary(Op::Or, difference(0), difference(1));
    const Node changed =
        make_.binary(Op::And, all, make_.integer(all->type, 0xffff & ~detail::mxcsr::kFlags));
    const Node failure =
        make_.named(make_.builtin(ir::builtin::kFail, make_.types().void_type(), {}),
                    "the function did not restore the floating-point modes");
    return make_.branch(make_.binary(Op::NotEqual, changed, make_.zero(all->type)),
                        {make_.evaluate(failure)});
  }

  const ir::Stmt* single_call() {
    const Node value = invocation(call_.parameters);
    if (value->type->is(ir::TypeKind::Void)) return make_.evaluate(value);
    call_.result = make_.variable("returned", value->type);
    return make_.store(make_.local(call_.result), value);
  }

  // for (item = 0; item < count; ++item) results[item] = function(pointer + item * stride, ...);
  const ir::Stmt* batch_loop() {
    const ir::Variable* item = make_.variable("item", make_.types().integer(8, true));
    ir::Variables arguments = call_.parameters;
    ir::Statements body;
    for (auto [original, argument] : llvm::zip(function_.parameters, arguments)) {
      if (!entry_.batch_strides.contains(original)) continue;
      const Node offset =
          make_.binary(Op::Mul, make_.load(item), own_copy(entry_.batch_strides.at(original)));
      const ir::Variable* start = make_.variable(argument->name + "_item", argument->type);
      body.push_back(make_.declare(start, make_.pointer_add(make_.load(argument), offset)));
      for (Extent& extent : call_.extents) {
        if (extent.pointer->operands[0]->variable == argument) extent.start = start;
      }
      argument = start;
    }

    Node value = invocation(arguments);
    if (!value->type->is(ir::TypeKind::Void)) {
      call_.parameters.push_back(
          make_.variable("results", make_.types().pointer_to(value->type, false)));
      value =
          make_.assign(make_.index(make_.load(call_.parameters.back()), make_.load(item)), value);
    }
    body.push_back(make_.evaluate(value));
    call_.parameters.push_back(make_.variable("count", make_.types().size_type()));
    return make_.counting_loop(item, make_.load(call_.parameters.back()), body);
  }

  ir::Builder make_;
  const ir::Entry& entry_;
  const ir::Function& function_;
  Call call_;
  ir::Renaming renaming_;
};

}  // namespace

std::vector<Call> wrap_entries(ir::Program& program) {
  std::vector<Call> calls;
  for (const ir::Entry& entry : program.entries) {
    if (entry.function == nullptr || entry.signature.passes_vectors()) continue;
    calls.push_back(Wrapper(program, entry, false).wrap());
    if (entry.is_batched) calls.push_back(Wrapper(program, entry, true).wrap());
  }
  return calls;
}

}  // namespace avx2cuda::wrap
