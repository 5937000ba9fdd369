// Built-in operators that store nothing, on scalars, pointers, vectors and complex numbers.
#include "frontend/library/library.h"
#include "frontend/lower/lowering.h"

namespace avx2cuda::frontend {

ir::Op operation_of(const clang::BinaryOperator& source) {
  using ir::Op;
  constexpr std::pair<clang::BinaryOperatorKind, Op> kOperations[] = {
      {clang::BO_Add, Op::Add},    {clang::BO_Sub, Op::Sub},         {clang::BO_Mul, Op::Mul},
      {clang::BO_Div, Op::Div},    {clang::BO_Rem, Op::Rem},         {clang::BO_Shl, Op::Shl},
      {clang::BO_Shr, Op::Shr},    {clang::BO_And, Op::And},         {clang::BO_Or, Op::Or},
      {clang::BO_Xor, Op::Xor},    {clang::BO_LT, Op::Less},         {clang::BO_LE, Op::LessEqual},
      {clang::BO_GT, Op::Greater}, {clang::BO_GE, Op::GreaterEqual}, {clang::BO_EQ, Op::Equal},
      {clang::BO_NE, Op::NotEqual}};
  clang::BinaryOperatorKind kind = source.getOpcode();
  if (source.isCompoundAssignmentOp())
    kind = clang::BinaryOperator::getOpForCompoundAssignment(kind);
  for (const auto& [from, to] : kOperations) {
    if (from == kind) return to;
  }
  return Op::None;
}

Node Lowering::unary(const clang::UnaryOperator& source) {
  const clang::Expr& operand = *source.getSubExpr();
  const ir::Type* type = type_of(source);
  switch (source.getOpcode()) {
    case clang::UO_AddrOf:
      if (operand.getType()->isFunctionType() && type->is_integral())
        return function_value(operand);
      return make_.convert(make_.address_of(place(operand)), type);
    case clang::UO_Plus:
      return value(operand);
    case clang::UO_Minus:
    case clang::UO_Not: {
      const ir::Op op = source.getOpcode() == clang::UO_Minus ? ir::Op::Negate : ir::Op::Complement;
      if (is_wide_integer(*type)) return wide_unary(make_, op, value(operand));
      if (is_complex(*type)) return complex_unary(make_, op, value(operand));
      const Node number = make_.convert(value(operand), operation_type(op, type));
      return make_.convert(make_.unary(op, number), type);
    }
    case clang::UO_LNot:
      if (!type->is(ir::TypeKind::Vector)) {
        return make_.convert(make_.unary(ir::Op::Not, condition(operand)), type);
      }
      return vector_operation(ir::Op::Equal, value(operand), make_.zero(type_of(operand)), type);
    case clang::UO_Real:
    case clang::UO_Imag: {
      const bool is_imaginary = source.getOpcode() == clang::UO_Imag;
      const Node whole = value(operand);
      if (is_complex(*whole->type)) {
        return make_.extract(whole, &whole->type->record->fields[is_imaginary]);
      }
      return is_imaginary ? make_.comma(whole, make_.zero(type)) : whole;
    }
    case clang::UO_Deref:
      return type->is(ir::TypeKind::Void) ? make_.convert(value(operand), type)
                                          : unsupported(source);
    default:
      return unsupported(source);
  }
}

Node Lowering::binary(const clang::BinaryOperator& source) {
  const clang::Expr& left = *source.getLHS();
  const clang::Expr& right = *source.getRHS();
  if (source.isCommaOp()) {
    const Node first = effect(left);
    return make_.comma(first, value(right));
  }
  if (source.isLogicalOp()) return logical(source);
  if (source.getOpcode() == clang::BO_Cmp) return ordering(source);
  const ir::Op op = operation_of(source);
  if (op == ir::Op::None) return unsupported(source);
  const ir::Type* type = type_of(source);
  if (source.isEqualityOp() && is_function_pointer(left.getType())) {
    const auto a = target_of(left);
    const auto b = target_of(right);
    if (a && b) return make_.integer(type, (a == b) == (op == ir::Op::Equal));
  }
  if (source.isAdditiveOp() &&
      (left.getType()->isPointerType() || right.getType()->isPointerType())) {
    return pointer_arithmetic(source);
  }
  check_float_pragmas(source);
  if (const Node fused = contraction(source, Use::Value)) return fused;
  const Node a = value(left);
  const Node b = value(right);
  if (!types_.obstacle(a->type).empty() || !types_.obstacle(b->type).empty())
    return make_.zero(type);
  if (type->is(ir::TypeKind::Vector)) return vector_operation(op, a, b, type);
  if (is_complex(*a->type) || is_complex(*b->type)) {
    return make_.convert(complex_operation(make_, op, a, b, type), type);
  }
  if (is_wide_integer(*a->type) || is_wide_integer(*b->type)) {
    return make_.convert(wide_operation(make_, op, a, b), type);
  }
  return make_.convert(make_.binary(op, make_.convert(a, operation_type(op, a->type)), b), type);
}

// nvcc has no -fwrapv, so what may overflow under that flag is computed without a sign.
const ir::Type* Lowering::operation_type(ir::Op op, const ir::Type* type) {
  using enum ir::Op;
  const bool must_wrap = context_.getLangOpts().isSignedOverflowDefined() && type->is_signed &&
                         type->size >= 4 && llvm::is_contained({Add, Sub, Mul, Negate}, op);
  return must_wrap ? types_.integer(type->size, false) : type;
}

Node Lowering::logical(const clang::BinaryOperator& source) {
  const bool is_and = source.getOpcode() == clang::BO_LAnd;
  const ir::Type* type = type_of(source);
  if (type->is(ir::TypeKind::Vector)) {
    // With a scalar on the left, the right side may not be evaluated.
    if (!source.getLHS()->getType()->isVectorType()) return unsupported(source);
    const auto mask = [&](const clang::Expr& side) {
      const Node operand = vector_operand(value(side), type_of(*source.getLHS()));
      return vector_operation(ir::Op::NotEqual, operand, make_.zero(operand->type), type);
    };
    const Node first = mask(*source.getLHS());
    return vector_operation(is_and ? ir::Op::And : ir::Op::Or, first, mask(*source.getRHS()), type);
  }
  const Node first = condition(*source.getLHS());
  if (is_literal(first) && (first->bits != 0) != is_and) return make_.convert(first, type);
  const auto kind = is_and ? ir::ExprKind::LogicalAnd : ir::ExprKind::LogicalOr;
  return make_.convert(make_.logical(kind, first, condition(*source.getRHS())), type);
}

// `a <=> b` gives one of the standard library's constants.
Node Lowering::ordering(const clang::BinaryOperator& source) {
  Nodes steps;
  Nodes sides = values({source.getLHS(), source.getRHS()});
  make_.make_repeatable(sides, steps);
  const clang::ComparisonCategoryInfo& category =
      context_.CompCategories.getInfoForType(source.getType());
  Node result =
      named_constant(*(category.isPartial() ? category.getUnordered() : category.getGreater())->VD);
  for (const auto& [op, info] : {std::pair(ir::Op::Greater, category.getGreater()),
                                 std::pair(ir::Op::Less, category.getLess()),
                                 std::pair(ir::Op::Equal, category.getEqualOrEquiv())}) {
    result =
        make_.conditional(make_.binary(op, sides[0], sides[1]), named_constant(*info->VD), result);
  }
  return make_.after(steps, result);
}

Node Lowering::pointer_arithmetic(const clang::BinaryOperator& source) {
  const Node a = value(*source.getLHS());
  const Node b = value(*source.getRHS());
  const ir::Type* type = type_of(source);
  if (type->is(ir::TypeKind::Pointer)) {
    const bool is_swapped = b->type->is(ir::TypeKind::Pointer);
    const Node count = scaled(is_swapped ? a : b, source.getType()->getPointeeType());
    const Node sum = make_.pointer_add(is_swapped ? b : a, count, operation_of(source));
    if (is_swapped) make_.reversed.insert(sum);
    return sum;
  }
  const Node difference =
      make_.node(ir::ExprKind::PointerDiff, type, {a, make_.convert(b, a->type)});
  const Node row = scaled(make_.integer(type, 1), source.getLHS()->getType()->getPointeeType());
  return is_literal(row) && row->bits == 1 ? difference
                                           : make_.binary(ir::Op::Div, difference, row);
}

Node Lowering::vector_operation(ir::Op op, Node a, Node b, const ir::Type* result) {
  const ir::Type* type = a->type->is(ir::TypeKind::Vector) ? a->type : b->type;
  const Node expr = make_.node(ir::ExprKind::Binary, is_comparison(op) ? result : type,
                               {vector_operand(a, type), vector_operand(b, type)}, op);
  return make_.bit_cast(expr, result);
}

// A scalar is repeated. Only the counts of a shift can be a vector of another size.
Node Lowering::vector_operand(Node operand, const ir::Type* type) {
  if (!operand->type->is(ir::TypeKind::Vector)) {
    return make_.node(ir::ExprKind::Splat, type, {make_.convert(operand, type->element)});
  }
  return operand->type->size == type->size ? make_.bit_cast(operand, type)
                                           : make_.convert(operand, type);
}

// A pragma overrides the flags in the reference, whose results may then depend on the optimiser.
// GCC ignores these pragmas.
void Lowering::check_float_pragmas(const clang::BinaryOperator& source) {
  using Language = clang::LangOptions;
  const Language& language = context_.getLangOpts();
  const bool is_complex_product =
      source.getRHS()->getType()->isComplexType() &&
      llvm::is_contained({clang::BO_Mul, clang::BO_Div, clang::BO_MulAssign, clang::BO_DivAssign},
                         source.getOpcode());
  if (is_complex_product && llvm::is_contained({Language::CX_Improved, Language::CX_Promoted},
                                               language.getComplexRange())) {
    refuse(refusal::kUnsupportedConstruct,
           "complex arithmetic under -fcx-fortran-rules or -fcomplex-arithmetic cannot be ported");
  }
  if (!source.hasStoredFPFeatures() || !source.getType()->hasFloatingRepresentation()) return;
  const clang::FPOptions options = source.getFPFeaturesInEffect(context_.getLangOpts());
  const llvm::RoundingMode rounding = options.getConstRoundingMode();
  const bool changes_range =
      is_complex_product &&
      (options.getComplexRange() == Language::CX_Basic) != make_.has_plain_complex_formulas;
  const bool contracts_alone = options.allowFPContractWithinStatement() &&
                               language.getDefaultFPContractMode() != Language::FPM_On &&
                               !unit_.source.reading.compiler.is_clang();
  if (changes_range || contracts_alone || options.allowFPContractAcrossStatement() ||
      options.getAllowFPReassociate() || options.getAllowReciprocal() ||
      (rounding != llvm::RoundingMode::Dynamic &&
       rounding != llvm::RoundingMode::NearestTiesToEven)) {
    refuse(refusal::kFloatEnvironment, "a pragma changes how this operation is rounded");
  }
}

}  // namespace avx2cuda::frontend
