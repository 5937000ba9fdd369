#include "frontend/lower/sequencer.h"

namespace avx2cuda::frontend {
namespace {

using ir::ExprKind;
using ir::StmtKind;

// Whether the kind itself says when, or if, the operands after the first are evaluated.
bool is_sequenced(const ir::Expr& expr) {
  if (expr.kind == ExprKind::Conditional) return expr.operands[0]->type->is(ir::TypeKind::Bool);
  return expr.kind == ExprKind::LogicalAnd || expr.kind == ExprKind::LogicalOr ||
         expr.kind == ExprKind::Comma;
}

bool stores_to(Node expr, Node place) {
  const ir::Variable* variable = root_of(place)->variable;
  return variable != nullptr && contains(*expr, [&](const ir::Expr& node) {
           return is_store(node) && root_of(node.operands[0])->variable == variable;
         });
}

// What an operand touches, as far as the order of evaluation depends on it.
struct Touches {
  // Null stands for all memory.
  std::set<const ir::Variable*> touched{};
  std::set<const ir::Variable*> written{};
  bool jumps = false;  // Perhaps out of a statement expression, past the other operands.

  void add(const Touches& other) {
    jumps |= other.jumps;
    touched.insert(other.touched.begin(), other.touched.end());
    written.insert(other.written.begin(), other.written.end());
  }

  [[nodiscard]] bool disturbs(const Touches& other) const {
    return (jumps && (other.jumps || !other.touched.empty())) ||
           llvm::any_of(written, [&](auto* variable) { return other.touched.contains(variable); });
  }
};

class Sequencer {
 public:
  using List = std::vector<ir::Stmt*>;

  Sequencer(const ir::Stmt& body, Builder& make) : make_(make) {
    ir::walk(body, {.on_expr = [&](const ir::Expr& expr) {
               if (expr.kind != ExprKind::AddressOf && expr.kind != ExprKind::Decay) return;
               if (const auto* variable = root_of(expr.operands[0])->variable) {
                 exposed_.insert(variable);
               }
             }});
  }

  ir::Stmt* block(const ir::Stmt& source) {
    List out;
    for (const ir::Stmt* child : source.children) add(*child, out);
    ir::Stmt* result = make_.copy(source);
    result->children.assign(out.begin(), out.end());
    return result;
  }

 private:
  void add(const ir::Stmt& source, List& out) {
    if (source.kind == StmtKind::Block) return out.push_back(block(source));
    if (source.is_jump()) ++effects_;
    const std::size_t first = out.size();
    if (source.kind == StmtKind::Evaluate) {
      evaluate(order(source.expr), out);
    } else {
      ir::Stmt* stmt = block(source);
      if (stmt->expr != nullptr) {
        stmt->expr = stmt->is_loop() ? order(stmt->expr) : hoist(order(stmt->expr), out);
        declare_temporaries(stmt->expr, out);
      }
      if (stmt->step != nullptr) declare_temporaries(stmt->step = order(stmt->step), out);
      if (stmt->body != nullptr) stmt->body = block(*stmt->body);
      if (stmt->otherwise != nullptr) stmt->otherwise = block(*stmt->otherwise);
      stmt->comments_before.clear();
      stmt->blank_line_before = false;
      out.push_back(stmt);
    }
    if (out.size() == first) return;
    out[first]->comments_before = source.comments_before;
    out[first]->blank_line_before = source.blank_line_before;
    out.back()->comments_after = source.comments_after;
  }

  // Afterwards the operands of each node commute.
  Node order(Node expr) {
    if (expr->kind == ExprKind::Statements) return order_statements(*expr);
    if (is_undeclared(expr->variable)) awaited_.insert(expr->variable);
    const std::size_t earlier_effects = effects_;
    Nodes operands;
    for (const Node operand : expr->operands) operands.push_back(order(operand));
    make_.here = expr->location;
    Nodes steps;
    if (operands.size() > 1 && !is_sequenced(*expr) && effects_ != earlier_effects) {
      const bool flips = is_store(*expr) != make_.reversed.contains(expr);
      if (flips) std::ranges::reverse(operands);
      // `i = i++` is defined in C++17, but compilers warn of it.
      const bool needs_old = expr->kind == ExprKind::Update ||
                             (is_store(*expr) && stores_to(expr->operands[1], expr->operands[0]));
      separate(operands, needs_old, steps);
      if (flips) std::ranges::reverse(operands);
    }
    if (is_store(*expr) || writes_through_pointer(*expr)) ++effects_;
    return make_.after(steps, make_.rebuild(*expr, std::move(operands)));
  }

  // For a place, what finding it touches. A temporary belongs to one operand.
  [[nodiscard]] Touches touches_of(const ir::Expr& expr) const {
    Touches found;
    const auto touch = [&](const ir::Variable* variable, bool writes) {
      found.touched.insert(variable);
      if (writes) found.written.insert(variable);
    };
    const auto on_expr = [&](const ir::Expr& node) {
      const ir::Effect effect = effect_of(node);
      if (node.kind == ExprKind::Load || effect.stored != nullptr) {
        const Node root = root_of(node.operands[0]);
        if (root->kind == ExprKind::Global || make_.temporaries.contains(root->variable)) return;
        touch(exposed_.contains(root->variable) ? nullptr : root->variable, is_store(node));
      } else if (node.function != nullptr || !effect.reads.empty() || !effect.writes.empty()) {
        touch(nullptr, writes_through_pointer(node));
      }
    };
    const auto on_stmt = [&](const ir::Stmt& stmt) { found.jumps |= stmt.is_jump(); };
    ir::walk(expr, {.on_stmt = on_stmt, .on_expr = on_expr});
    return found;
  }

