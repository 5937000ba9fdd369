#include "ir/unnesting.h"

#include <llvm/ADT/STLExtras.h>

#include <span>

#include "ir/builtin.h"
#include "ir/effects.h"
#include "ir/rewrite.h"
#include "ir/walk.h"

namespace avx2cuda::ir {
namespace {

class Isolator {
 public:
  Isolator(Builder& make, const std::function<bool(const Expr&)>& is_wanted,
           const Expansion& expand)
      : make_(make), is_wanted_(is_wanted), expand_(expand) {}

  const Stmt* run(const Stmt& body) {
    const Stmt* result = isolated({&body}).front();
    return is_left_in(*result) ? nullptr : result;
  }

 private:
  [[nodiscard]] bool is_left(const Expr& node) const {
    return is_wanted_(node) && !expanded_.contains(&node);
  }
  [[nodiscard]] bool is_left_in(const Stmt& stmt) const {
    return contains(stmt, [&](const Expr& node) { return is_left(node); });
  }

  Statements isolated(const Statements& list) {
    Statements code;
    for (const Stmt* stmt : list) {
      if (!is_left_in(*stmt)) {
        code.push_back(stmt);
      } else if (const std::optional<Statements> parts = divided(*stmt)) {
        llvm::append_range(code, isolated(*parts));
      } else {
        Stmt* copy = make_.copy(*stmt);
        copy->children = isolated(stmt->children);
        for (const Stmt** part : {&copy->body, &copy->otherwise}) {
          if (*part != nullptr) *part = isolated({*part}).front();
        }
        code.push_back(copy);
      }
    }
    return code;
  }

  // Nothing if only statements inside it have such nodes.
  std::optional<Statements> divided(const Stmt& stmt) {
    make_.here = stmt.location;
    if (stmt.is_loop()) return with_plain_header(stmt);
    const Node part = stmt.expr == nullptr
                          ? nullptr
                          : first_part(*stmt.expr, [&](const Expr& node) { return is_left(node); });
    if (part == nullptr) return std::nullopt;
    return unnested(make_, stmt, *part, [&](const Variable* result) -> std::optional<Statements> {
      if (!is_wanted_(*part)) return choice_as_statements(make_, *part, result);
      expanded_.insert(part);
      return expand_(*part, result);
    });
  }

  std::optional<Statements> with_plain_header(const Stmt& loop) {
    Stmt* plain = make_.copy(loop);
    if (!is_left_in({.expr = loop.expr, .step = loop.step})) {
      if (!is_left_in({.children = loop.children})) return std::nullopt;
      Statements parts = std::exchange(plain->children, {});
      parts.push_back(plain);
      return Statements{make_.block(parts)};
    }
    const Variable* is_later = make_.variable("is_later", make_.types().boolean());
    Statements later;
    Statements body;
    if (loop.step != nullptr) later.push_back(make_.evaluate(loop.step));
    if (loop.expr != nullptr) {
      (loop.kind == StmtKind::DoWhile ? later : body)
          .push_back(
              make_.branch(make_.unary(Op::Not, loop.expr), {make_.statement(StmtKind::Break)}));
    }
    if (!later.empty()) body.insert(body.begin(), make_.branch(make_.load(is_later), later));
    body.push_back(loop.body);
    plain->kind = StmtKind::For;
    plain->children.push_back(make_.declare(is_later, make_.zero(is_later->type)));
    plain->expr = nullptr;
    plain->step = make_.assign(make_.local(is_later), make_.integer(is_later->type, 1));
    plain->body = make_.block(body);
    return Statements{plain};
  }

  Builder& make_;
  const std::function<bool(const Expr&)>& is_wanted_;
  const Expansion& expand_;
  std::set<Node> expanded_;
};

}  // namespace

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

const Stmt* isolate(Builder& make, const Stmt& body,
                    const std::function<bool(const Expr&)>& is_wanted, const Expansion& expand) {
  return Isolator(make, is_wanted, expand).run(body);
}

}  // namespace avx2cuda::ir
