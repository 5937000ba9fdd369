#include <llvm/ADT/STLExtras.h>

#include "dataflow/evaluator.h"
#include "ir/builtin.h"
#include "ir/effects.h"
#include "ir/intrinsic.h"

namespace avx2cuda::dataflow {

using ir::ExprKind;
using ir::TypeKind;

Node* Evaluator::known(const Term* term, const ir::Type* type) {
  const bool is_in_object = term->is(TermKind::Pointer) && term->operands[0]->is(TermKind::Object);
  if (!(is_in_object ? term->operands[1] : term)->is_known() || term->has_inspected_load ||
      !(type->is_integral() || type->is(TypeKind::Pointer))) {
    return nullptr;
  }
  bool is_at_hand = true;
  analysis::for_each_term({term}, [&](const Term* part) {
    const bool is_peek =
        (part->is(TermKind::Peek) || part->is(TermKind::Root)) && !part->operands.empty();
    // The host may launch the kernel again for other addresses, without asking anew.
    is_at_hand &= is_peek ? llvm::is_contained(peeks_, part) : !part->is(TermKind::Address);
  });
  if (!is_at_hand) return nullptr;
  Node* node = maker_.given(interior_.simplify(term), type);
  node->is_in_constant =
      node->term->is(TermKind::Pointer) && constants_.contains(node->term->operands[0]->object);
  if (node->is_in_constant) node->model = make_.global(constants_[node->term->operands[0]->object]);
  return node;
}

Node* Evaluator::single(const ir::Expr& expr) { return value(expr).read(maker_, 0, expr.type); }

Node* Evaluator::operate(const ir::Expr& expr, const Nodes& operands) {
  const auto is_given = [](const Node* operand) { return operand->is(Node::Kind::Given); };
  const bool is_scalar = expr.type->is_integral() || expr.type->is(TypeKind::Pointer);
  if (expr.kind == ExprKind::Convert && is_choice(*operands[0]) &&
      expr.type->is(TypeKind::Pointer) && operands[0]->type->is(TypeKind::Pointer)) {
    return maker_.bit_cast(operands[0], expr.type);
  }
  if (is_scalar && expr.intrinsic == nullptr && llvm::all_of(operands, is_given)) {
    ir::Expr* on_variables = make_.node(expr);
    on_variables->operands.clear();
    executor_.state = {};
    for (const Node* operand : operands) {
      const ir::Variable* variable = make_.program().make(ir::Variable{.type = operand->type});
      executor_.set(*variable, Bytes::all_of(*variable), operand->term);
      on_variables->operands.push_back(make_.load(variable));
    }
    if (Node* result = known(executor_.value_of(*on_variables), expr.type)) return result;
  }
  // Both sides of a branch are computed, and so are iterations that do not exist.
  const bool divides =
      (expr.op == ir::Op::Div || expr.op == ir::Op::Rem) &&
      !(expr.type->is(TypeKind::Vector) ? expr.type->element : expr.type)->is(TypeKind::Float);
  if (divides && !(is_given(operands[1]) && operands[1]->term->range.low > 0))
    throw Declined{"it divides integers by data"};
  if (!is_single(*expr.type) ||
      llvm::any_of(operands, [](const Node* operand) { return !is_single(*operand->type); })) {
    throw Declined{"it computes with complex numbers or wide integers"};
  }
  return maker_.compute(&expr, operands);
}

Object Evaluator::value(const ir::Expr& expr) {
  const ir::Nodes& operands = expr.operands;
  const ir::Type& type = *expr.type;
  if (expr.is_place()) {
    place(expr);
    return {};
  }
  const auto side = [&](std::size_t position) {
    return [this, operand = operands[position]] { return value(*operand); };
  };
  const auto flag = [&](int holds) {
    return [this, &type, holds] { return Object(maker_.number(&type, holds)); };
  };
  switch (expr.kind) {
    case ExprKind::Integer:
    case ExprKind::Float:
    case ExprKind::Zero:
      return type.size == 0
                 ? Object()
                 : Object(is_single(type) ? operate(expr, {}) : maker_.compute(&expr, {}));
    case ExprKind::Load:
      return load_typed(place(*operands[0]), *operands[0]->type);
    case ExprKind::AddressOf:
    case ExprKind::Decay:
      return Object(maker_.bit_cast(place(*operands[0]), &type));
    case ExprKind::Aggregate:
      if (is_single(type)) break;
      return aggregate(expr);
    case ExprKind::Extract:
      if (expr.field == nullptr) break;
      if (expr.field->bit_width != 0) throw Declined{"it has bit-fields"};
      return value(*operands[0])
          .slice({static_cast<std::int64_t>(expr.field->offset), analysis::size_of(type)});
    case ExprKind::BitCast:
      return value(*operands[0]);
    case ExprKind::Convert:
      if (!type.is(TypeKind::Void)) break;
      value(*operands[0]);
      return {};
    case ExprKind::LogicalAnd:
      return fork(single(*operands[0]), side(1), flag(0));
    case ExprKind::LogicalOr:
      return fork(single(*operands[0]), flag(1), side(1));
    case ExprKind::Conditional:
      if (operands[0]->type->is(TypeKind::Vector)) break;
      return fork(single(*operands[0]), side(1), side(2));
    case ExprKind::Comma:
      value(*operands[0]);
      return value(*operands[1]);
    case ExprKind::Statements:
      run(*expr.body);
      return operands.empty() ? Object() : value(*operands[0]);
    case ExprKind::Assign: {
      const Object stored = value(*operands[1]);
      store_typed(place(*operands[0]), *operands[0]->type, stored);
      return stored;
    }
    case ExprKind::Update:
      return update(expr);
    case ExprKind::Call: {
      std::vector<Object> arguments;
      for (const ir::Node operand : operands) arguments.push_back(value(*operand));
      return call(*expr.function, arguments);
    }
    case ExprKind::Builtin:
      return builtin(expr);
    default:
      break;
  }
  Nodes inputs;
  for (const ir::Node operand : operands) {
    if (!is_single(*operand->type))
      throw Declined{"it computes with complex numbers or wide integers"};
    inputs.push_back(single(*operand));
  }
  if (expr.location.line != 0) make_.here = expr.location;
  if (effect_of(expr).is_hint) return {};
  if (expr.intrinsic != nullptr && !expr.intrinsic->accesses.empty()) return access(expr, inputs);
  return Object(operate(expr, inputs));
}

Object Evaluator::aggregate(const ir::Expr& expr) {
  const ir::Type& type = *expr.type;
  Object whole(maker_.compute(make_.zero(&type), {}));
  for (const auto [k, operand] : llvm::enumerate(expr.operands)) {
    const ir::Field* field = type.record == nullptr  ? nullptr
                             : type.record->is_union ? expr.field
                                                     : &type.record->fields[k];
    if (field != nullptr && field->bit_width != 0) throw Declined{"it has bit-fields"};
    const std::uint64_t offset = field != nullptr ? field->offset : k * type.element->size;
    whole.write({static_cast<std::int64_t>(offset), analysis::size_of(*operand->type)},
                value(*operand));
  }
  return whole;
}

Object Evaluator::update(const ir::Expr& expr) {
  if (!is_single(*expr.type)) throw Declined{"it computes with complex numbers or wide integers"};
  Node* operand = single(*expr.operands[1]);
  Node* pointer = place(*expr.operands[0]);
  const ir::Type* type = expr.type;
  Node* old = load_typed(pointer, *expr.operands[0]->type).read(maker_, 0, type);
  const auto converted = [&](Node* from, const ir::Type* to) {
    return is_same_type(*from->type, *to) ? from
                                          : operate(*make_.node(ExprKind::Convert, to), {from});
  };
  const ir::Type* wide = expr.operation_type;
  Node* result = type->is(TypeKind::Pointer)
                     ? operate(*make_.node(ExprKind::PointerAdd, type, {}, expr.op), {old, operand})
                     : converted(operate(*make_.node(ExprKind::Binary, wide, {}, expr.op),
                                         {converted(old, wide), operand}),
                                 type);
  store_typed(pointer, *expr.operands[0]->type, Object(result));
  return Object(expr.gives_old_value ? old : result);
}

Object Evaluator::builtin(const ir::Expr& expr) {
  namespace builtin = ir::builtin;
  // Only a call in the default modes gets here.
  if (expr.builtin == builtin::kInDefaultModes) return value(*expr.operands[0]);
  if (expr.builtin == builtin::kCopy || expr.builtin == builtin::kMove ||
      expr.builtin == builtin::kFill) {
    copy_bytes(expr);
    return Object(Part{{0, analysis::size_of(*expr.type)}});
  }
  const ir::Effect effect = effect_of(expr);
  if (effect.matters() || !effect.reads.empty()) throw Declined{"it calls " + expr.builtin};
  Nodes inputs;
  for (const ir::Node operand : expr.operands) {
    if (!is_single(*operand->type)) throw Declined{"it calls " + expr.builtin};
    inputs.push_back(single(*operand));
  }
  return Object(operate(expr, inputs));
}

}  // namespace avx2cuda::dataflow
