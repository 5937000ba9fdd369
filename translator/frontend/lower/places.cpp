// Expressions that name an object, and how to read one without taking its address.
#include "frontend/lower/lowering.h"

namespace avx2cuda::frontend {

bool is_in_temporary(const clang::Expr& source) {
  const clang::Expr& expr = unwrap(source);
  if (const auto* same = operand_of(&expr, clang::CK_NoOp)) return is_in_temporary(*same);
  if (const auto* access = dyn_cast<clang::MemberExpr>(&expr)) {
    const auto* field = dyn_cast<clang::FieldDecl>(access->getMemberDecl());
    return field != nullptr && !field->getType()->isReferenceType() && !access->isArrow() &&
           is_in_temporary(*access->getBase());
  }
  return (expr.isPRValue() || isa<clang::MaterializeTemporaryExpr>(expr)) &&
         !needs_destructor(expr.getType());
}

Node Lowering::place(const clang::Expr& source) {
  using S = clang::Stmt;
  const clang::Expr& expr = unwrap(source);
  if (!expr.isGLValue()) return temporary_object(expr);
  const Visit visit(*this, expr.getExprLoc());
  if (visit.is_too_deep) return placeholder(expr);
  if (const Node stored = as_store(expr, Use::Place)) return stored;
  if (const auto* invocation = dyn_cast<clang::CallExpr>(&expr)) {
    return make_.deref(call(*invocation));
  }
  if (const auto* cast = dyn_cast<clang::CastExpr>(&expr)) {
    switch (cast->getCastKind()) {
      case clang::CK_NoOp:
      case clang::CK_UserDefinedConversion:
        return place(*cast->getSubExpr());
      case clang::CK_LValueBitCast:
        return make_.displaced(place(*cast->getSubExpr()), 0, type_of(expr));
      case clang::CK_DerivedToBase:
      case clang::CK_UncheckedDerivedToBase:
      case clang::CK_BaseToDerived:
        return along_bases(place(*cast->getSubExpr()), *cast);
      default:
        return unsupported(expr);
    }
  }
  switch (expr.getStmtClass()) {
    case S::DeclRefExprClass:
      return declared_place(*llvm::cast<clang::DeclRefExpr>(expr).getDecl(), expr);
    case S::MemberExprClass:
      return member_place(llvm::cast<clang::MemberExpr>(expr));
    case S::ArraySubscriptExprClass:
      return subscript_place(llvm::cast<clang::ArraySubscriptExpr>(expr));
    case S::UnaryOperatorClass: {
      const auto& unary = llvm::cast<clang::UnaryOperator>(expr);
      if (unary.getOpcode() == clang::UO_Deref) return make_.deref(value(*unary.getSubExpr()));
      const Node whole = place(*unary.getSubExpr());
      if (!is_complex(*whole->type)) return whole;
      return make_.member(whole, &whole->type->record->fields[unary.getOpcode() == clang::UO_Imag]);
    }
    case S::BinaryOperatorClass: {
      const auto& pair = llvm::cast<clang::BinaryOperator>(expr);
      if (const auto* field = dyn_cast_or_null<clang::FieldDecl>(constant_member(expr, context_))) {
        const clang::Expr& object = *pair.getLHS();
        const bool is_arrow = pair.getOpcode() == clang::BO_PtrMemI;
        return field_place(is_arrow ? make_.deref(value(object)) : place(object), *field);
      }
      if (!pair.isCommaOp()) return unsupported(expr);
      const Node first = effect(*pair.getLHS());
      return make_.after({first}, place(*pair.getRHS()));
    }
    case S::ConditionalOperatorClass:
    case S::BinaryConditionalOperatorClass:
      return choice(llvm::cast<clang::AbstractConditionalOperator>(expr), Use::Place);
    case S::MaterializeTemporaryExprClass: {
      const auto& temporary = llvm::cast<clang::MaterializeTemporaryExpr>(expr);
      return temporary_object(*temporary.getSubExpr(),
                              temporary.getStorageDuration() != clang::SD_FullExpression);
    }
    case S::CompoundLiteralExprClass: {
      const auto& literal = llvm::cast<clang::CompoundLiteralExpr>(expr);
      const Node data = value(*literal.getInitializer());
      if (!literal.isFileScope()) return materialized(data);
      if (!literal.getType().isConstant(context_) || !is_constant_data(data)) {
        refuse(refusal::kMutableGlobal, "this compound literal is a global that may change");
      }
      return make_.global(new_constant("", data->type, data));
    }
    case S::StringLiteralClass:
      return string_place(llvm::cast<clang::StringLiteral>(expr));
    case S::PredefinedExprClass:
      return string_place(*llvm::cast<clang::PredefinedExpr>(expr).getFunctionName());
    case S::OpaqueValueExprClass:
      return saved_.contains(&expr) ? make_.substitute(saved_[&expr]) : unsupported(expr);
    default:
      return unsupported(expr);
  }
}

Node Lowering::declared_place(const clang::ValueDecl& decl, const clang::Expr& use) {
  if (const auto known = places_.find(&decl); known != places_.end()) {
    return make_.substitute(known->second);
  }
  if (const auto* binding = dyn_cast<clang::BindingDecl>(&decl)) {
    return place(*binding->getBinding());
  }
  if (const auto* function = dyn_cast<clang::FunctionDecl>(&decl))
    return materialized(function_address(unit_, *function));
  if (const auto bound = targets_.find(dyn_cast<clang::VarDecl>(&decl)); bound != targets_.end()) {
    return materialized(bound->second != nullptr ? function_address(unit_, *bound->second)
                                                 : make_.zero(type_of(use)));
  }
  const auto* variable = dyn_cast<clang::VarDecl>(&decl);
  if (isa<clang::TemplateParamObjectDecl>(decl) || (variable && variable->hasGlobalStorage())) {
    return global_place(decl);
  }
  if (variable == nullptr) return unsupported(use);
  // A lambda need not capture a constant, nor a reference to a global.
  if (const Node constant = named_constant(decl)) return materialized(constant);
  if (decl.getType()->isReferenceType() && variable->isUsableInConstantExpressions(context_)) {
    return place(*variable->getInit());
  }
  refuse(refusal::kMutableGlobal,
         "a static variable keeps what '" + decl.getNameAsString() + "' was in the first call");
  return placeholder(use);
}

Node Lowering::member_place(const clang::MemberExpr& access) {
  const clang::Expr& base = *access.getBase();
  if (const auto* field = dyn_cast<clang::FieldDecl>(access.getMemberDecl())) {
    const Node object = access.isArrow() ? make_.deref(value(base)) : place(base);
    return referent(field_place(object, *field), field->getType());
  }
  const Node first = effect(base);
  return make_.after({first}, declared_place(*access.getMemberDecl(), access));
}

Node Lowering::field_place(Node object, const clang::FieldDecl& field) {
  const clang::QualType owner = context_.getRecordType(field.getParent());
  if (object->type->record != types_.lower(owner)->record) {
    object = make_.displaced(object, 0, types_.lower(owner));
  }
  if (const ir::Field* lowered = types_.field(field)) return make_.member(object, lowered);
  if (field.isBitField()) check_type(owner);
  const auto offset = static_cast<std::int64_t>(context_.getFieldOffset(&field) / 8);
  const std::uint64_t alignment = llvm::MinAlign(object->type->alignment, offset);
  return make_.displaced(object, offset,
                         types_.with_alignment(types_.lower(field.getType()), alignment));
}

const clang::ValueDecl* constant_member(const clang::Expr& access,
                                        const clang::ASTContext& context) {
  const auto* pair = dyn_cast<clang::BinaryOperator>(access.IgnoreParens());
  if (pair == nullptr || !pair->isPtrMemOp()) return nullptr;
  const clang::APValue member = folded_value(*pair->getRHS(), context);
  const bool is_own = member.isMemberPointer() && member.getMemberPointerPath().empty();
  return is_own ? member.getMemberPointerDecl() : nullptr;
}

Node Lowering::referent(Node holder, clang::QualType type) {
  return type->isReferenceType() && !type->isFunctionReferenceType()
             ? make_.deref(make_.load(holder))
             : holder;
}

Node Lowering::subscript_place(const clang::ArraySubscriptExpr& subscript) {
  const clang::Expr& base = *subscript.getBase();
  if (base.getType()->isVectorType()) {
    const Node vector = place(base);
    return make_.node(ir::ExprKind::Element, type_of(subscript),
                      {vector, value(*subscript.getIdx())});
  }
  if (!base.getType()->isPointerType()) return unsupported(subscript);
  const Node pointer = value(base);
  const Node result = make_.index(pointer, scaled(value(*subscript.getIdx()), subscript.getType()));
  if (&base != subscript.getLHS()) make_.reversed.insert(result);
  return result;
}

Node Lowering::along_bases(Node object, const clang::CastExpr& cast) {
  const auto pointee = [](clang::QualType type) {
    return type->isPointerType() ? type->getPointeeType() : type;
  };
  const bool descends = cast.getCastKind() == clang::CK_BaseToDerived;
  const clang::CXXRecordDecl* derived =
      pointee((descends ? &cast : cast.getSubExpr())->getType())->getAsCXXRecordDecl();
  std::int64_t total = 0;
  for (const clang::CXXBaseSpecifier* step : cast.path()) {
    const clang::CXXRecordDecl* base = step->getType()->getAsCXXRecordDecl();
    const ir::Type* type = types_.lower(step->getType());
    if (step->isVirtual()) {
      refuse(refusal::kUnsupportedType, "a virtual base class cannot be ported");
      return make_.displaced(object, 0, types_.lower(pointee(cast.getType())));
    }
    const auto offset = context_.getASTRecordLayout(derived).getBaseClassOffset(base).getQuantity();
    total += offset;
    const ir::Field* field = types_.base(*derived, step->getType());
    if (!descends) {
      object =
          field != nullptr ? make_.member(object, field) : make_.displaced(object, offset, type);
    }
    derived = base;
  }
  return descends ? make_.displaced(object, -total, types_.lower(pointee(cast.getType()))) : object;
}

Node Lowering::materialized(Node value) {
  if (value->type->is(ir::TypeKind::Void)) return value;
  Nodes steps;
  const Node holder = make_.temporary(value, steps);
  return make_.after(steps, holder);
}

Node Lowering::read(const clang::Expr& expr) {
  if (const auto* temporary = dyn_cast<clang::MaterializeTemporaryExpr>(&expr);
      temporary != nullptr && !needs_destructor(expr.getType())) {
    return value(*temporary->getSubExpr());
  }
  if (const auto* same = operand_of(&expr, clang::CK_NoOp)) return value(*same);
  if (const auto* options = dyn_cast<clang::ConditionalOperator>(&expr)) {
    return choice(*options, Use::Value);
  }
  if (const auto* comma = dyn_cast<clang::BinaryOperator>(&expr); comma && comma->isCommaOp()) {
    return binary(*comma);
  }
  if (const auto* invocation = dyn_cast<clang::CallExpr>(&expr)) {
    if (const Node extremum = standard_extremum(*invocation)) return extremum;
    if (is_standard_cast(*invocation)) return value(*invocation->getArg(0));
  }
  const clang::ValueDecl* named = named_by(&expr);
  if (named != nullptr && !places_.contains(named) && expr.getType()->isArithmeticType()) {
    if (const Node constant = named_constant(*named)) return constant;
  }
  const auto* access = dyn_cast<clang::MemberExpr>(&expr);
  if (access != nullptr && is_in_temporary(expr) && !expr.getType()->isArrayType()) {
    if (const auto* field = types_.field(*llvm::cast<clang::FieldDecl>(access->getMemberDecl()))) {
      return make_.extract(value(*access->getBase()), field);
    }
  }
  const Node object = place(expr);
  if (expr.getType()->isVoidType()) return make_.comma(object, make_.nothing());
  check_access(expr, object);
  return make_.load(object);
}

// A volatile local only keeps the optimiser away.
void Lowering::check_access(const clang::Expr& expr, Node place) {
  if (expr.getType().isVolatileQualified() && root_of(place)->kind != ir::ExprKind::Local) {
    refuse(refusal::kVolatile, "an access to volatile memory cannot be ported");
  }
}

}  // namespace avx2cuda::frontend
