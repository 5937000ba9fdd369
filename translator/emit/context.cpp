#include "emit/context.h"

#include "ir/walk.h"

namespace avx2cuda::emit {
namespace {

using Functions = Context::Functions;

Functions concatenate(Functions first, const Functions& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Functions defined_functions(Functions roots, const Functions& extra_functions) {
  ir::Visitor visitor;
  visitor.on_expr = [&](const ir::Expr& expr) {
    if (expr.kind == ir::ExprKind::Call) roots.push_back(expr.function);
  };
  for (const ir::Function* function : extra_functions) ir::walk(*function->body, visitor);
  return ir::reachable_functions(roots);
}

}  // namespace

Context::Context(const Functions& entries, const Functions& extra_functions)
    : defined_(defined_functions(entries, extra_functions)),
      all_(concatenate(defined_, extra_functions)),
      forms(defined_, entries, extra_functions),
      alignments(all_),
      uses(all_),
      inventory(defined_, entries, extra_functions, forms),
      types(inventory, ""),
      qualified_types(inventory, std::string(kOwnNamespace) + "::") {}

}  // namespace avx2cuda::emit
