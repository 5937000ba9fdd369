// Statements and values. Places and memory are in value_flow_memory.cpp.
#include "floats/value_flow.h"

#include <llvm/ADT/STLExtras.h>

#include "floats/float_use.h"
#include "ir/builtin.h"
#include "ir/effects.h"
#include "ir/walk.h"

namespace avx2cuda::floats {
namespace {

using ir::ExprKind;
using ir::StmtKind;
using ir::TypeKind;

double weight_of(const ir::Expr& arithmetic) {
  if (arithmetic.kind == ExprKind::Builtin) return 2;
  return arithmetic.type->is(TypeKind::Vector) ? 1 : 0.25;
}

}  // namespace

bool ValueFlow::is_exhausted() const {
  constexpr std::uint64_t kMostSteps = 4'000'000;
  return clock_ > kMostSteps;
}

Trace ValueFlow::settle(const ir::Stmt& body) {
  trace_ = {};
  repeat([&] { visit(body); });
  return trace_;
}

Trace ValueFlow::run(const ir::Stmt& stmt) {
  trace_ = {};
  visit(stmt);
  return trace_;
}

Trace ValueFlow::run(const ir::Expr& expr, Contents& result) {
  trace_ = {};
  result = value(expr);
  return trace_;
}

void ValueFlow::expose(const Contents& value, const ir::Location& location) {
  if ((value.is_marked || value.is_doubtful) && !trace_.exposure) trace_.exposure = location;
}

void ValueFlow::repeat(const std::function<void()>& code) {
  constexpr double kLikelyTrips = 16;
  const double before = trace_.arithmetic;
  const std::uint64_t start = ++clock_;
  for (bool again = true; again && !is_exhausted();) {
    trace_.arithmetic = 0;
    const std::uint64_t earlier = std::exchange(oldest_change_, UINT64_MAX);
    code();
    again = oldest_change_ < start;
    oldest_change_ = std::min(oldest_change_, earlier);
  }
  trace_.arithmetic = before + (trace_.arithmetic * kLikelyTrips);
}

void ValueFlow::visit(const ir::Stmt& stmt) {
  if (is_exhausted()) return;
  for (const ir::Stmt* child : stmt.children) visit(*child);
  const auto parts = [&] {
    const Contents first = stmt.expr != nullptr ? value(*stmt.expr) : Contents{};
    if (stmt.kind == StmtKind::Declare) {
      declare(*stmt.variable, stmt.expr != nullptr ? &first : nullptr);
    } else if (stmt.kind == StmtKind::Return && depth_ > 0) {
      result_.absorb(first);
    } else if (stmt.kind != StmtKind::Evaluate) {
      expose(first, stmt.location);
    }
    if (stmt.body != nullptr) visit(*stmt.body);
    if (stmt.otherwise != nullptr) visit(*stmt.otherwise);
    if (stmt.step != nullptr) value(*stmt.step);
  };
  if (stmt.is_loop()) return repeat(parts);
  parts();
}

// A jump back makes a loop of any part of it.
void ValueFlow::visit_body(const ir::Stmt& body) {
  const auto is_label = [](const ir::Stmt& stmt) { return stmt.kind == StmtKind::Label; };
  if (!contains(body, is_label)) return visit(body);
  ir::walk(body, {.on_stmt = [&](const ir::Stmt& stmt) {
             if (stmt.variable != nullptr) cells_[stmt.variable] = {.birth = ++clock_};
           }});
  repeat([&] { visit(body); });
}

Contents ValueFlow::call(const ir::Expr& expr) {
  std::vector<Contents> arguments;
  arguments.reserve(expr.operands.size());
  for (const ir::Expr* operand : expr.operands) arguments.push_back(value(*operand));
  if (is_exhausted()) return {};
  for (const auto& [parameter, argument] : llvm::zip(expr.function->parameters, arguments))
    cells_[parameter] = {.contents = argument, .birth = ++clock_};
  Contents outer = std::exchange(result_, {.shape = BitShape::of_zero()});
  const std::uint64_t caller_began = std::exchange(call_began_, clock_);
  ++depth_;
  visit_body(*expr.function->body);
  --depth_;
  call_began_ = caller_began;
  return std::exchange(result_, std::move(outer));
}

Contents ValueFlow::value(const ir::Expr& expr) {
  ++clock_;
  const auto& operands = expr.operands;
  if (expr.is_place()) {
    place(expr);
    return {};
  }
  switch (expr.kind) {
    case ExprKind::Integer:
      if (expr.type->is(TypeKind::Pointer)) return {.targets = {{}}};
      [[fallthrough]];
    case ExprKind::Float:
    case ExprKind::Zero:
      return {.shape = BitShape::of_constant(expr)};
    case ExprKind::Aggregate:
      return aggregate(expr);
    case ExprKind::Load:
      return load(*operands[0], place(*operands[0]));
    case ExprKind::AddressOf:
    case ExprKind::Decay:
      return {.targets = place(*operands[0])};
    case ExprKind::Extract: {
      Contents whole = value(*operands[0]);
      if (operands.size() > 1) expose(value(*operands[1]), expr.location);
      if (expr.field != nullptr && operands[0]->type->record->is_union)
        whole = as_bytes(whole, expr.location);
      return part_of(whole, expr.field, *expr.type);
    }
    case ExprKind::PointerAdd: {
      const Contents pointer = value(*operands[0]);
      expose(value(*operands[1]), expr.location);
      return pointer;
    }
    case ExprKind::Conditional: {
      expose(value(*operands[0]), expr.location);
      Contents either = value(*operands[1]);
      either.absorb(value(*operands[2]));
      if (operands[0]->type->is(TypeKind::Vector))
        either.shape = either.shape.in_pieces(operands[0]->type->element->size);
      return either;
    }
    case ExprKind::Statements:
      visit(*expr.body);
      [[fallthrough]];
    case ExprKind::Comma: {
      Contents last;
      for (const ir::Expr* operand : operands) last = value(*operand);
      return last;
    }
    case ExprKind::Assign: {
      const Contents stored = value(*operands[1]);
      store(*operands[0], place(*operands[0]), stored);
      return stored;
    }
    case ExprKind::Call:
      return call(expr);
    default:
      return operation(expr);
  }
}

Contents ValueFlow::operation(const ir::Expr& expr) {
  if (expr.builtin == ir::builtin::kInDefaultModes) return value(*expr.operands[0]);
  const ir::Effect effect = effect_of(expr);
  trace_.may_fail |= effect.fails;
  trace_.writes_outside |= effect.sets_modes || effect.needs_host;
  if (use_of(expr) == ir::FloatUse::Computes) trace_.arithmetic += weight_of(expr);
  if (expr.kind == ExprKind::Update) {
    const Contents operand = value(*expr.operands[1]);
    const Place target = place(*expr.operands[0]);
    const Contents old = load(*expr.operands[0], target);
    Contents updated = operate(expr, std::vector{old, operand});
    updated.targets = old.targets;
    store(*expr.operands[0], target, updated);
    updated.absorb(old);
    return updated;
  }
  std::vector<Contents> operands;
  operands.reserve(expr.operands.size());
  for (const ir::Expr* operand : expr.operands) operands.push_back(value(*operand));
  const auto involves_pointer = [](const ir::Expr* part) { return holds_pointer(*part->type); };
  if (expr.kind == ExprKind::Convert || expr.kind == ExprKind::BitCast) {
    if (involves_pointer(&expr) || involves_pointer(expr.operands[0]))
      return convert(expr, operands[0]);
  } else if (llvm::any_of(expr.operands, involves_pointer)) {
    access_memory(expr, operands);
  }
  Contents result = operate(expr, operands);
  if (expr.type->is(TypeKind::Pointer) && !operands.empty()) result.targets = operands[0].targets;
  return result;
}

Contents ValueFlow::convert(const ir::Expr& expr, const Contents& operand) {
  const ir::Type& from = *expr.operands[0]->type;
  const ir::Type& to = *expr.type;
  if (to.is(TypeKind::Void) || to.is(TypeKind::Bool)) return {};
  if (!from.is(TypeKind::Pointer) || !to.is(TypeKind::Pointer)) {
    expose(operand, expr.location);
    return as_bytes(operand, expr.location);
  }
  Contents pointer;
  for (Target target : operand.targets) {
    target.is_punned |= !is_alike(*from.element, *to.element);
    pointer.absorb({.targets = {target}});
  }
  return pointer;
}

Contents ValueFlow::aggregate(const ir::Expr& expr) {
  const ir::Record* record = expr.type->record;
  Contents whole{.shape = BitShape::of_zero()};
  for (const auto& [position, operand] : llvm::enumerate(expr.operands)) {
    Contents part = value(*operand);
    if (record != nullptr && record->is_union) {
      part = as_bytes(part, expr.location);
    } else if (record != nullptr && operand->type->is(TypeKind::Pointer)) {
      for (Target& target : part.targets) target.field = &record->fields[position];
    }
    whole.absorb(part);
  }
  return whole;
}

}  // namespace avx2cuda::floats
