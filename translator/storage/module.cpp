#include "storage/module.h"

#include <llvm/ADT/STLExtras.h>

#include "floats/speculation.h"
#include "ir/large_variables.h"
#include "reuse/plan.h"
#include "storage/borrowing.h"
#include "storage/unrolling.h"

namespace avx2cuda::storage {
namespace {

using outline::Binding;
using outline::KernelFunction;

ir::Variables parameters_bound_as(const KernelFunction& kernel, Binding::Kind kind) {
  ir::Variables parameters;
  for (const auto& [parameter, binding] : llvm::zip(kernel.function->parameters, kernel.bindings)) {
    if (binding.kind == kind) parameters.push_back(parameter);
  }
  return parameters;
}

bool has_pooled_variables(const ir::Function* root) {
  return llvm::any_of(ir::reachable_functions({root}), [](const ir::Function* function) {
    return !pooled_variables(*function).empty();
  });
}

std::set<const ir::Function*> all_reached_from(const std::vector<const ir::Function*>& roots) {
  const std::vector<const ir::Function*> functions = ir::reachable_functions(roots);
  return {functions.begin(), functions.end()};
}

void finish_code(ir::Program& program, floats::Speculation& speculation, outline::Kernel& kernel) {
  outline::Settings& settings = kernel.settings.value();
  for (KernelFunction& part : kernel.functions) {
    const ir::Function* borrowing = borrow_large_values(program, *part.function);
    // It was proved for variables on the stack.
    if (borrowing != part.function || has_pooled_variables(borrowing)) {
      settings.alignment = 1;
      settings.requirements.clear();
      if (settings.addressing == Addressing::FixedPointers)
        settings.addressing = Addressing::Direct;
      settings.has_guarded_twin &= !has_pooled_variables(borrowing);
    }
    part.function = settings.speculates ? speculation.of(*borrowing) : borrowing;
  }
}

}  // namespace

Instance instance_of(const Forms& forms, const KernelFunction& kernel) {
  return forms.entry(*kernel.function, parameters_bound_as(kernel, Binding::Kind::Share));
}

Module place_values(ir::Program& program, const std::vector<const ir::Entry*>& entries,
                    std::vector<outline::Port> ports, floats::Math math) {
  floats::Speculation speculation(program);
  floats::Reaches reaches;
  std::vector<DeviceEntry> device_entries;
  std::vector<const ir::Function*> roots;
  for (const ir::Entry* entry : entries) {
    const ir::Function& function = *entry->function;
    roots.push_back(math == floats::Math::Strict ? speculation.of(function) : &function);
    device_entries.push_back({entry, roots.back(), reaches.of(function).math(math)});
  }
  std::vector<const KernelFunction*> kernels;
  ir::Variables given;
  ir::Variables shares;
  for (outline::Port& port : ports) {
    for (outline::Kernel& kernel : port.kernels) {
      finish_code(program, speculation, kernel);
      for (const KernelFunction& part : kernel.functions) kernels.push_back(&part);
      if (kernel.reuse.blocks) llvm::append_range(kernels, kernel.reuse.blocks->functions());
    }
  }
  for (const KernelFunction* part : kernels) {
    roots.push_back(part->function);
    llvm::append_range(given, parameters_bound_as(*part, Binding::Kind::Given));
    llvm::append_range(shares, parameters_bound_as(*part, Binding::Kind::Share));
  }

  const std::vector<const ir::Function*> functions = ir::reachable_functions(roots);
  Forms forms(functions, roots);
  std::vector<Instance> instances;
  for (const DeviceEntry& entry : device_entries) instances.push_back(forms.entry(*entry.function));
  for (const KernelFunction* kernel : kernels) instances.push_back(instance_of(forms, *kernel));
  Inventory inventory(functions, instances, forms);
  auto unrolled = loops_to_unroll(inventory, forms);
  std::vector<const ir::Function*> indirect;
  std::vector<const ir::Function*> fixed;
  for (const outline::Port& port : ports) {
    for (const outline::Kernel& kernel : port.kernels) {
      const outline::Settings& settings = kernel.settings.value();
      for (const KernelFunction& part : kernel.functions) {
        if (settings.addressing == Addressing::FixedPointers) fixed.push_back(part.function);
        if (settings.addressing == Addressing::OnDemand || settings.has_guarded_twin)
          indirect.push_back(part.function);
      }
    }
  }
  return {std::move(device_entries),
          std::move(ports),
          std::move(forms),
          Alignments(functions, given),
          VariableUses(functions, shares),
          std::move(inventory),
          std::move(unrolled),
          all_reached_from(indirect),
          all_reached_from(fixed)};
}

}  // namespace avx2cuda::storage
