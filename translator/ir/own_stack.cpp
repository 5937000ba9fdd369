#include "ir/own_stack.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include "ir/builtin.h"
#include "ir/rewrite.h"
#include "ir/unnesting.h"
#include "ir/walk.h"

namespace avx2cuda::ir {
namespace {

// As much as a thread has on Linux.
constexpr std::uint64_t kStackBytes = std::uint64_t{8} << 20;
constexpr std::uint64_t kMostLevels = 1 << 16;

class StackMaker {
 public:
  StackMaker(Program& program, Function& function, const RecursiveCalls& calls)
      : make_(program), function_(function), calls_(calls) {}

  bool run() {
    make_.here = function_.location;
    for (const Variable* parameter : function_.parameters) make_.avoid_name(parameter->name);
    const Type* integer = make_.types().integer(4, true);
    depth_ = make_.variable("depth", integer);
    caller_ = make_.variable("caller", integer);
    leave_ = make_.name("leave");
    const Member& first = member(*calls_.at(&function_));
    // NOLINTNEXTLINE(modernize-loop-convert): it grows.
    for (std::size_t next = 0; next < members_.size(); ++next) {
      if (!isolate_calls(members_[next])) return false;
    }
    lay_out();

    Statements code = {make_.declare(levels_), make_.declare(depth_, number(0))};
    for (const Member& each : members_) {
      if (each.result != nullptr) code.push_back(make_.declare(each.result));
    }
    for (const auto [own, given] : llvm::zip(first.parameters, function_.parameters))
      code.push_back(make_.store(in_level(own, 0), make_.load(given)));
    code.push_back(make_.store(in_level(caller_, 0), number(0)));
    for (const Member& each : members_)
      code.insert(code.end(), {label(each.label), on_stack(each), jump(leave_)});
    make_.here = function_.location;
    code.insert(code.end(), {label(leave_), move_depth(Op::Sub)});
    for (const auto [index, call] : llvm::enumerate(sites_)) {
      const Node is_it =
          make_.binary(Op::Equal, make_.load(in_level(caller_, 1)), number(index + 1));
      code.push_back(make_.branch(is_it, {jump(call.label)}));
    }
    if (first.result != nullptr)
      code.push_back(make_.statement(StmtKind::Return, make_.load(first.result)));
    function_.body = make_.block(code);
    return true;
  }

 private:
  struct Member {
    const Function* source = nullptr;
    std::string label{};
    Variables parameters{};
    const Variable* result = nullptr;
    const Stmt* body = nullptr;
  };
  struct Site {
    const Member* callee = nullptr;
    const Variable* result = nullptr;
    std::string label{};  // At which the caller goes on.
  };

  [[nodiscard]] bool is_recursive(const Expr& node) const { return calls_.contains(node.function); }
  Node number(std::uint64_t value) { return make_.integer(depth_->type, value); }

  const Stmt* to_label(StmtKind kind, const std::string& name) {
    Stmt* stmt = make_.statement(kind);
    stmt->label = name;
    return stmt;
  }
  const Stmt* label(const std::string& name) { return to_label(StmtKind::Label, name); }
  const Stmt* jump(const std::string& name) { return to_label(StmtKind::Goto, name); }
  const Stmt* move_depth(Op op) {
    return make_.evaluate(make_.update(op, make_.local(depth_), number(1), depth_->type));
  }

  const Member& member(const Function& source) {
    const auto known = std::ranges::find(members_, &source, &Member::source);
    if (known != members_.end()) return *known;
    Member& made = members_.emplace_back(&source, make_.name("enter_" + source.name));
    Renaming renaming;
    for (const Variable* parameter : source.parameters)
      made.parameters.push_back(make_.fresh(*parameter, renaming));
    if (!source.result->is(TypeKind::Void))
      made.result = make_.variable(source.name + "_result", source.result);
    made.body = make_.fresh(*source.body, renaming);
    return made;
  }

  // Each becomes a statement, which names its site by its label.
  bool isolate_calls(Member& caller) {
    const auto as_site = [&](const Expr& call, const Variable* result) -> Statements {
      Stmt* stmt = make_.evaluate(&call);
      stmt->label = make_.name("after_call");
      sites_.push_back({&member(*calls_.at(call.function)), result, stmt->label});
      return {stmt};
    };
    const auto is_wanted = [&](const Expr& node) { return is_recursive(node); };
    caller.body = isolate(make_, *caller.body, is_wanted, as_site);
    if (caller.body == nullptr) return false;
    for (const Variable* parameter : caller.parameters) fields_[parameter];
    // What is declared in a statement without such a call ends before the next one.
    walk(*caller.body, {.on_stmt = [&](const Stmt& stmt) {
      if (!contains(stmt, is_wanted)) return;
      for (const Stmt* child : stmt.children) {
        if (child->kind == StmtKind::Declare) fields_[child->variable];
      }
    }});
    return true;
  }

