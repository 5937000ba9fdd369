#include "frontend/lower/throws.h"

#include "ir/builtin.h"
#include "ir/unnesting.h"

namespace avx2cuda::frontend {

bool may_throw(const ir::Expr& node) {
  if (node.function != nullptr) return node.function->may_throw;
  return node.builtin == ir::builtin::kHostCall && (node.bits & ir::builtin::kMayThrow) != 0;
}

const ir::Stmt* test_for_throws(Builder& make, const ir::Stmt& body, Node thrown,
                                const ir::Stmt& exit) {
  const auto with_test = [&](const ir::Expr& call, const ir::Variable* result) -> ir::Statements {
    ir::Renaming renaming;
    const ir::Stmt* own_exit = make.fresh(exit, renaming);
    Node first = yield(make, result, &call)->expr;
    if (call.function == nullptr) {
      // In one statement, so that no kernel ends between the two.
      const bool is_sure = (call.bits & ir::builtin::kAlwaysThrows) != 0;
      const Node has_thrown = is_sure ? make.integer(thrown->type, 1)
                                      : make.builtin(ir::builtin::kHasThrown, thrown->type, {});
      first = make.comma(first, make.assign(make.substitute(thrown), has_thrown));
      if (is_sure) return {make.evaluate(first), own_exit};
    }
    // The last of these only tells the analysis what it cannot see for itself.
    return {make.evaluate(first), make.branch(make.load(make.substitute(thrown)), {own_exit}),
            make.store(make.substitute(thrown), make.zero(thrown->type))};
  };
  return isolate(make, body, may_throw, with_test);
}

}  // namespace avx2cuda::frontend
