#include "floats/speculation.h"

#include <llvm/ADT/STLExtras.h>

#include "floats/liveness.h"
#include "ir/builtin.h"
#include "ir/rewrite.h"
#include "ir/walk.h"

namespace avx2cuda::floats {
namespace {

using ir::ExprKind;
using ir::Nodes;
using ir::StmtKind;
using ir::TypeKind;

// Larger bodies are left to correct each operation, so that translation stays quick.
constexpr std::uint64_t kLargestBody = 500'000;
constexpr double kOperationsPerTest = 1.5;

// Adds the value of each float, and each vector of floats, in the place.
void add_floats(ir::Builder& make, const ir::Expr* place, Nodes& values) {
  const ir::Type& type = *place->type;
  if (!has_floats(type)) return;
  if (type.is(TypeKind::Record)) {
    for (const ir::Field& field : type.record->fields)
      add_floats(make, make.member(place, &field), values);
  } else if (type.is(TypeKind::Array)) {
    for (std::uint64_t k = 0; k < type.count; ++k) {
      const ir::Node position = make.integer(make.types().integer(4, true), k);
      add_floats(make, make.index(make.decay(place), position), values);
    }
  } else {
    values.push_back(make.load(place));
  }
}

const ir::Expr* calling(ir::Program& program, const ir::Expr& call, const ir::Function* callee) {
  if (callee == call.function) return &call;
  ir::Expr* copy = program.make(call);
  copy->function = callee;
  return copy;
}

bool can_change(const ir::Function& function, const ir::Variable& parameter) {
  int other_uses = 0;
  ir::walk(*function.body, {.on_expr = [&](const ir::Expr& expr) {
    if (expr.variable == &parameter) ++other_uses;
    if (expr.kind == ExprKind::Load && expr.operands[0]->variable == &parameter) --other_uses;
  }});
  return other_uses != 0;
}

}  // namespace

// Rewrites the statements of one function.
class Speculation::Body {
 public:
  Body(Speculation& owner, const ir::Stmt& whole, const Variables& given, const Owned& owned)
      : owner_(owner), program_(owner.program_), make_(program_) {
    const Reach reach = owner.reaches_.of(whole);
    is_divided_ = reach.computes && reach.size <= kLargestBody;
    if (!is_divided_) return;
    for (const auto& [position, variable] : llvm::enumerate(given)) {
      if (llvm::is_contained(owned, position)) {
        adopt_target(*variable);
      } else {
        flow_.assume_anything(*variable);
      }
      make_.avoid_name(variable->name);
    }
    make_.avoid_names_in(whole);
    has_labels_ = contains(whole, [](const ir::Stmt& stmt) {
      return stmt.kind == StmtKind::Label || stmt.kind == StmtKind::Case;
    });
    flow_.settle(whole);
    holders_ = flow_.holders();
    is_divided_ = !flow_.is_exhausted();
  }

  // In a chain, a test waits for nothing, and a correction holds up the next operation.
  double operations_per_test = kOperationsPerTest;

  const ir::Stmt* rewrite(const ir::Stmt& whole) { return descend(whole, Liveness(has_labels_)); }

 private:
  // Moves `after` back to the start of the list.
  Statements rewrite(const Statements& list, Liveness& after) {
    const std::vector<Stretch> stretches =
        is_divided_ ? find_stretches(make_, flow_, list)
                    : std::vector<Stretch>{{.statements = list, .can_repeat = true}};
    Statements reversed;
    for (const Stretch& stretch : llvm::reverse(stretches)) {
      const Statements made = stretch.can_repeat
                                  ? speculated(stretch, after)
                                  : Statements{descend(*stretch.statements[0], after)};
      llvm::append_range(reversed, llvm::reverse(made));
      for (const ir::Stmt* stmt : llvm::reverse(stretch.statements)) after.step_back(*stmt);
    }
    return {reversed.rbegin(), reversed.rend()};
  }

  // The object then counts as a variable, as when a member function accumulates in `*this`.
  void adopt_target(const ir::Variable& pointer) {
    const ir::Variable* object = program_.make(ir::Variable{.type = pointer.type->element});
    flow_.assume_target(pointer, *object);
    adopted_[object] = make_.deref(make_.load(&pointer));
  }

