#include <llvm/ADT/STLExtras.h>

#include "analysis/executor/executor.h"
#include "ir/jumps.h"

namespace avx2cuda::analysis {
namespace {

using ir::StmtKind;

// Expressions that one function's analysis may evaluate: some seconds' worth.
constexpr std::uint64_t kBudget = 1'500'000;

}  // namespace

void Executor::spend(const ir::Location& location) {
  if (++spent_ > kBudget) throw Unanalysable{location, "it is too large to analyse"};
}

Effects Executor::recording(const std::function<void()>& code) {
  Effects outer = std::exchange(effects_, {});
  loaded_.clear();
  code();
  loaded_.clear();
  return std::exchange(effects_, std::move(outer));
}

Effects Executor::execute(const ir::Stmt& stmt) {
  Effects effects = recording([&] { run(stmt); });
  if (!jumps_.empty()) throw Unanalysable{stmt.location, "a jump leads into another statement"};
  return effects;
}

const Term* Executor::value_of(const ir::Expr& expr) {
  const Term* value = nullptr;
  recording([&] { value = evaluate(expr); });
  return value;
}

void Executor::set(const ir::Variable& variable, Bytes bytes, const Term* value) {
  if (!state.has(variable)) state.declare(variable, terms_.constant(0), ++time_);
  state.write(terms_, variable, {bytes, value, ++time_});
}

// Zero stands for the contents of a variable without an initialiser, which no program may rely on.
void Executor::declare(const ir::Variable& variable, const Term* value) {
  declared_.push_back(&variable);
  state.declare(variable, terms_.constant(0), ++time_);
  effects_.writes.push_back(
      {.variable = &variable, .bytes = Bytes::all_of(variable), .location = variable.location});
  if (value == nullptr) return;
  if (variable.type->is_integral() || variable.type->is(ir::TypeKind::Pointer))
    terms_.note_declaration(variable, value);
  being_declared_ = &variable;
  store(terms_.as_pointer(terms_.object(variable)), *variable.type, value, variable.location);
  being_declared_ = nullptr;
}

void Executor::forget_since(std::size_t declarations) {
  for (const ir::Variable* variable : llvm::drop_begin(declared_, declarations)) {
    state.forget(*variable);
  }
  declared_.resize(declarations);
}

void Executor::jump(const std::string& target) {
  if (!state.is_reachable) return;
  const auto [waiting, is_first] = jumps_.emplace(target, Jump{state});
  if (!is_first) waiting->second.state.merge(terms_, state);
  waiting->second.serial = ++jump_serial_;
  state.is_reachable = false;
}

void Executor::land(const std::string& target) {
  if (const auto waiting = jumps_.extract(target)) state.merge(terms_, waiting.mapped().state);
}

void Executor::keeping_guard(const std::function<void()>& code) {
  const TermList guard = state.guard;
  const bool was_reachable = state.is_reachable;
  const std::size_t waiting = jumps_.size();
  const std::uint64_t serial = jump_serial_;
  code();
  const bool is_closed = jumps_.size() == waiting && llvm::none_of(jumps_, [&](const auto& entry) {
                           return entry.second.serial > serial;
                         });
  if (is_closed && was_reachable) state.guard = guard;
}

void Executor::fork(const Term* condition, const std::function<void()>& then,
                    const std::function<void()>& otherwise) {
  keeping_guard([&] {
    State other = state;
    state.assume(condition);
    then();
    std::swap(state, other);
    state.assume(terms_.negation(condition));
    otherwise();
    std::swap(state, other);
    state.merge(terms_, other);
  });
}

void Executor::run_list(std::span<const ir::Stmt* const> list) {
  run_in_order(list);
  if (!awaited_in(list).empty()) run_again(list);
}

void Executor::run_in_order(std::span<const ir::Stmt* const> list) {
  while (!list.empty()) {
    run(*list[0]);
    const std::size_t reach = list[0]->kind == StmtKind::Label ? ir::backward_reach(list) : 0;
    if (reach != 0) {
      const std::span<const ir::Stmt* const> region = list.subspan(1, reach);
      for (const ir::Stmt* stmt : region) {
        if (stmt->kind != StmtKind::Declare) continue;
        pass_over(*stmt->variable);
        // A jump back to the label keeps what the variable holds.
        if (!state.has(*stmt->variable)) declare(*stmt->variable, nullptr);
      }
      enter_loop({list[0], region});
    }
    list = list.subspan(1 + reach);
  }
}

void Executor::run_switch(const ir::Stmt& stmt) {
  const Term* value = evaluate(*stmt.expr);
  auto outer_break = jumps_.extract("break");
  std::string default_target = "break";
  const Term* has_case = terms_.constant(0);
  for (const ir::Stmt* label : cases_in(*stmt.body)) {
    if (label->expr == nullptr) {
      default_target = target_of(*label);
      continue;
    }
    const Term* matches = terms_.equal(value, evaluate(*label->expr));
    State others = state;
    state.assume(matches);
    jump(target_of(*label));
    state = std::move(others);
    has_case = terms_.either(has_case, matches);
  }
  // Cases exclude each other, so only the default needs to know of them all.
  state.assume(terms_.negation(has_case));
  jump(default_target);
  run(*stmt.body);
  land("break");
  jumps_.insert(std::move(outer_break));
}

void Executor::run(const ir::Stmt& stmt) {
  if (stmt.kind == StmtKind::Label || stmt.kind == StmtKind::Case) return land(target_of(stmt));
  if (stmt.kind == StmtKind::Block) return keeping_guard([&] { run_list(stmt.children); });
  const auto run_if_any = [&](const ir::Stmt* part) {
    if (part != nullptr) run(*part);
  };
  if (stmt.kind == StmtKind::If) {
    // Dead code may still hold the target of a jump.
    const Term* condition = state.is_reachable ? evaluate(*stmt.expr) : terms_.constant(1);
    return fork(condition, [&] { run(*stmt.body); }, [&] { run_if_any(stmt.otherwise); });
  }
  if (stmt.kind == StmtKind::Declare) pass_over(*stmt.variable);
  if (!state.is_reachable && (stmt.body == nullptr || awaited_in({&stmt.body, 1}).empty())) return;
  spend(stmt.location);
  switch (stmt.kind) {
    case StmtKind::Declare:
      return declare(*stmt.variable, stmt.expr != nullptr ? evaluate(*stmt.expr) : nullptr);
    case StmtKind::Evaluate:
      evaluate(*stmt.expr);
      return;
    case StmtKind::Switch:
      return keeping_guard([&] { run_switch(stmt); });
    case StmtKind::Goto:
      return jump(stmt.label);
    case StmtKind::Break:
      return jump("break");
    case StmtKind::Continue:
      return jump("continue");
    case StmtKind::Return:
      if (stmt.expr != nullptr) {
        store(terms_.as_pointer(terms_.object(*result_)), *result_->type, evaluate(*stmt.expr),
              stmt.location);
      }
      return jump("return");
    default:
      run_list(stmt.children);
      return enter_loop({.stmt = &stmt});
  }
}

const Term* Executor::call(const ir::Expr& expr, const TermList& arguments) {
  const ir::Function& function = *expr.function;
  if (function.is_opaque) return opaque_call(expr, arguments);
  const ir::Variable& result =
      results_.try_emplace(&function, ir::Variable{.name = "result", .type = function.result})
          .first->second;
  const std::size_t declarations = declared_.size();
  const auto reads = static_cast<std::ptrdiff_t>(effects_.reads.size());
  const auto writes = static_cast<std::ptrdiff_t>(effects_.writes.size());
  const TermList guard = state.guard;
  Jumps outer_jumps = std::exchange(jumps_, {});
  const ir::Variable* outer_result = std::exchange(result_, &result);

  const bool has_result = !function.result->is(ir::TypeKind::Void);
  if (has_result) declare(result, nullptr);
  for (const auto& [parameter, argument] : llvm::zip(function.parameters, arguments)) {
    declare(*parameter, argument);
  }
  run(*function.body);
  land("return");
  if (!jumps_.empty()) throw Unanalysable{function.location, "a jump leads into another statement"};
  const Term* value =
      has_result ? load(terms_.as_pointer(terms_.object(result)), *function.result, expr.location)
                 : terms_.constant(0);

  jumps_ = std::move(outer_jumps);
  result_ = outer_result;
  state.guard = guard;
  forget_since(declarations);
  for (auto [uses, first] : {std::pair(&effects_.reads, reads), {&effects_.writes, writes}}) {
    uses->erase(std::remove_if(uses->begin() + first, uses->end(),
                               [&](const LocalUse& use) { return !state.has(*use.variable); }),
                uses->end());
  }
  return value;
}

}  // namespace avx2cuda::analysis
