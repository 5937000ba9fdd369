#include "ir/unnesting.h"

#include <llvm/ADT/STLExtras.h>

#include <span>

#include "ir/builtin.h"
#include "ir/effects.h"
#include "ir/rewrite.h"

namespace avx2cuda::ir {

Node first_part(const Expr& expr, const std::function<bool(const Expr&)>& is_wanted) {
  if (expr.kind == ExprKind::Statements || expr.builtin == builtin::kInDefaultModes) return nullptr;
  std::span<const Node> operands = expr.operands;
  const bool is_sequenced = expr.kind >= ExprKind::LogicalAnd && expr.kind <= ExprKind::Comma &&
                            (expr.kind == ExprKind::Comma || operands[0]->type->is(TypeKind::Bool));
  if (is_sequenced) {
    if (const Node part = first_part(*operands[0], is_wanted)) return part;
    const auto has_part = [&](Node operand) { return first_part(*operand, is_wanted) != nullptr; };
    return llvm::any_of(operands.subspan(1), has_part) ? &expr : nullptr;
  }
  // The value to be stored comes before its place.
  if (is_store(expr)) {
    const Node part = first_part(*operands[1], is_wanted);
    return part != nullptr ? part : first_part(*operands[0], is_wanted);
  }
  for (const Node operand : operands) {
    if (const Node part = first_part(*operand, is_wanted)) return part;
  }
  return is_wanted(expr) ? &expr : nullptr;
}

const Stmt* yield(Builder& make, const Variable* result, Node value) {
  return result != nullptr ? make.store(make.local(result), value) : make.evaluate(value);
}

std::optional<Statements> choice_as_statements(Builder& make, const Expr& part,
                                               const Variable* result) {
  const auto give = [&](Node value) { return yield(make, result, value); };
  const Nodes& operands = part.operands;
  switch (part.kind) {
    case ExprKind::Comma:
      return Statements{make.evaluate(operands[0]), give(operands[1])};
    case ExprKind::Conditional:
      return Statements{make.branch(operands[0], {give(operands[1])}, {give(operands[2])})};
    case ExprKind::LogicalAnd:
      return Statements{
          make.branch(operands[0], {give(operands[1])}, {give(make.integer(part.type, 0))})};
    case ExprKind::LogicalOr:
      return Statements{
          make.branch(operands[0], {give(make.integer(part.type, 1))}, {give(operands[1])})};
    default:
      return std::nullopt;
  }
}

std::optional<Statements> unnested(
    Builder& make, const Stmt& stmt, const Expr& part,
    const std::function<std::optional<Statements>(const Variable* result)>& expand) {
  const bool is_all = &part == stmt.expr && stmt.kind == StmtKind::Evaluate;
  const bool is_void = part.type->is(TypeKind::Void);
  if (is_void && is_all) return expand(nullptr);
  const std::string name = part.function != nullptr ? part.function->name + "_result" : "value";
  const Variable* result = is_void ? nullptr : make.variable(name, part.type);
  std::optional<Statements> code = expand(result);
  if (!code) return std::nullopt;
  if (!is_void) code->insert(code->begin(), make.declare(result));
  if (is_all) return code;
  const auto whole_expr = [&](const Expr& expr) -> Node {
    if (&expr != &part) return nullptr;
    return is_void ? make.nothing() : make.load(result);
  };
  Stmt* rest = make.copy(stmt);
  rest->expr = rewrite(make.program(), *stmt.expr, {.whole_expr = whole_expr});
  code->push_back(rest);
  return code;
}

}  // namespace avx2cuda::ir