  Owned owned_by(const ir::Expr& call) {
    Owned owned;
    for (const auto& [position, parameter] : llvm::enumerate(call.function->parameters)) {
      const ir::Type* target =
          parameter->type->is(TypeKind::Pointer) ? parameter->type->element : nullptr;
      if (!is_divided_ || target == nullptr || target->is_const || !has_floats(*target) ||
          target->size > kLargestVariable) {
        continue;
      }
      Nodes others = call.operands;
      others.erase(others.begin() + static_cast<std::ptrdiff_t>(position));
      const ir::Variable* object = flow_.sole_target(*call.operands[position], others);
      if (object != nullptr && is_alike(*object->type, *target) &&
          !can_change(*call.function, *parameter))
        owned.push_back(position);
    }
    return owned;
  }

  template <class Node>
  const Node* as_it_is(const Node& node) {
    return ir::rewrite(
        program_, node, {.on_expr = [&](const ir::Expr& expr, const ir::Expr& original) {
          if (expr.function == nullptr || !owner_.reaches_.of(*expr.function).computes)
            return &expr;
          return calling(program_, expr, owner_.of(*expr.function, owned_by(original)));
        }});
  }

  const ir::Stmt* descend(const ir::Stmt& stmt, const Liveness& after) {
    ir::Stmt* copy = program_.make(stmt);
    Liveness inside = after.inside(stmt);
    if (stmt.kind == StmtKind::Block) {
      copy->children = rewrite(stmt.children, inside);
      return copy;
    }
    for (const ir::Stmt*& child : copy->children) child = as_it_is(*child);
    for (const ir::Expr** expr : {&copy->expr, &copy->step}) {
      if (*expr != nullptr) *expr = as_it_is(**expr);
    }
    for (const ir::Stmt** block : {&copy->body, &copy->otherwise}) {
      if (*block != nullptr) *block = descend(**block, inside);
    }
    return copy;
  }

  // The variables that a stretch declares, and those of them that later code can reach.
  struct Scope {
    VariableSet declared{};
    VariableSet lasting{};
  };

  Scope scope_of(const Stretch& stretch, const Liveness& after) const {
    Scope scope;
    for (const ir::Stmt* stmt : stretch.statements) {
      ir::walk(*stmt, {.on_stmt = [&](const ir::Stmt& inner) {
        if (inner.variable != nullptr) scope.declared.insert(inner.variable);
      }});
    }
    for (std::size_t known = SIZE_MAX; known != scope.lasting.size();) {
      known = scope.lasting.size();
      for (const ir::Stmt* stmt : stretch.statements) {
        if (stmt->variable == nullptr) continue;
        const auto [first, last] = holders_.equal_range(stmt->variable);
        const bool is_held = std::any_of(first, last, [&](const auto& entry) {
          return !scope.declared.contains(entry.second) || scope.lasting.contains(entry.second);
        });
        if (is_held || after.is_mentioned(*stmt->variable)) scope.lasting.insert(stmt->variable);
      }
    }
    return scope;
  }

