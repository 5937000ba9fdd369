#include "outline/port.h"

#include <llvm/ADT/StringExtras.h>

#include "choose/loop_code.h"
#include "floats/modes.h"
#include "ir/large_variables.h"
#include "outline/function_writer.h"

namespace avx2cuda::outline {
namespace {

using choose::Action;
using choose::LoopCode;
using ir::Node;
using Kind = Binding::Kind;

class Outliner {
 public:
  Outliner(ir::Program& program, const choose::Plan& plan)
      : plan_(plan), call_(*plan.call), make_(program), shop_(make_, *plan.schedule.terms) {}

  Port run() {
    port_ = {.entry = call_.entry,
             .is_batch = call_.is_batch,
             .parameters = call_.parameters,
             .result = call_.result != nullptr ? call_.result->type : nullptr,
             .schedule = plan_.schedule,
             .outcomes = plan_.outcomes,
             .setback = plan_.setback};
    for (const choose::KernelPlan& kernel : plan_.kernels) port_.kernels.push_back(build(kernel));
    return std::move(port_);
  }

 private:
  Kernel build(const choose::KernelPlan& planned) {
    const std::string line = std::to_string(planned.location.line);
    const bool is_whole = &planned == &plan_.kernels.back();
    const std::string name = is_whole                  ? "in_order"
                             : planned.loop != nullptr ? "loop_at_line_" + line
                                                       : "from_line_" + line;
    std::string title = llvm::convertToCamelFromSnakeCase(name, true);
    std::erase(title, '_');
    Kernel kernel{.name = kernel_names_.take(title),
                  .location = planned.location,
                  .rank = planned.rank,
                  .chain_bits = planned.chain_bits,
                  .loop = planned.loop};
    const auto add_function = [&](const std::string& ending, const auto& write) {
      make_.here = planned.location;
      FunctionWriter writer(make_.program(), bound_, planned.location);
      write(writer);
      const llvm::StringRef owner = llvm::StringRef(call_.entry->function->name).rtrim('_');
      kernel.functions.push_back(
          writer.finish(owner.str() + (call_.is_batch ? "_batch_" : "_") + name + ending,
                        planned.chain_bits != 0));
    };
    add_function("", [&](FunctionWriter& writer) {
      for (const Action& action : planned.actions) {
        add(action, writer);
        if (action.effects != nullptr) kernel.replayed.push_back(action.effects);
      }
    });
    if (planned.loop == nullptr ||
        (code_of(*planned.loop).shares.empty() && !code_of(*planned.loop).carry &&
         !code_of(*planned.loop).in_frame))
      return kernel;

    const LoopCode& code = code_of(*planned.loop);
    kernel.is_ordered = code.is_ordered;
    for (const LoopCode::Share& share : code.shares) kernel.shares.push_back(share.own);
    const auto plainly = [](const ir::Statements& part) {
      return [&part](FunctionWriter& writer) { writer.run(part); };
    };
    const auto with_later = [&](const ir::Statements& part) {
      return [&](FunctionWriter& writer) {
        for (const auto& [own, later] : code.shares)
          writer.receive(*later, {Kind::LaterShare, own->name});
        writer.run(part);
      };
    };
    const auto as_iteration = [&](const ir::Statements& part) {
      return [&](FunctionWriter& writer) {
        for (const Action& action : planned.actions) {
          if (action.kind == Action::Kind::Iteration || part.empty()) break;
          add(action, writer);
        }
        writer.run(part);
      };
    };
    const auto in_place_of_iteration = [&](const ir::Statements& part) {
      return [&](FunctionWriter& writer) {
        for (const Action& action : planned.actions)
          action.kind == Action::Kind::Iteration ? writer.run(part) : add(action, writer);
      };
    };
    if (code.in_frame) {
      add_function("_start", as_iteration(code.in_frame->start));
      for (const auto& [ending, part] : code.in_frame->functions)
        add_function(ending, as_iteration(part));
      if (!code.in_frame->whole.empty())
        add_function("_whole", in_place_of_iteration(code.in_frame->whole));
      return kernel;
    }
    if (code.carry) {
      kernel.carry = code.carry->layout;
      add_function("_start", as_iteration(code.carry->start));
    } else {
      add_function("_identity", plainly(code.identity));
      add_function("_combine", with_later(code.combine));
    }
    if (code.carry && !kernel.searches()) {
      add_function("_record", [&](FunctionWriter& writer) {
        if (!code.carry->layout.stores.empty()) with_later({})(writer);
        as_iteration(code.carry->record)(writer);
      });
    }
    if (!kernel.searches()) {
      add_function("_finish", [&](FunctionWriter& writer) {
        for (const LoopCode::Share& share : code.shares)
          writer.run(
              {make_.store(total_of(share), make_.load(make_.deref(make_.load(share.own))))});
      });
    }
    if (!code.carry) return kernel;
    for (const auto& [number, stage] : llvm::enumerate(code.carry->stages)) {
      const std::string ending = "_" + std::to_string(number + 1);
      add_function("_reset" + ending, plainly(stage.reset));
      add_function("_advance" + ending, as_iteration(stage.advance));
      add_function("_join" + ending, with_later(stage.join));
    }
    if (!code.carry->whole_iteration.empty())
      add_function("_whole", in_place_of_iteration(code.carry->whole_iteration));
    return kernel;
  }

