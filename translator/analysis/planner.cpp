#include "analysis/planner.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/call.h"

namespace avx2cuda::analysis {
namespace {

// One group runs the call, and may touch anything.
std::shared_ptr<Schedule> unanalysed_schedule(ir::Program& program, const ir::Entry& entry,
                                              const Options& options, bool is_batch) {
  Builder builder(program, *entry.function);
  const Call call = make_call(builder, entry, is_batch);
  auto schedule = std::make_shared<Schedule>();
  schedule->name = call.name;
  schedule->parameters = call.parameters;
  schedule->result = call.result != nullptr ? call.result->type : builder.void_type();
  schedule->terms = std::make_shared<Terms>();
  schedule->fallback =
      &schedule->kernels.emplace_back(whole_kernel(builder, call, std::max(options.lanes, 1U)));
  Step step{.kernels = {schedule->fallback}, .runs_always = true};
  for (const ir::Variable* parameter : call.parameters) {
    for (const Leaf& leaf : leaves_of(*parameter->type)) {
      if (!leaf.type->is(ir::TypeKind::Pointer)) continue;
      schedule->roots.push_back(schedule->terms->root(parameter->name + leaf.path));
      for (const bool writes : {false, true}) {
        step.footprints.push_back({.base = schedule->roots.back(), .writes = writes});
      }
    }
  }
  schedule->steps = {step};
  gather_code(builder, *schedule);
  return schedule;
}

bool passes_vectors(const ir::Signature& signature) {
  const auto is_vector = [](const ir::SignatureValue& value) {
    return value.passing.kind == ir::Passing::Kind::Vector;
  };
  return is_vector(signature.result) || llvm::any_of(signature.parameters, is_vector);
}

}  // namespace

Plan plan_entry(ir::Program& program, const ir::Entry& entry, const Options& options) {
  Plan plan{
      .entry = &entry, .lanes = std::max(options.lanes, 1U), .diagnostics = entry.diagnostics};
  if (entry.function == nullptr) return plan;
  plan.status = passes_vectors(entry.signature) ? Status::DeviceOnly : Status::Serial;
  if (plan.status == Status::DeviceOnly) return plan;
  plan.schedule = unanalysed_schedule(program, entry, options, false);
  plan.extra_functions.push_back(plan.schedule->code);
  if (entry.is_batched) {
    plan.batch_schedule = unanalysed_schedule(program, entry, options, true);
    plan.extra_functions.push_back(plan.batch_schedule->code);
  }
  return plan;
}

}  // namespace avx2cuda::analysis