  Statements speculated(const Stretch& stretch, const Liveness& after) {
    const Scope scope = stretch.arithmetic > 0 ? scope_of(stretch, after) : Scope{};
    const auto is_needed = [&](const ir::Variable* variable, const Liveness& liveness) {
      return !scope.declared.contains(variable) &&
             (holders_.contains(variable) || liveness.is_live(*variable));
    };
    Nodes results;
    for (const ir::Variable* variable : stretch.computed) {
      if (scope.lasting.contains(variable) || is_needed(variable, after))
        add_floats(make_, local(*variable), results);
    }
    Statements made;
    if (stretch.arithmetic <=
        operations_per_test * static_cast<double>(results.size() + stretch.watched.size())) {
      for (const ir::Stmt* stmt : stretch.statements) made.push_back(as_it_is(*stmt));
      return made;
    }

    ir::Stmt* body = program_.make<ir::Stmt>();
    Copies copies;
    std::vector<const void*> parts;
    for (const ir::Stmt* original : stretch.statements) {
      const ir::Stmt* stmt = owner_.within_speculation(*original, stretch.watched, copies, parts);
      if (scope.lasting.contains(stmt->variable)) {
        made.push_back(make_.declare(stmt->variable));
        if (stmt->expr == nullptr) continue;
        stmt = as_assignment(*stmt);
      }
      body->children.push_back(stmt);
    }
    ir::Stmt* whole = program_.make(ir::Stmt{.kind = StmtKind::Speculate, .body = body});
    made.push_back(whole);
    if (results.empty() && stretch.watched.empty()) return made;
    whole->expr = make_.builtin(ir::builtin::kAnyNan, make_.types().boolean(), results);
    Liveness before = after.blank();
    for (const ir::Stmt* stmt : llvm::reverse(stretch.statements)) before.step_back(*stmt);
    for (const ir::Variable* variable : stretch.written) {
      if (is_needed(variable, before)) whole->children.push_back(make_.evaluate(local(*variable)));
    }
    return made;
  }

  const ir::Expr* local(const ir::Variable& variable) {
    if (const auto found = adopted_.find(&variable); found != adopted_.end()) return found->second;
    return make_.local(&variable);
  }

  const ir::Stmt* as_assignment(const ir::Stmt& declaration) {
    ir::Stmt* stmt = program_.make(declaration);
    stmt->kind = StmtKind::Evaluate;
    stmt->variable = nullptr;
    stmt->expr = make_.assign(local(*declaration.variable), stmt->expr);
    return stmt;
  }

  Speculation& owner_;
  ir::Program& program_;
  ir::Builder make_;
  NanFlow flow_;
  std::unordered_multimap<const ir::Variable*, const ir::Variable*> holders_;
  std::map<const ir::Variable*, const ir::Expr*> adopted_;  // With their places.
  bool is_divided_ = false;
  bool has_labels_ = false;
};

const ir::Function* Speculation::of(const ir::Function& function, const Owned& owned) {
  if (!reaches_.of(function).computes) return &function;
  if (const auto found = outer_copies_.find({&function, owned}); found != outer_copies_.end())
    return found->second;
  ir::Function* copy = program_.make(function);
  Body body(*this, *function.body, function.parameters, owned);
  if (function.is_chain) body.operations_per_test = 0;
  copy->body = body.rewrite(*function.body);
  return outer_copies_[{&function, owned}] = copy;
}

const ir::Stmt* Speculation::within_speculation(const ir::Stmt& stmt, const Watched& watched,
                                                Copies& copies, std::vector<const void*>& parts) {
  return ir::rewrite(
      program_, stmt, {.on_expr = [&](const ir::Expr& expr, const ir::Expr& original) {
        const ir::Expr* result = &expr;
        if (expr.function != nullptr) {
          result = calling(program_, expr, within_speculation(*expr.function, watched, copies));
          parts.push_back(result->function);
        }
        if (!watched.contains(&original)) return result;
        parts.push_back(&original);
        return ir::Builder(program_).builtin(ir::builtin::kWatch, expr.type, {result});
      }});
}

const ir::Function* Speculation::within_speculation(const ir::Function& function,
                                                    const Watched& watched, Copies& copies) {
  if (const auto found = copies.find(&function); found != copies.end()) return found->second;
  if (watched.empty() && !reaches_.of(function).computes) return &function;
  std::vector<const void*> parts = {&function};
  const ir::Stmt* body = within_speculation(*function.body, watched, copies, parts);
  if (body == function.body && !reaches_.of(function).computes)
    return copies[&function] = &function;
  const ir::Function*& shared = inner_copies_[parts];
  if (shared == nullptr) {
    ir::Function* copy = program_.make(function);
    copy->body = body;
    copy->is_speculated = true;
    copy->watches |= contains(*body, [](const ir::Expr& expr) {
      return expr.builtin == ir::builtin::kWatch ||
             (expr.function != nullptr && expr.function->watches);
    });
    shared = copy;
  }
  return copies[&function] = shared;
}

}  // namespace avx2cuda::floats
