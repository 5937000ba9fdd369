#include "inspect/print.h"

#include <llvm/ADT/StringExtras.h>

#include "analysis/terms/print.h"
#include "inspect/tree_printer.h"
#include "ir/large_variables.h"
#include "reuse/plan.h"

namespace avx2cuda::inspect {
namespace {

using analysis::Footprint;
using choose::Action;
using choose::Step;
using outline::Binding;
using wrap::Region;

std::string line_of(const ir::Location& location) {
  return "line " + std::to_string(location.line);
}

// Nothing if it is empty.
std::string section(const std::string& head, const std::string& lines) {
  return lines.empty() ? "" : head + ":\n" + indented(lines);
}

std::string title(const ir::Entry& entry, bool is_batch) {
  return (is_batch ? "batch " : "call ") + entry.source_name;
}

std::string regions_text(const wrap::Regions& regions);

std::string region_text(const Region& region) {
  if (region.kind == Region::Kind::Plain) return text_of(*region.stmt);
  constexpr const char* kNames[] = {"", "expansion", "tangle", "label", "branch", "loop"};
  const bool is_branch = region.kind == Region::Kind::Branch;
  std::string parts = regions_text(region.start);
  if (region.has_left != nullptr) parts += text_of(*region.has_left);
  if (region.kind == Region::Kind::Loop && region.flag == nullptr) {
    ir::Stmt rest = *region.stmt;
    rest.children.clear();
    parts += text_of(rest);
  }
  parts += section("test", regions_text(region.test)) +
           section(is_branch ? "then" : "body", regions_text(region.body)) +
           section("else", regions_text(region.otherwise));
  return section(
      kNames[static_cast<std::size_t>(region.kind)] + (" at " + line_of(region.stmt->location)),
      parts);
}

std::string regions_text(const wrap::Regions& regions) {
  return llvm::join(llvm::map_range(regions, region_text), "");
}

std::string terms_text(const analysis::TermList& terms, const char* separator) {
  return llvm::join(
      llvm::map_range(terms, [](const analysis::Term* term) { return to_string(term); }),
      separator);
}

std::string footprints_text(const analysis::Footprints& footprints) {
  std::string text;
  for (const Footprint& each : footprints) {
    if (!each.guard.empty()) text += "if " + terms_text(each.guard, " and ") + ": ";
    if (each.kind == Footprint::Kind::Requirement) {
      text += (each.is_only_for_parallel ? "parallel only if " : "require ") +
              to_string(each.condition) + "\n";
    } else if (each.kind == Footprint::Kind::Span) {
      text += "span from " + to_string(each.base) + " to " + to_string(each.other_base) + "\n";
    } else if (each.kind == Footprint::Kind::Loop) {
      text += (each.is_independent ? "independently for #" : "for #") + std::to_string(each.depth) +
              " < " + to_string(each.count) + ":\n" + indented(footprints_text(each.children));
    } else {
      text += std::string(each.is_inspected ? "unless inspected, " : "") +
              (each.is_uncertain ? "maybe " : "") +
              (each.stores_address ? "write an address in "
               : each.writes       ? "write "
                                   : "read ");
      text += each.offset == nullptr ? "anywhere in " + to_string(each.base) + "\n"
                                     : to_string(each.bytes) + " bytes of " + to_string(each.base) +
                                           " at " + to_string(each.offset) + "\n";
    }
  }
  return text;
}

std::string steps_text(const std::vector<Step>& steps);

std::string step_text(const Step& step) {
  std::string inner =
      footprints_text(step.footprints) + section("inspect", footprints_text(step.inspection));
  for (const choose::Launch& launch : step.launches) {
    inner += "launch kernel " + std::to_string(launch.kernel) +
             (launch.inner_counts.empty() ? "" : " by " + terms_text(launch.inner_counts, " by ")) +
             "\n";
  }
  switch (step.kind) {
    case Step::Kind::Serial:
      return section("on one group", inner);
    case Step::Kind::Parallel:
      return section((step.searches ? "search among #0 < " : "in parallel for #0 < ") +
                         to_string(step.term) + (step.is_promised ? ", as promised" : ""),
                     inner);
    case Step::Kind::If:
      return "if " + to_string(step.term) + ":\n" + indented(steps_text(step.children)) +
             section("else", steps_text(step.otherwise));
    case Step::Kind::Attempt:
      return "try:\n" + indented(steps_text(step.children)) +
             section("else", steps_text(step.otherwise));
    case Step::Kind::Check:
      return section("check", inner);
    case Step::Kind::Fetch:
      return "fetch " + step.variables[0].name + "\n";
    case Step::Kind::Allocate:
      return "allocate " + to_string(step.term) + " bytes for " + step.block->text +
             (step.is_temporary ? " on the device\n" : " on the host\n");
    case Step::Kind::Release:
      return "release " + to_string(step.term) + "\n";
    case Step::Kind::Fence:
      return "fence\n";
    case Step::Kind::Repeat:
      for (const choose::HostVariable& variable : step.variables) {
        inner += "carry " + variable.name + " from " + to_string(variable.initial) + " to " +
                 to_string(variable.next) + "\n";
      }
      return section("repeat",
                     inner + steps_text(step.children) +
                         (step.term != nullptr ? "leave if " + to_string(step.term) + "\n" : ""));
    case Step::Kind::Exit:
      return "leave unless " + to_string(step.term) + "\n";
    default:
      return inner;
  }
}

std::string steps_text(const std::vector<Step>& steps) {
  return llvm::join(llvm::map_range(steps, step_text), "");
}

std::string action_text(const Action& action) {
  const std::string name = action.variable != nullptr ? action.variable->name : "";
  const std::string term = action.term != nullptr ? to_string(action.term) : "";
  const std::string ending = (term.empty() ? "" : " if " + term) + "\n";
  switch (action.kind) {
    case Action::Kind::Statement: {
      const std::string text = text_of(*action.stmt);
      const auto [first, rest] = llvm::StringRef(text).split('\n');
      return "run " + first.str() + (rest.empty() ? "\n" : " ... }\n");
    }
    case Action::Kind::Argument:
      return "take " + name + "\n";
    case Action::Kind::Given:
      return "set " + name + action.part.path + " to " + term + "\n";
    case Action::Kind::Load:
      return "load " + name + " from the frame" + ending;
    case Action::Kind::Store:
      return "store " + name + " in the frame" + ending;
    case Action::Kind::Found:
      return "leave " + name + " in the frame\n";
    case Action::Kind::Result:
      return "return " + name + "\n";
    case Action::Kind::Guard:
      return "stop unless " + name + "\n";
    case Action::Kind::Advance:
      return "advance " + action.cell->variable->name + " by " + term + " iterations\n";
    case Action::Kind::Iteration:
      return "run an iteration of the loop at " + line_of(action.loop->stmt->location) + "\n";
    case Action::Kind::Totals:
      return "join the shares of the loop at " + line_of(action.loop->stmt->location) + "\n";
    default:
      return "";
  }
}

std::string plan_text(const choose::Plan& plan) {
  std::string text = plan.setback ? "not divided: " + plan.setback->message + "\n" : "";
  for (const choose::Decision& decision : plan.decisions) {
    text += "loop at " + line_of(decision.location) + ": " +
            std::string(decision.strategy.empty() ? "one group" : decision.strategy) + "\n";
    for (const auto& [strategy, reason] : decision.refusals)
      text += "  not " + std::string(strategy) + ": " + reason + "\n";
  }
  text += section("steps", steps_text(plan.schedule.steps));
  for (const auto& [number, kernel] : llvm::enumerate(plan.kernels)) {
    text += "kernel " + std::to_string(number) + ":\n" +
            indented(llvm::join(llvm::map_range(kernel.actions, action_text), ""));
  }
  return section(title(*plan.call->entry, plan.call->is_batch), text);
}

std::string binding_text(const Binding& binding) {
  constexpr const char* kPlaces[] = {"argument ",    "",      "frame ", "result", "share ",
                                     "later share ", "value "};
  return kPlaces[static_cast<std::size_t>(binding.kind)] +
         (binding.term != nullptr ? to_string(binding.term) : binding.name);
}

std::string settings_text(const outline::Settings& settings) {
  constexpr const char* kModes[] = {"strict", "precise", "fast", "modal"};
  std::string text = "lanes: " + std::to_string(settings.lanes) +
                     (settings.reason.empty() ? "" : " (" + settings.reason + ")") +
                     "\nmath: " + kModes[static_cast<std::size_t>(settings.math)];
  if (settings.speculates) text += ", speculated";
  if (settings.follows_callers_modes) text += ", or in the caller's modes";
  if (settings.uses_estimates) text += ", with estimates";
  text +=
      "\nalignment: " + std::to_string(settings.alignment) +
      (settings.requirements.empty() ? "" : " if " + terms_text(settings.requirements, " and ")) +
      "\n";
  if (settings.addressing == Addressing::OnDemand) text += "fetches on demand\n";
  if (settings.addressing == Addressing::FixedPointers) text += "loads fixed pointers\n";
  if (settings.has_guarded_twin) text += "has a guarded twin\n";
  if (settings.runs_in_patches) text += "runs in patches\n";
  return settings.loads_in_loop ? text + "loads in a loop\n" : text;
}

std::string functions_text(const std::vector<const outline::KernelFunction*>& functions) {
  std::string text;
  for (const outline::KernelFunction& part : llvm::make_pointee_range(functions)) {
    const ir::Variables& parameters = part.function->parameters;
    const auto on_variable = [&](const ir::Variable& variable) {
      const std::size_t position = llvm::find(parameters, &variable) - parameters.begin();
      return position < parameters.size() ? binding_text(part.bindings[position]) : "";
    };
    text += text_of(*part.function, {.on_variable = on_variable});
  }
  return text;
}

std::string reuse_text(const outline::Reuse& reuse) {
  if (reuse.form.empty()) return "";
  if (reuse.blocks == nullptr) return "form: plain (" + reuse.why_plain + ")\n";
  return "form: " + reuse.form + "\n" + functions_text(reuse.blocks->functions());
}

std::string kernel_text(const outline::Kernel& kernel) {
  if (kernel.settings) return settings_text(*kernel.settings) + reuse_text(kernel.reuse);
  std::vector<const outline::KernelFunction*> functions;
  llvm::append_range(functions, llvm::make_pointer_range(kernel.functions));
  return (kernel.is_ordered ? "joins its shares in order\n" : "") + functions_text(functions);
}

std::string home_of(const storage::Module& module, const storage::Instance& instance,
                    const ir::Variable& variable) {
  if (is_pooled(variable)) return "pool";
  if (!storage::has_register_form(*variable.type)) return "";
  const bool is_spread = module.forms.of(instance, variable) == storage::Form::Register;
  return std::string(storage::is_indirect(*variable.type) ? "to " : "") +
         (is_spread ? "registers" : "memory");
}

}  // namespace

std::string print(const ir::Program& program) {
  std::vector<const ir::Function*> roots;
  for (const ir::Entry& entry : program.entries) roots.push_back(entry.function);
  std::string text;
  for (const ir::Function* function : ir::reachable_functions(roots)) text += text_of(*function);
  return text;
}

std::string print(const std::vector<wrap::Call>& calls) {
  std::string text;
  for (const wrap::Call& call : calls) {
    text += title(*call.entry, call.is_batch) + "(" + text_of(call.parameters) + "):\n" +
            indented(regions_text(call.regions));
  }
  return text;
}

std::string print(const std::vector<choose::Plan>& plans) {
  return llvm::join(llvm::map_range(plans, plan_text), "");
}

std::string print(const std::vector<outline::Port>& ports) {
  std::string text;
  for (const outline::Port& port : ports) {
    std::string parts = port.frame.empty() ? "" : "frame " + text_of(port.frame) + "\n";
    for (const outline::Kernel& kernel : port.kernels)
      parts += section("kernel " + kernel.name, kernel_text(kernel));
    for_each_step(port.schedule.steps, [&](const Step& step) {
      if (step.is_fusion && !port.kernels[0].settings)
        parts += section("in place of the loops", steps_text(step.children));
    });
    text += section(title(*port.entry, port.is_batch), parts);
  }
  return text;
}

std::string print(const storage::Module& module) {
  std::string text;
  for (const storage::Instance& instance : module.inventory.instances()) {
    const Notes notes{
        .on_variable =
            [&](const ir::Variable& variable) { return home_of(module, instance, variable); },
        .on_loop =
            [&](const ir::Stmt& loop) {
              return module.unrolled_loops.contains({instance, &loop}) ? "unrolled" : "";
            }};
    text += text_of(*instance.function, notes);
  }
  return text;
}

}  // namespace avx2cuda::inspect