  void lay_out() {
    fields_[caller_];
    auto* level = make_.program().make<Record>();
    level->name = make_.program().names.global(function_.name + "_level");
    level->fields.reserve(fields_.size());
    for (auto& [variable, field] : fields_) {
      const std::uint64_t alignment = std::max(variable->alignment, variable->type->alignment);
      level->alignment = std::max(level->alignment, alignment);
      field = &level->fields.emplace_back(variable->name, variable->type,
                                          llvm::alignTo(level->size, alignment));
      level->size = field->offset + variable->type->size;
    }
    level->size = llvm::alignTo(level->size, level->alignment);
    const std::uint64_t count =
        std::clamp<std::uint64_t>(kStackBytes / level->size, 2, kMostLevels);
    levels_ =
        make_.variable("levels", make_.types().array_of(make_.types().record_type(*level), count));
  }

  Node in_level(const Variable* variable, std::uint64_t deeper) {
    Node index = make_.load(depth_);
    if (deeper != 0) index = make_.binary(Op::Add, index, number(deeper));
    return make_.member(make_.index(make_.decay(make_.local(levels_)), index),
                        fields_.lookup(variable));
  }

  const Stmt* call_at(const Site& site, const Nodes& arguments) {
    const std::uint64_t count = levels_->type->count;
    const Node overflow = make_.named(make_.builtin(builtin::kFail, make_.types().void_type(), {}),
                                      "the calls of '" + function_.source_name + "' nest over " +
                                          std::to_string(count) + " deep");
    Statements code = {make_.branch(make_.binary(Op::Equal, make_.load(depth_), number(count - 1)),
                                    {make_.evaluate(overflow)})};
    for (const auto [parameter, argument] : llvm::zip(site.callee->parameters, arguments))
      code.push_back(make_.store(in_level(parameter, 1), argument));
    code.insert(code.end(), {make_.store(in_level(caller_, 1), number(&site - sites_.data() + 1)),
                             move_depth(Op::Add), jump(site.callee->label), label(site.label)});
    code.push_back(site.result != nullptr
                       ? make_.store(in_level(site.result, 0), make_.load(site.callee->result))
                       : make_.block({}));
    return make_.block(code);
  }

  const Stmt* on_stack(const Member& owner) {
    const auto whole_expr = [&](const Expr& expr) -> Node {
      make_.here = expr.location;
      return fields_.contains(expr.variable) ? in_level(expr.variable, 0) : nullptr;
    };
    const auto on_stmt = [&](const Stmt& stmt) -> const Stmt* {
      make_.here = stmt.location;
      if (stmt.kind == StmtKind::Return) {
        if (owner.result == nullptr || stmt.expr == nullptr) return jump(leave_);
        return make_.block({make_.store(make_.local(owner.result), stmt.expr), jump(leave_)});
      }
      if (fields_.contains(stmt.variable)) {
        return make_.evaluate(stmt.expr != nullptr
                                  ? make_.initialize(in_level(stmt.variable, 0), stmt.expr)
                                  : make_.nothing());
      }
      if (stmt.kind == StmtKind::Evaluate && !stmt.label.empty())
        return call_at(*std::ranges::find(sites_, stmt.label, &Site::label), stmt.expr->operands);
      Stmt* copy = make_.copy(stmt);
      copy->promise = {};
      std::erase_if(copy->children, [](const Stmt* child) {
        return child->kind == StmtKind::Evaluate && is_nothing(child->expr);
      });
      return copy;
    };
    return rewrite(make_.program(), *owner.body, {.whole_expr = whole_expr, .on_stmt = on_stmt});
  }

  Builder make_;
  Function& function_;
  const RecursiveCalls& calls_;
  std::deque<Member> members_;
  std::vector<Site> sites_;
  llvm::MapVector<const Variable*, const Field*> fields_;
  const Variable* levels_ = nullptr;
  const Variable* depth_ = nullptr;
  const Variable* caller_ = nullptr;  // The number of a site, from 1.
  std::string leave_;
};

}  // namespace

bool give_own_stack(Program& program, Function& function, const RecursiveCalls& calls) {
  return StackMaker(program, function, calls).run();
}

}  // namespace avx2cuda::ir
