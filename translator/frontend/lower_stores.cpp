// Assignments and increments.
#include "frontend/complex_numbers.h"
#include "frontend/lowering.h"
#include "frontend/wide_integers.h"
#include "ir/builtin.h"

namespace avx2cuda::frontend {
namespace {

bool is_trivial_assignment(const clang::FunctionDecl* callee) {
  const auto* method = llvm::dyn_cast_or_null<clang::CXXMethodDecl>(callee);
  return method != nullptr && method->isTrivial() &&
         (method->isCopyAssignmentOperator() || method->isMoveAssignmentOperator());
}

// `place op= operand`, where `common` is complex.
Node update_complex(Builder& make, ir::Op op, Node place, Node operand, const ir::Type* common) {
  Nodes steps;
  // Writing one part must not change what is added to the other.
  operand = make.stable(operand, steps);
  if (has_effect(place)) place = make.pinned(place, steps);
  const ir::Type* part = common->record->fields[0].type;
  const bool is_float = part->is(ir::TypeKind::Float);
  if (place->type->record == common->record && (op == ir::Op::Add || op == ir::Op::Sub)) {
    // Part by part, the loop analysis sees a plain sum.
    const ir::Type* wide = part->size < 4 ? make.types().integer(4, true) : part;
    const auto [re, im] = split_complex(make, operand, steps);
    for (const auto [field, term] : llvm::zip(common->record->fields, Nodes{re, im})) {
      if (term == nullptr) continue;
      steps.push_back(make.update(op, make.member(place, &field), make.convert(term, wide), wide));
    }
    return make.after(steps, make.load(place));
  }
  const bool stays_real = is_float && place->type->is(ir::TypeKind::Float);
  const Node old = convert_number(make, make.load(place), stays_real ? part : common);
  const Node result = complex_operation(make, op, old, operand, common);
  return make.after(steps, make.assign(place, convert_number(make, result, place->type)));
}

Node update_wide(Builder& make, ir::Op op, Node place, Node operand, const ir::Type* common) {
  Nodes steps;
  operand = make.stable(operand, steps);
  place = make.pinned(place, steps);
  const Node old = convert_number(make, make.load(place), common);
  const Node result = convert_number(make, wide_operation(make, op, old, operand), place->type);
  return make.after(steps, make.assign(place, result));
}

}  // namespace

Node Lowering::as_store(const clang::Expr& expr, Use use) {
  if (const auto* compound = dyn_cast<clang::CompoundAssignOperator>(&expr)) {
    return compound_assignment(*compound, use);
  }
  if (const auto* plain = dyn_cast<clang::BinaryOperator>(&expr);
      plain && plain->isAssignmentOp()) {
    return assignment(*plain->getLHS(), *plain->getRHS(), use);
  }
  if (const auto* step = dyn_cast<clang::UnaryOperator>(&expr)) {
    return step->isIncrementDecrementOp() ? increment(*step, use) : nullptr;
  }
  const auto* call = dyn_cast<clang::CallExpr>(&expr);
  if (call == nullptr || !is_trivial_assignment(call->getDirectCallee())) return nullptr;
  if (const auto* by_name = dyn_cast<clang::CXXMemberCallExpr>(call)) {
    return assignment(*by_name->getImplicitObjectArgument(), *call->getArg(0), use);
  }
  return assignment(*call->getArg(0), *call->getArg(1), use);
}

Node Lowering::assignment(const clang::Expr& target, const clang::Expr& source, Use use) {
  const clang::QualType type = source.getType();
  return store(target, value(source), use, [&](Node place, Node operand) {
    const bool is_record = type->isRecordType() && !is_empty_record(*place->type);
    const auto data_bytes =
        is_record ? context_.getTypeInfoDataSizeInChars(type).Width.getQuantity() : 0;
    if (is_record && place->kind == ir::ExprKind::Deref &&
        static_cast<std::uint64_t>(data_bytes) < place->type->size) {
      // It may be a base, in whose padding a derived class keeps members.
      Nodes steps;
      const Node copy = make_.temporary(operand, steps);
      const ir::Type* address = types_.pointer_to(types_.void_type(), false);
      steps.push_back(make_.builtin(ir::builtin::kCopy, address,
                                    {make_.address_of(place), make_.address_of(copy),
                                     make_.integer(types_.size_type(), data_bytes)}));
      return make_.after(steps, make_.load(copy));
    }
    const Node result = make_.assign(place, operand);
    // For a C struct alone, Clang finds the place first.
    if (is_record && !context_.getLangOpts().CPlusPlus) make_.reversed.insert(result);
    return result;
  });
}

Node Lowering::compound_assignment(const clang::CompoundAssignOperator& source, Use use) {
  const ir::Op op =
      operation_of(clang::BinaryOperator::getOpForCompoundAssignment(source.getOpcode()));
  const ir::Type* common = types_.lower(source.getComputationResultType());
  check_float_pragmas(source);
  const bool is_portable = check_type(source.getComputationResultType());
  return store(
      *source.getLHS(), value(*source.getRHS()), use, [&](Node place, Node operand) -> Node {
        if (!is_portable || !types_.obstacle(place->type).empty()) return make_.zero(place->type);
        if (is_complex(*common)) return update_complex(make_, op, place, operand, common);
        if (types_.is_wide_integer(*common)) return update_wide(make_, op, place, operand, common);
        if (place->type->is(ir::TypeKind::Pointer)) {
          const Node count = scaled(operand, source.getType()->getPointeeType());
          return make_.update(op, place, count, place->type);
        }
        if (place->type->is(ir::TypeKind::Vector)) {
          return make_.update(op, place, vector_operand(operand, place->type), place->type);
        }
        if (!common->is_integral() && !common->is(ir::TypeKind::Float)) return unsupported(source);
        const bool shifts = source.isShiftAssignOp();
        return make_.update(op, place, shifts ? operand : make_.convert(operand, common), common);
      });
}

Node Lowering::increment(const clang::UnaryOperator& source, Use use) {
  const clang::QualType type = source.getSubExpr()->getType();
  const ir::Type* common = types_.lower(type);
  if (!check_type(type)) return placeholder(source);
  if (common->is(ir::TypeKind::Record)) return unsupported(source);
  const ir::Type* plain_int = types_.integer(4, true);
  if (common->is_integral() && common->size < 4) common = plain_int;
  const Node one = common->is(ir::TypeKind::Pointer)
                       ? scaled(make_.number(plain_int, 1), type->getPointeeType())
                       : make_.number(common, 1);
  return store(*source.getSubExpr(), one, use, [&](Node place, Node operand) {
    ir::Expr* result =
        make_.update(source.isIncrementOp() ? ir::Op::Add : ir::Op::Sub, place, operand, common);
    result->is_increment = !type->isVariablyModifiedType();
    result->gives_old_value = source.isPostfix();
    return result;
  });
}

Node Lowering::store(const clang::Expr& target, Node operand, Use use,
                     llvm::function_ref<Node(Node, Node)> write) {
  // `p->operator=(x)` names its target by a pointer.
  Node object = target.isGLValue() ? place(target) : make_.deref(value(target));
  check_access(target, object);
  if (use == Use::Value) return write(object, operand);
  Nodes finding;
  object = make_.pinned(object, finding);
  Nodes steps;
  if (!finding.empty()) operand = make_.stable(operand, steps);
  llvm::append_range(steps, finding);
  steps.push_back(write(object, operand));
  return make_.after(steps, object);
}

}  // namespace avx2cuda::frontend
