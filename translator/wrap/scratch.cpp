#include "wrap/scratch.h"

#include "ir/rewrite.h"

namespace avx2cuda::wrap {
namespace {

// A smaller one is likely to hold a vector's elements for a moment.
constexpr std::uint64_t kSmallestShared = 256;
constexpr std::uint64_t kFrameAlignment = 256;

bool is_worth_sharing(const ir::Variable& variable) {
  return variable.type->is(ir::TypeKind::Array) && variable.type->size >= kSmallestShared &&
         !variable.is_const && variable.alignment <= kFrameAlignment &&
         !holds_pointer(*variable.type);
}

}  // namespace

const ir::Stmt* with_arrays_in_scratch(ir::Builder& make, const ir::Stmt& code,
                                       std::vector<Scratch>& scratch) {
  const auto moved = [&](const ir::Expr& expr) -> ir::Node {
    const auto found = std::ranges::find(scratch, expr.variable, &Scratch::array);
    if (found == scratch.end()) return nullptr;
    make.here = expr.location;
    return make.deref(make.load(found->pointer));
  };
  const auto without_declaration = [&](const ir::Stmt& stmt) -> const ir::Stmt* {
    if (stmt.is_loop()) return &stmt;
    if (stmt.kind != ir::StmtKind::Declare || !is_worth_sharing(*stmt.variable)) return nullptr;
    make.here = stmt.location;
    const ir::Variable& array = *stmt.variable;
    scratch.push_back(
        {&array, make.variable(array.name, make.types().pointer_to(array.type, false))});
    return stmt.expr != nullptr ? make.store(make.local(&array), stmt.expr) : make.block({});
  };
  const ir::Stmt* rest = rewrite(make.program(), code, {.whole_stmt = without_declaration});
  return scratch.empty() ? &code : rewrite(make.program(), *rest, {.whole_expr = moved});
}

}  // namespace avx2cuda::wrap
