// Conversions, written or implicit, that give a value.
#include "frontend/library/library.h"
#include "frontend/lower/lowering.h"

namespace avx2cuda::frontend {

Node Lowering::cast(const clang::CastExpr& source) {
  const clang::Expr& operand = *source.getSubExpr();
  const ir::Type* type = type_of(source);
  // Such as a long double constant that is rounded at once.
  if (source.getType()->isArithmeticType() && !types_.obstacle(type_of(operand)).empty()) {
    if (const Node constant = evaluated(source)) return constant;
  }
  switch (source.getCastKind()) {
    case clang::CK_LValueToRValue:
    case clang::CK_ConstructorConversion:
    case clang::CK_UserDefinedConversion:
    case clang::CK_NoOp: {
      const Node result = value(operand);
      return type->is(ir::TypeKind::Pointer) ? make_.convert(result, type) : result;
    }
    case clang::CK_ToVoid:
      return make_.convert(effect(operand), type);
    case clang::CK_NullToPointer:
      return make_.comma(effect(operand), make_.zero(type));
    case clang::CK_ArrayToPointerDecay: {
      const Node array = place(operand);
      // The innermost element of fixed size stands for an array of unknown or variable length.
      const bool is_whole = array->type->size > type->element->size ||
                            (array->type->is(ir::TypeKind::Array) && array->type->count == 1 &&
                             operand.getType()->isConstantArrayType());
      return make_.convert(is_whole ? make_.decay(array) : make_.address_of(array), type);
    }
    case clang::CK_FunctionToPointerDecay:
      return function_value(operand);
    case clang::CK_BitCast:
      return source.getType()->isPointerType() ? make_.convert(value(operand), type)
                                               : make_.bit_cast(value(operand), type);
    case clang::CK_LValueToRValueBitCast: {
      if (!operand.getType()->isArrayType()) return make_.bit_cast(value(operand), type);
      // Generated code cannot pass an array by value.
      const Node array = place(operand);
      check_access(operand, array);
      return make_.load(
          make_.displaced(array, 0, types_.with_alignment(type, array->type->alignment)));
    }
    case clang::CK_PointerToBoolean:
    case clang::CK_IntegralToBoolean:
    case clang::CK_FloatingToBoolean:
    case clang::CK_FloatingComplexToBoolean:
    case clang::CK_IntegralComplexToBoolean:
      return condition(operand);
    case clang::CK_IntegralCast:
    case clang::CK_IntegralToFloating:
    case clang::CK_IntegralToPointer:
    case clang::CK_PointerToIntegral:
    case clang::CK_FloatingCast:
    case clang::CK_FloatingToIntegral:
    case clang::CK_FloatingRealToComplex:
    case clang::CK_FloatingComplexToReal:
    case clang::CK_FloatingComplexCast:
    case clang::CK_FloatingComplexToIntegralComplex:
    case clang::CK_IntegralRealToComplex:
    case clang::CK_IntegralComplexToReal:
    case clang::CK_IntegralComplexCast:
    case clang::CK_IntegralComplexToFloatingComplex:
      return convert_number(make_, value(operand), type);
    case clang::CK_VectorSplat:
      return vector_operand(value(operand), type);
    case clang::CK_ToUnion: {
      const ir::Field* field = types_.field(*source.getTargetUnionField());
      return field != nullptr ? make_.aggregate(type, {value(operand)}, field)
                              : unsupported(source);
    }
    case clang::CK_DerivedToBase:
    case clang::CK_UncheckedDerivedToBase:
    case clang::CK_BaseToDerived:
      return type->is(ir::TypeKind::Pointer) ? base_pointer(source)
                                             : make_.load(along_bases(place(operand), source));
    default:
      return unsupported(source);
  }
}

// Null stays null.
Node Lowering::base_pointer(const clang::CastExpr& source) {
  const ir::Type* type = type_of(source);
  const auto moved = [&](Node pointer) {
    return make_.convert(make_.address_of(along_bases(make_.deref(pointer), source)), type);
  };
  Node pointer = value(*source.getSubExpr());
  if (source.getCastKind() == clang::CK_UncheckedDerivedToBase ||
      pointer->kind == ir::ExprKind::AddressOf ||
      isa<clang::CXXThisExpr>(source.getSubExpr()->IgnoreParenImpCasts())) {
    return moved(pointer);
  }
  Nodes steps;
  pointer = make_.repeatable(pointer, steps);
  return make_.after(steps, make_.conditional(make_.convert(pointer, types_.boolean()),
                                              moved(pointer), make_.zero(type)));
}

}  // namespace avx2cuda::frontend