  void add(const Action& action, FunctionWriter& writer) {
    const ir::Variable* variable = action.variable;
    switch (action.kind) {
      case Action::Kind::Nothing:
        return;
      case Action::Kind::Statement:
        return writer.run({action.stmt});
      case Action::Kind::Argument:
        if (!is_pooled(*variable))
          return writer.receive(*variable, {Kind::Argument, variable->name});
        return writer.set(*variable,
                          make_.load(reference(*variable, {Kind::Argument, variable->name})));
      case Action::Kind::Given:
        return add_given(action, writer);
      case Action::Kind::Load:
        return add_load(action, writer);
      case Action::Kind::Store:
        return writer.run(
            {only_if(action.term, make_.store(field_of(action), make_.load(variable)))});
      case Action::Kind::Found:
        field_of(action);
        return;
      case Action::Kind::Result:
        return writer.run(
            {make_.store(reference(*variable, {Kind::Result}), make_.load(variable))});
      case Action::Kind::Guard:
        return writer.run({make_.branch(make_.unary(ir::Op::Not, make_.load(variable)),
                                        {make_.statement(ir::StmtKind::Return)})});
      case Action::Kind::Advance:
        return writer.run({with_amounts(shop_.advance(*action.cell, action.term))});
      case Action::Kind::Iteration:
        return writer.run(code_of(*action.loop).iteration);
      case Action::Kind::Totals:
        for (const LoopCode::Share& share : code_of(*action.loop).shares)
          writer.set(*share.later, make_.load(total_of(share)));
        return writer.run(code_of(*action.loop).totals);
    }
  }

  void add_given(const Action& action, FunctionWriter& writer) {
    const analysis::Leaf& part = action.part;
    if (part.type == nullptr) return writer.receive(*action.variable, {.term = action.term});
    const ir::Variable* member =
        make_.variable(action.variable->source().name + "_member", part.type);
    writer.receive(*member, {.term = action.term});
    writer.run({make_.store(make_.part(make_.local(action.variable), part.bytes.offset, part.type),
                            make_.load(member))});
  }

  void add_load(const Action& action, FunctionWriter& writer) {
    const Node value = make_.load(field_of(action));
    if (action.term == nullptr) {
      writer.set(*action.variable, value);
    } else {
      writer.run({only_if(action.term, make_.store(make_.local(action.variable), value))});
    }
    if (action.variable != call_.modes || !call_.sets_modes) return;
    const Node mxcsr = floats::mxcsr_in(make_, make_.local(call_.modes));
    writer.run({make_.evaluate(floats::use_mxcsr(make_, mxcsr))});
  }

