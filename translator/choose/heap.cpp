#include "choose/heap.h"

#include <llvm/ADT/STLExtras.h>

#include "ir/builtin.h"
#include "wrap/restructure.h"

namespace avx2cuda::choose {
namespace {

void mark_blocks(const TermList& escaped, std::vector<Step>& steps) {
  for (Step& step : steps) {
    step.is_temporary = step.block != nullptr && !llvm::is_contained(escaped, step.block);
    mark_blocks(escaped, step.children);
    mark_blocks(escaped, step.otherwise);
  }
}

}  // namespace

bool follow_heap_call(Pass& pass, const ir::Stmt& stmt, Path& path) {
  if (!wrap::is_plain_heap_call(stmt) || path.nest || !path.state.is_reachable ||
      !llvm::all_of(path.state.guard, std::mem_fn(&Term::is_for_host)))
    return false;
  const ir::Expr& call = *stmt.expr;
  TermList operands;
  for (const ir::Node operand : call.operands) {
    const ir::Variable& variable = *operand->operands[0]->variable;
    if (!fetch(pass, variable, stmt.location, path)) return false;
    operands.push_back(value_of(pass.terms, path.state, variable));
  }
  path.uses_heap = true;
  if (call.builtin == ir::builtin::kRelease) {
    path.tasks.push_back({Release{&call, operands[0], operands[1]}});
    return true;
  }
  const Term* address = pass.terms.host_variable({.name = "address"}, 0, {.bytes = 8}, {});
  const Term* root = pass.terms.made_root(call.spelling, address, *call.type);
  path.tasks.push_back({Allocate{&call, operands[0], operands[1], address, root}});
  pass.give(path, *stmt.variable, pass.terms.as_pointer(root));
  return true;
}

void mark_temporaries(Pass& pass, const analysis::PointerFacts& pointers, const Term* result,
                      std::vector<Step>& steps) {
  TermList escaped = pointers.escaped;
  // Memory on the device cannot hold pointers to plain memory.
  unite(escaped, pointers.tables);
  if (result != nullptr) unite(escaped, result->bases);
  if (llvm::is_contained(escaped, pass.terms.foreign())) unite(escaped, pass.carried_blocks);
  mark_blocks(escaped, steps);
}

}  // namespace avx2cuda::choose
