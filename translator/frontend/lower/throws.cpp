#include "frontend/lower/throws.h"

#include "ir/builtin.h"
#include "ir/unnesting.h"

namespace avx2cuda::frontend {
namespace {

class ThrowTester {
 public:
  ThrowTester(Builder& make, Node thrown, const ir::Stmt& exit)
      : make_(make), thrown_(thrown), exit_(exit) {}

  const ir::Stmt* run(const ir::Stmt& body) {
    const ir::Stmt* result = tested({&body}).front();
    return is_left_in(*result) ? nullptr : result;
  }

 private:
  [[nodiscard]] bool is_left(const ir::Expr& node) const {
    return may_throw(node) && !tested_.contains(&node);
  }
  [[nodiscard]] bool is_left_in(const ir::Stmt& stmt) const {
    return contains(stmt, [&](const ir::Expr& node) { return is_left(node); });
  }

  ir::Statements tested(const ir::Statements& list) {
    ir::Statements code;
    for (const ir::Stmt* stmt : list) {
      if (!is_left_in(*stmt)) {
        code.push_back(stmt);
      } else if (const std::optional<ir::Statements> parts = divided(*stmt)) {
        llvm::append_range(code, tested(*parts));
      } else {
        ir::Stmt* copy = make_.copy(*stmt);
        copy->children = tested(stmt->children);
        for (const ir::Stmt** part : {&copy->body, &copy->otherwise}) {
          if (*part != nullptr) *part = tested({*part}).front();
        }
        code.push_back(copy);
      }
    }
    return code;
  }

  // Nothing if only statements inside it may throw.
  std::optional<ir::Statements> divided(const ir::Stmt& stmt) {
    make_.here = stmt.location;
    if (stmt.is_loop()) return with_plain_header(stmt);
    const Node part =
        stmt.expr == nullptr
            ? nullptr
            : first_part(*stmt.expr, [&](const ir::Expr& node) { return is_left(node); });
    if (part == nullptr) return std::nullopt;
    return unnested(make_, stmt, *part, [&](const ir::Variable* result) {
      return may_throw(*part) ? with_test(*part, result)
                              : choice_as_statements(make_, *part, result);
    });
  }

  std::optional<ir::Statements> with_plain_header(const ir::Stmt& loop) {
    ir::Stmt* plain = make_.copy(loop);
    if (!is_left_in({.expr = loop.expr, .step = loop.step})) {
      if (!is_left_in({.children = loop.children})) return std::nullopt;
      ir::Statements parts = std::exchange(plain->children, {});
      parts.push_back(plain);
      return ir::Statements{make_.block(parts)};
    }
    const ir::Variable* is_later = make_.variable("is_later", make_.types().boolean());
    ir::Statements later;
    ir::Statements body;
    if (loop.step != nullptr) later.push_back(make_.evaluate(loop.step));
    if (loop.expr != nullptr) {
      (loop.kind == ir::StmtKind::DoWhile ? later : body)
          .push_back(make_.branch(make_.unary(ir::Op::Not, loop.expr),
                                  {make_.statement(ir::StmtKind::Break)}));
    }
    if (!later.empty()) body.insert(body.begin(), make_.branch(make_.load(is_later), later));
    body.push_back(loop.body);
    plain->kind = ir::StmtKind::For;
    plain->children.push_back(make_.declare(is_later, make_.zero(is_later->type)));
    plain->expr = nullptr;
    plain->step = make_.assign(make_.local(is_later), make_.integer(is_later->type, 1));
    plain->body = make_.block(body);
    return ir::Statements{plain};
  }

  std::optional<ir::Statements> with_test(const ir::Expr& call, const ir::Variable* result) {
    tested_.insert(&call);
    ir::Renaming renaming;
    const ir::Stmt* exit = make_.fresh(exit_, renaming);
    Node first = yield(make_, result, &call)->expr;
    if (call.function == nullptr) {
      // In one statement, so that no kernel ends between the two.
      const bool is_sure = (call.bits & ir::builtin::kAlwaysThrows) != 0;
      const Node has_thrown = is_sure ? make_.integer(thrown_->type, 1)
                                      : make_.builtin(ir::builtin::kHasThrown, thrown_->type, {});
      first = make_.comma(first, make_.assign(make_.substitute(thrown_), has_thrown));
      if (is_sure) return ir::Statements{make_.evaluate(first), exit};
    }
    // The last of these only tells the analysis what it cannot see for itself.
    return ir::Statements{make_.evaluate(first),
                          make_.branch(make_.load(make_.substitute(thrown_)), {exit}),
                          make_.store(make_.substitute(thrown_), make_.zero(thrown_->type))};
  }

  Builder& make_;
  Node thrown_;
  const ir::Stmt& exit_;
  std::set<Node> tested_;
};

}  // namespace

bool may_throw(const ir::Expr& node) {
  if (node.function != nullptr) return node.function->may_throw;
  return node.builtin == ir::builtin::kHostCall && (node.bits & ir::builtin::kMayThrow) != 0;
}

const ir::Stmt* test_for_throws(Builder& make, const ir::Stmt& body, Node thrown,
                                const ir::Stmt& exit) {
  return ThrowTester(make, thrown, exit).run(body);
}

}  // namespace avx2cuda::frontend
