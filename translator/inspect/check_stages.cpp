#include <llvm/ADT/STLExtras.h>

#include <bit>

#include "inspect/check.h"
#include "reuse/plan.h"

namespace avx2cuda::inspect {
namespace {

using choose::Action;
using choose::Step;
using wrap::Region;

template <class Items, class Check>
std::string first_fault(const Items& items, const Check& check_one) {
  for (const auto& item : items) {
    if (std::string fault = check_one(item); !fault.empty()) return fault;
  }
  return "";
}

std::string check_reachable(const std::vector<const ir::Function*>& roots) {
  return first_fault(ir::reachable_functions(roots),
                     [](const ir::Function* function) { return check(*function); });
}

// The regions as one statement again, from their parts.
const ir::Stmt* assembled(ir::Builder& make, const wrap::Regions& regions);

void add_parts(ir::Builder& make, const Region& region, ir::Statements& list) {
  const bool is_whole = region.kind == Region::Kind::Plain ||
                        region.kind == Region::Kind::Tangled ||
                        region.kind == Region::Kind::Labelled ||
                        (region.kind == Region::Kind::Loop && region.flag == nullptr);
  if (is_whole) return list.push_back(region.stmt);
  if (region.has_left != nullptr) list.push_back(region.has_left);
  for (const wrap::Regions* parts : {&region.start, &region.test}) {
    for (const Region& part : *parts) add_parts(make, part, list);
  }
  if (region.flag == nullptr) return;
  list.push_back(make.branch(make.load(region.flag), {assembled(make, region.body)},
                             {assembled(make, region.otherwise)}));
}

const ir::Stmt* assembled(ir::Builder& make, const wrap::Regions& regions) {
  ir::Statements list;
  for (const Region& region : regions) add_parts(make, region, list);
  return make.block(std::move(list));
}

std::string check_call(const wrap::Call& call) {
  ir::Program scratch;
  ir::Builder make(scratch);
  ir::Function function{.name = "the call of " + call.entry->source_name,
                        .result = make.types().void_type(),
                        .parameters = call.parameters};
  llvm::append_range(function.parameters, call.callers_modes);
  for (const wrap::Scratch& each : call.scratch) function.parameters.push_back(each.pointer);
  if (const std::string fault = call.with_scratch ? check_call(*call.with_scratch) : "";
      !fault.empty())
    return fault;
  function.parameters.insert(function.parameters.end(), {call.result, call.modes});
  std::erase(function.parameters, nullptr);
  return first_fault(std::array{call.statement, assembled(make, call.regions)},
                     [&](const ir::Stmt* body) {
                       function.body = body;
                       return check(function);
                     });
}

std::string check_steps(const choose::Plan& plan) {
  std::string fault;
  std::vector<unsigned> launches(plan.kernels.size());
  for_each_step(plan.schedule.steps, [&](const Step& step) {
    analysis::TermList terms;
    add_all_terms(step, terms);
    const auto is_usable = [](const analysis::Term* term) {
      return term->is_known() || term->is(analysis::TermKind::Foreign);
    };
    if (!llvm::all_of(terms, is_usable)) fault = "a step depends on data";
    if (step.term != nullptr && !step.term->is_for_host()) fault = "the host cannot steer a step";
    for (const choose::Launch& launch : step.launches) {
      const std::size_t rank =
          step.kind == Step::Kind::Parallel ? 1 + launch.inner_counts.size() : 0;
      if (launch.kernel >= launches.size() || ++launches[launch.kernel] > 1 ||
          plan.kernels[launch.kernel].rank != rank) {
        fault = "a launch does not fit its kernel";
      }
    }
  });
  if (launches.empty() || llvm::is_contained(llvm::drop_end(launches), 0))
    fault = "a kernel is not launched";
  return fault;
}

std::string check_actions(const choose::Plan& plan) {
  std::set<std::size_t> stored;
  for (const choose::KernelPlan& kernel : plan.kernels) {
    for (const Action& action : kernel.actions) {
      if (action.term != nullptr &&
          (!action.term->is_known() || action.term->counters >> kernel.rank != 0))
        return "a kernel cannot compute a term";
      if (kernel.rank != 0 && action.kind == Action::Kind::Store && action.term == nullptr)
        return "all iterations store " + action.variable->name + " in the frame";
      if (action.kind == Action::Kind::Store || action.kind == Action::Kind::Found)
        stored.insert(action.field);
      if (action.kind == Action::Kind::Load && !stored.contains(action.field))
        return action.variable->name + " is loaded before it is stored";
    }
  }
  return "";
}

std::string check_kernel(const outline::Kernel& kernel) {
  if (const auto& settings = kernel.settings) {
    if (!std::has_single_bit(settings->lanes) || settings->lanes > 8)
      return kernel.name + " has no valid width";
    if (settings->runs_in_patches && kernel.rank != 2) return kernel.name + " has no patches";
  }
  std::vector<const outline::KernelFunction*> functions;
  if (kernel.reuse.blocks != nullptr) functions = kernel.reuse.blocks->functions();
  llvm::append_range(functions, llvm::make_pointer_range(kernel.functions));
  return first_fault(llvm::make_pointee_range(functions), [](const outline::KernelFunction& part) {
    return part.bindings.size() != part.function->parameters.size()
               ? part.function->name + " has a parameter that nothing binds"
               : check(*part.function);
  });
}

}  // namespace

std::string check(const ir::Program& program) {
  std::vector<const ir::Function*> roots;
  for (const ir::Entry& entry : program.entries) roots.push_back(entry.function);
  return check_reachable(roots);
}

std::string check(const std::vector<wrap::Call>& calls) { return first_fault(calls, check_call); }

std::string check(const std::vector<choose::Plan>& plans) {
  return first_fault(plans, [](const choose::Plan& plan) {
    const std::string fault = check_steps(plan) + check_actions(plan);
    return fault.empty() ? "" : "in " + plan.call->entry->source_name + ", " + fault;
  });
}

std::string check(const std::vector<outline::Port>& ports) {
  return first_fault(
      ports, [](const outline::Port& port) { return first_fault(port.kernels, check_kernel); });
}

std::string check(const storage::Module& module) {
  std::vector<const ir::Function*> functions;
  for (const storage::Instance& instance : module.inventory.instances())
    functions.push_back(instance.function);
  return check_reachable(functions);
}

}  // namespace avx2cuda::inspect
