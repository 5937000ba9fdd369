#include "frontend/lower/recursion.h"

#include "frontend/syntax/refusal.h"
#include "ir/own_stack.h"

namespace avx2cuda::frontend {

const ir::Function& Recursion::callable(const LoweredFunction& callee) {
  const ir::Function& function = *callee.function;
  if (function.body != nullptr) return function;
  for (const auto& [source, stand_in] : stand_ins_) {
    if (source == &callee) return *stand_in;
  }
  const Traits traits = traits_[callee.source];
  ir::Function* made =
      program_.make(ir::Function{.name = program_.names.global(function.name + "_again"),
                                 .source_name = function.source_name,
                                 .location = function.location,
                                 .result = function.result,
                                 .writes_memory = true,
                                 .needs_host = traits.needs_host,
                                 .may_throw = traits.may_throw,
                                 .is_opaque = true});
  for (const ir::Variable* parameter : function.parameters)
    made->parameters.push_back(program_.make(*parameter));
  return *stand_ins_.emplace_back(&callee, made).second;
}

std::vector<const LoweredFunction*> Recursion::finish(LoweredFunction& lowered) {
  const bool waits = llvm::any_of(lowered.calls, [&](const LoweredFunction::Call& call) {
    return call.callee == &lowered || call.callee->function->body == nullptr ||
           waiting_.contains(call.callee);
  });
  if (waits) waiting_.insert(&lowered);
  const auto is_open = [](const auto& each) { return each.first->function->body == nullptr; };
  if (stand_ins_.empty() || llvm::any_of(stand_ins_, is_open)) return {};

  Traits found;
  for (const LoweredFunction* each : waiting_) {
    found.needs_host |= each->function->needs_host;
    found.may_throw |= each->function->may_throw;
  }
  bool was_right = true;
  for (const LoweredFunction* callee : llvm::make_first_range(stand_ins_)) {
    Traits& taken = traits_[callee->source];
    const Traits both{taken.needs_host || found.needs_host, taken.may_throw || found.may_throw};
    was_right &= std::exchange(taken, both) == both;
  }
  if (was_right) close(lowered);
  stand_ins_.clear();
  std::vector<const LoweredFunction*> cycle(waiting_.begin(), waiting_.end());
  waiting_.clear();
  return was_right ? decltype(cycle){} : cycle;
}

void Recursion::close(LoweredFunction& outermost) {
  ir::RecursiveCalls calls;
  for (const LoweredFunction* each : waiting_) {
    if (!each->diagnostics.empty()) continue;
    calls[each->function] = each->function;
  }
  const bool is_whole = calls.size() == waiting_.size();
  for (const auto& [callee, stand_in] : stand_ins_) calls[stand_in] = callee->function;
  for (ir::Function* stand_in : llvm::make_second_range(stand_ins_)) {
    if (is_whole && give_own_stack(program_, *stand_in, calls)) continue;
    stand_in->body = Builder(program_).block({});
    if (is_whole) {
      outermost.diagnostics.push_back(refusal::kRecursion.at(
          stand_in->location,
          "'" + stand_in->source_name + "' calls itself inside a statement expression"));
    }
  }
}

}  // namespace avx2cuda::frontend