  const ir::Stmt* only_if(const Term* condition, const ir::Stmt* stmt) {
    if (condition == nullptr) return stmt;
    return with_amounts(make_.branch(shop_.amount(condition, make_.types().boolean()), {stmt}));
  }

  // Binds the amounts that the workshop has made for the code.
  template <class Code>
  Code with_amounts(Code code) {
    for (const auto& [variable, term] : std::exchange(shop_.given, {}))
      bound_[variable] = {.term = term};
    return code;
  }

  const LoopCode& code_of(const choose::ParallelLoop& loop) {
    const auto [found, is_new] = codes_.try_emplace(&loop);
    if (!is_new) return found->second;
    make_.here = loop.stmt->location;
    found->second = with_amounts(loop.build(loop, shop_));
    for (const LoopCode::Share& share : found->second.shares)
      bound_[share.own] = {Kind::Share, share.own->name};
    if (const auto& carry = found->second.carry) bind(*carry);
    if (const auto& in_frame = found->second.in_frame) bind(*in_frame, found->second.shares);
    return found->second;
  }

  void bind(const choose::CarryCode& carry) {
    if (carry.level != nullptr) bound_[carry.level] = {Kind::Value, "level"};
    for (const ir::Variable* part : carry.layout.handed_out())
      bound_[part] = {Kind::Share, part->name};
  }

  void bind(const choose::InFrameCode& code, const std::vector<LoopCode::Share>& shares) {
    for (const auto& [variable, name] : code.values) bound_[variable] = {Kind::Value, name};
    for (const LoopCode::Share& share : shares) {
      total_of(share);
      bound_[share.own] = {Kind::Frame, port_.frame.back()->name};
    }
  }

  // The place of the launch's that holds a value like this variable's.
  Node reference(const ir::Variable& like, const Binding& binding) {
    const bool is_const = binding.kind == Kind::Argument;
    ir::Variable* pointer =
        make_.variable((binding.kind == Kind::Frame ? "kept_" : "given_") + like.source().name,
                       make_.types().pointer_to(like.type, is_const));
    pointer->is_reference = true;
    bound_[pointer] = binding;
    return make_.deref(make_.load(pointer));
  }

  Node in_frame(Node& place, const ir::Variable& like) {
    if (place != nullptr) return place;
    ir::Variable* field = make_.program().make(like);
    field->name = field_names_.take(like.source().name);
    port_.frame.push_back(field);
    return place = reference(like, {Kind::Frame, field->name});
  }

  Node field_of(const Action& action) {
    const Node place = in_frame(fields_[action.field], *action.variable);
    port_.field_names.try_emplace(action.field, port_.frame.back()->name);
    return place;
  }

  Node total_of(const LoopCode::Share& share) {
    return in_frame(totals_[share.later], *share.later);
  }

  const choose::Plan& plan_;
  const wrap::Call& call_;
  ir::Builder make_;
  choose::Workshop shop_;
  Port port_;
  FunctionWriter::Bound bound_;
  ir::NamePool kernel_names_;
  ir::NamePool field_names_;
  std::map<const choose::ParallelLoop*, LoopCode> codes_;
  std::map<std::size_t, Node> fields_;
  std::map<const ir::Variable*, Node> totals_;
};

}  // namespace

analysis::TermList terms_of(const Port& port, const choose::Step& step) {
  analysis::TermList terms;
  add_all_terms(step, terms);
  for (const choose::Launch& launch : step.launches) {
    const Kernel& kernel = port.kernels[launch.kernel];
    llvm::append_range(terms, kernel.settings.value().requirements);
    for (const KernelFunction& function : kernel.functions) {
      for (const Binding& binding : function.bindings) terms.push_back(binding.term);
    }
  }
  std::erase(terms, nullptr);
  return terms;
}

Port outline_plan(ir::Program& program, const choose::Plan& plan) {
  return Outliner(program, plan).run();
}

}  // namespace avx2cuda::outline