  // Evaluates early each operand that does not commute with a later one.
  void separate(Nodes& operands, bool reads_place, Nodes& steps) {
    std::vector<bool> conflicts(operands.size());
    Touches later;
    for (std::size_t i = operands.size(); i-- > 0;) {
      const bool is_read = reads_place && operands[i]->is_place();
      const Touches own = touches_of(is_read ? *make_.load(operands[i]) : *operands[i]);
      conflicts[i] = own.disturbs(later) || later.disturbs(own);
      later.add(own);
    }
    for (auto [operand, conflict] : llvm::zip(operands, conflicts)) {
      if (!conflict) continue;
      operand = operand->is_place() ? make_.pinned(operand, steps) : make_.stable(operand, steps);
    }
  }

  // What the expression around them has begun to use is declared there.
  Node order_statements(const ir::Expr& expr) {
    std::erase_if(awaited_, [&](const ir::Variable* each) { return !is_undeclared(each); });
    const std::set<const ir::Variable*> outer = awaited_;
    declared_.insert(outer.begin(), outer.end());
    const Node result = order_own_statements(expr);
    for (const ir::Variable* variable : outer) declared_.erase(variable);
    awaited_.insert(outer.begin(), outer.end());
    return result;
  }

  Node order_own_statements(const ir::Expr& expr) {
    ir::Stmt* body = block(*expr.body);
    ir::Expr* result = make_.node(expr.kind, expr.type);
    result->location = expr.location;
    result->body = body;
    if (expr.operands.empty()) return result;
    List out;
    result->operands = {hoist(order(expr.operands[0]), out)};
    declare_temporaries(result->operands[0], out);
    llvm::append_range(body->children, out);
    return result;
  }

  // Moves to `out` the steps that are certain to run.
  Node hoist(Node expr, List& out) {
    if (expr->kind == ExprKind::Comma) {
      evaluate(expr->operands[0], out);
      return hoist(expr->operands[1], out);
    }
    if (expr->kind == ExprKind::Statements) {
      // Names are unique in a function, so the scope can go.
      for (const ir::Stmt* child : expr->body->children) out.push_back(make_.copy(*child));
      return expr->operands.empty() ? make_.nothing() : expr->operands[0];
    }
    Nodes operands = expr->operands;
    for (Node& operand : operands) {
      operand = hoist(operand, out);
      if (is_sequenced(*expr)) break;
    }
    make_.here = expr->location;
    return operands == expr->operands ? expr : make_.rebuild(*expr, std::move(operands));
  }

  void evaluate(Node expr, List& out) {
    expr = hoist(expr, out);
    if (!has_effect(expr)) return;
    const Nodes& operands = expr->operands;
    if (expr->is_place() || expr->kind == ExprKind::Convert || expr->kind == ExprKind::Load ||
        expr->kind == ExprKind::AddressOf) {
      for (const Node operand : operands) evaluate(operand, out);
      return;
    }
    if (expr->kind == ExprKind::Conditional && expr->type->is(ir::TypeKind::Void)) {
      return branch(*expr, out);
    }
    const ir::Variable* target = expr->kind == ExprKind::Assign ? operands[0]->variable : nullptr;
    const bool declares = is_undeclared(target);
    declare_temporaries(declares ? operands[1] : expr, out);
    make_.here = expr->location;
    const bool is_first = declares && declared_.insert(target).second;
    out.push_back(is_first ? make_.declare(target, operands[1]) : make_.evaluate(expr));
  }

  void branch(const ir::Expr& choice, List& out) {
    const auto arm = [&](Node operand) {
      List steps;
      evaluate(operand, steps);
      return make_.block({steps.begin(), steps.end()});
    };
    Nodes operands = choice.operands;
    make_.here = choice.location;
    if (!has_effect(operands[1])) {
      operands = {make_.unary(ir::Op::Not, operands[0]), operands[2], operands[1]};
    }
    ir::Stmt* stmt = make_.statement(StmtKind::If, operands[0]);
    declare_temporaries(&choice, out);  // A compound literal outlives the arm that makes it.
    stmt->body = arm(operands[1]);
    if (has_effect(operands[2])) stmt->otherwise = arm(operands[2]);
    out.push_back(stmt);
  }

  void declare_temporaries(Node expr, List& out) {
    ir::walk(*expr, {.on_expr = [&](const ir::Expr& node) {
      if (!is_undeclared(node.variable)) return;
      declared_.insert(node.variable);
      make_.here = node.location;
      out.push_back(make_.declare(node.variable));
    }});
  }

  [[nodiscard]] bool is_undeclared(const ir::Variable* variable) const {
    return make_.temporaries.contains(variable) && !declared_.contains(variable);
  }

  Builder& make_;
  std::set<const ir::Variable*> exposed_;  // Pointers may reach these.
  std::set<const ir::Variable*> declared_;
  std::set<const ir::Variable*> awaited_;  // Temporaries whose declarations may be still to come.
  std::size_t effects_ = 0;                // Nodes so far that write or jump.
};

}  // namespace

const ir::Stmt* sequence(const ir::Stmt& body, Builder& make) {
  return Sequencer(body, make).block(body);
}

}  // namespace avx2cuda::frontend
