// Expressions by what is wanted of them: a value, a truth, or only their effects.
#include "frontend/library/library.h"
#include "frontend/lower/lowering.h"

namespace avx2cuda::frontend {
namespace {

const clang::Expr* wrapped_expression(const clang::Expr& expr) {
  if (const auto* full = dyn_cast<clang::ExprWithCleanups>(&expr)) return full->getSubExpr();
  if (const auto* constant = dyn_cast<clang::ConstantExpr>(&expr)) {
    return constant->isGLValue() ? constant->getSubExpr() : nullptr;
  }
  // `__builtin_LINE()` in a default gives the place that uses it, which only the wrapper knows.
  if (isa<clang::CXXDefaultArgExpr, clang::CXXDefaultInitExpr>(expr) &&
      has_node<clang::SourceLocExpr>(&expr)) {
    return nullptr;
  }
  if (const auto* argument = dyn_cast<clang::CXXDefaultArgExpr>(&expr)) return argument->getExpr();
  if (const auto* member = dyn_cast<clang::CXXDefaultInitExpr>(&expr)) return member->getExpr();
  if (const auto* parameter = dyn_cast<clang::SubstNonTypeTemplateParmExpr>(&expr)) {
    return expr.getType()->isArithmeticType() && expr.isPRValue() ? nullptr
                                                                  : parameter->getReplacement();
  }
  if (const auto* rewritten = dyn_cast<clang::CXXRewrittenBinaryOperator>(&expr)) {
    return rewritten->getSemanticForm();
  }
  const auto* list = dyn_cast<clang::InitListExpr>(&expr);
  const bool is_wrapper = list != nullptr && list->getNumInits() == 1 &&
                          (list->isTransparent() || list->isStringLiteralInit());
  return is_wrapper ? list->getInit(0) : nullptr;
}

// The macro that stands for exactly this token, or else the token.
std::string literal_spelling(const clang::Expr& literal, const clang::ASTContext& context) {
  const clang::SourceManager& sources = context.getSourceManager();
  clang::SourceLocation location = sources.getTopMacroCallerLoc(literal.getBeginLoc());
  if (location.isInvalid()) return {};
  const clang::LangOptions& language = context.getLangOpts();
  if (location.isMacroID() &&
      clang::Lexer::isAtStartOfMacroExpansion(location, sources, language) &&
      clang::Lexer::isAtEndOfMacroExpansion(location, sources, language) &&
      sources.getExpansionRange(location).getBegin() ==
          sources.getExpansionRange(location).getEnd()) {
    location = sources.getExpansionLoc(location);
  }
  llvm::SmallString<32> buffer;
  return clang::Lexer::getSpelling(sources.getSpellingLoc(location), buffer, sources, language)
      .str();
}

// Such as the step back that gives `i++` its old value.
Node without_unused_arithmetic(Node discarded) {
  using enum ir::ExprKind;
  while (llvm::is_contained({Convert, Binary, PointerAdd}, discarded->kind) &&
         has_effect(discarded->operands[0]) &&
         llvm::none_of(llvm::drop_begin(discarded->operands), has_effect)) {
    discarded = discarded->operands[0];
  }
  return discarded;
}

}  // namespace

const clang::Expr& unwrap(const clang::Expr& expr) {
  const clang::Expr* inner = expr.IgnoreParens();
  while (const clang::Expr* next = wrapped_expression(*inner)) inner = next->IgnoreParens();
  return *inner;
}

Node Lowering::value(const clang::Expr& source) {
  const clang::Expr& expr = unwrap(source);
  const Visit visit(*this, expr.getExprLoc());
  if (visit.is_too_deep) return make_.zero(type_of(expr));
  // Clang repeats the scalar count of a vector shift as ints, however wide a vector that makes.
  if (const auto* splat = dyn_cast<clang::ImplicitCastExpr>(&expr);
      splat != nullptr && splat->getCastKind() == clang::CK_VectorSplat &&
      !type_of(expr)->is(ir::TypeKind::Vector)) {
    return value(*splat->getSubExpr());
  }
  if (expr.isPRValue() && is_host_type(expr.getType())) {
    refuse(refusal::kUnsupportedType,
           "only host code can make a " + quoted(expr.getType()) + " here");
    return make_.zero(type_of(expr));
  }
  if (!check_type(expr.getType())) {
    // There may be other blockers inside.
    if (const auto* invocation = dyn_cast<clang::CallExpr>(&expr)) {
      call(*invocation);
    } else if (isa<clang::CastExpr, clang::BinaryOperator, clang::UnaryOperator>(expr)) {
      for (const clang::Stmt* operand : expr.children()) effect(*llvm::cast<clang::Expr>(operand));
    }
    return make_.zero(type_of(expr));
  }
  // These are the same whether or not they name an object.
  if (const Node stored = as_store(expr, Use::Value)) return stored;
  if (const auto* text = dyn_cast<clang::StringLiteral>(&expr)) return string_value(*text);
  if (const auto* literal = dyn_cast<clang::CompoundLiteralExpr>(&expr)) {
    return value(*literal->getInitializer());
  }
  if (const auto* subscript = dyn_cast<clang::ArraySubscriptExpr>(&expr);
      subscript != nullptr && subscript->getBase()->getType()->isVectorType() &&
      (!expr.isGLValue() || is_in_temporary(*subscript->getBase()))) {
    return make_.node(ir::ExprKind::Extract, type_of(expr),
                      values({subscript->getBase(), subscript->getIdx()}));
  }
  return expr.isGLValue() ? read(expr) : prvalue(expr);
}

Nodes Lowering::values(Arguments sources) {
  Nodes nodes;
  for (const clang::Expr* source : sources) nodes.push_back(value(*source));
  return nodes;
}

Node Lowering::prvalue(const clang::Expr& expr) {
  using S = clang::Stmt;
  using llvm::cast;
  if (const auto* conversion = dyn_cast<clang::CastExpr>(&expr)) {
    const Nodes steps = capture_sizes(*conversion);
    return make_.after(steps, this->cast(*conversion));
  }
  if (const auto* invocation = dyn_cast<clang::CallExpr>(&expr)) return call(*invocation);
  const ir::Type* type = type_of(expr);
  switch (expr.getStmtClass()) {
    case S::IntegerLiteralClass:
      return make_.integer(type, cast<clang::IntegerLiteral>(expr).getValue().getZExtValue(),
                           literal_spelling(expr, context_));
    case S::FloatingLiteralClass:
      return make_.floating(type, cast<clang::FloatingLiteral>(expr).getValue(),
                            literal_spelling(expr, context_));
    case S::ImaginaryLiteralClass: {
      const Node part = value(*cast<clang::ImaginaryLiteral>(expr).getSubExpr());
      return make_.aggregate(type, {make_.zero(part->type), make_.named(part, "")});
    }
    case S::CharacterLiteralClass:
    case S::CXXBoolLiteralExprClass:
    case S::OffsetOfExprClass:
    case S::SizeOfPackExprClass:
    case S::TypeTraitExprClass:
    case S::ArrayTypeTraitExprClass:
    case S::CXXNoexceptExprClass:
    case S::ConceptSpecializationExprClass:
    case S::RequiresExprClass:
    case S::CXXDefaultArgExprClass:
    case S::CXXDefaultInitExprClass:
    case S::SourceLocExprClass: {
      const Node constant = evaluated(expr);
      return constant != nullptr ? constant : unsupported(expr);
    }
    case S::ConstantExprClass: {
      const auto& constant = cast<clang::ConstantExpr>(expr);
      const Node known = constant.hasAPValueResult()
                             ? from_constant(constant.getAPValueResult(), expr.getType())
                             : nullptr;
      return known != nullptr ? known : value(*constant.getSubExpr());
    }
    case S::SubstNonTypeTemplateParmExprClass: {
      const auto& parameter = cast<clang::SubstNonTypeTemplateParmExpr>(expr);
      const Node known = evaluated(expr);
      if (known != nullptr && !is_literal(known)) return known;
      return known != nullptr ? make_.named(known, parameter.getParameter()->getNameAsString())
                              : value(*parameter.getReplacement());
    }
    case S::CXXNullPtrLiteralExprClass:
    case S::GNUNullExprClass:
    case S::ImplicitValueInitExprClass:
    case S::CXXScalarValueInitExprClass:
      return make_.zero(type);
    case S::DeclRefExprClass: {
      const clang::ValueDecl& decl = *cast<clang::DeclRefExpr>(expr).getDecl();
      const Node constant = named_constant(decl);
      return constant != nullptr ? constant : make_.load(declared_place(decl, expr));
    }
    case S::MemberExprClass: {
      const auto& access = cast<clang::MemberExpr>(expr);
      if (const auto* member = dyn_cast<clang::FieldDecl>(access.getMemberDecl())) {
        const ir::Field* field = types_.field(*member);
        return field != nullptr ? make_.extract(value(*access.getBase()), field)
                                : unsupported(expr);
      }
      const Node constant = named_constant(*access.getMemberDecl());
      return constant ? make_.comma(effect(*access.getBase()), constant) : unsupported(expr);
    }
    case S::CXXThisExprClass:
      if (object_ == nullptr) return unsupported(expr);
      return make_.convert(make_.address_of(make_.substitute(object_)), type);
    case S::UnaryExprOrTypeTraitExprClass:
      return size_of(cast<clang::UnaryExprOrTypeTraitExpr>(expr));
    case S::UnaryOperatorClass:
      return unary(cast<clang::UnaryOperator>(expr));
    case S::BinaryOperatorClass:
      return binary(cast<clang::BinaryOperator>(expr));
    case S::ConditionalOperatorClass:
    case S::BinaryConditionalOperatorClass:
      return choice(cast<clang::AbstractConditionalOperator>(expr), Use::Value);
    case S::OpaqueValueExprClass:
      return saved_.contains(&expr) ? make_.substitute(saved_[&expr]) : unsupported(expr);
    case S::StmtExprClass:
      return statement_expression(cast<clang::StmtExpr>(expr));
    case S::InitListExprClass: {
      const auto& list = cast<clang::InitListExpr>(expr);
      return initializer_list(expr, list.inits(), list.getArrayFiller(),
                              list.getInitializedFieldInUnion());
    }
    case S::CXXParenListInitExprClass: {
      const auto& list = cast<clang::CXXParenListInitExpr>(expr);
      return initializer_list(expr, list.getInitExprs(), list.getArrayFiller(),
                              list.getInitializedFieldInUnion());
    }
    case S::LambdaExprClass: {
      const auto& lambda = cast<clang::LambdaExpr>(expr);
      if (llvm::is_contained(lambda.capture_inits(), nullptr)) return unsupported(expr);
      return record_value(expr, {lambda.capture_init_begin(), lambda.capture_size()}, nullptr);
    }
    case S::ArrayInitLoopExprClass:
      return array_copy(cast<clang::ArrayInitLoopExpr>(expr));
    case S::ArrayInitIndexExprClass:
      return array_index_;
    case S::CXXConstructExprClass:
    case S::CXXTemporaryObjectExprClass:
      return construction(cast<clang::CXXConstructExpr>(expr));
    case S::CXXInheritedCtorInitExprClass:
      return inherited_construction(cast<clang::CXXInheritedCtorInitExpr>(expr));
    case S::CXXStdInitializerListExprClass:
      return standard_list(cast<clang::CXXStdInitializerListExpr>(expr));
    case S::CXXNewExprClass:
      return new_expression(cast<clang::CXXNewExpr>(expr));
    case S::CXXDeleteExprClass:
      return delete_expression(cast<clang::CXXDeleteExpr>(expr));
    case S::AtomicExprClass:
      return atomic_operation(expr);
    case S::CXXThrowExprClass:
      if (cast<clang::CXXThrowExpr>(expr).getSubExpr() != nullptr) return host_call(expr, nullptr);
      refuse(refusal::kException, "a port cannot catch an exception, and so not throw it again");
      return make_.nothing();
    case S::CXXBindTemporaryExprClass:
      return value(*cast<clang::CXXBindTemporaryExpr>(expr).getSubExpr());
    case S::ShuffleVectorExprClass:
      return shuffle(cast<clang::ShuffleVectorExpr>(expr));
    case S::ConvertVectorExprClass:
      return make_.convert(value(*cast<clang::ConvertVectorExpr>(expr).getSrcExpr()), type);
    default:
      return unsupported(expr);
  }
}

Node Lowering::effect(const clang::Expr& source) {
  const clang::Expr& expr = unwrap(source);
  if (isa<clang::DeclRefExpr, clang::CXXThisExpr>(expr)) return make_.nothing();
  if (const auto* cast = dyn_cast<clang::ImplicitCastExpr>(&expr)) {
    if (isa<clang::DeclRefExpr>(unwrap(*cast->getSubExpr()))) return make_.nothing();
  }
  if (const clang::Expr* object = operand_of(&expr, clang::UO_AddrOf)) return effect(*object);
  if ((!expr.isGLValue() || isa<clang::MaterializeTemporaryExpr>(expr)) &&
      is_passed_by_address(expr.getType()))
    return make_.address_of(place(expr));
  if (!expr.isGLValue() || isa<clang::MaterializeTemporaryExpr>(expr)) {
    return without_unused_arithmetic(value(expr));
  }
  const Visit visit(*this, expr.getExprLoc());
  if (visit.is_too_deep) return make_.nothing();
  if (const Node stored = as_store(expr, Use::Value)) return stored;
  const auto discarded = [&](const clang::Expr* operand) {
    return make_.convert(effect(*operand), types_.void_type());
  };
  if (const auto* comma = dyn_cast<clang::BinaryOperator>(&expr); comma && comma->isCommaOp()) {
    const Node first = effect(*comma->getLHS());
    return make_.comma(first, effect(*comma->getRHS()));
  }
  if (const auto* options = dyn_cast<clang::ConditionalOperator>(&expr)) {
    const Node test = condition(*options->getCond());
    const Node first = discarded(options->getTrueExpr());
    return make_.conditional(test, first, discarded(options->getFalseExpr()));
  }
  Node object = place(expr);
  while (object->kind == ir::ExprKind::Member) object = object->operands[0];
  return object->kind == ir::ExprKind::Element ? make_.load(object) : make_.address_of(object);
}

Node Lowering::condition(const clang::Expr& source) {
  if (is_function_pointer(source.getType())) {
    if (const auto target = target_of(source)) {
      return make_.integer(types_.boolean(), *target != nullptr);
    }
  }
  return convert_number(make_, value(source), types_.boolean());
}

Node Lowering::initial_value(const clang::Expr& source, clang::QualType target) {
  if (target->isFunctionReferenceType()) return function_value(source);
  const Node result = target->isReferenceType() ? make_.address_of(place(source)) : value(source);
  const ir::Type* type = types_.lower(target);
  return type->is(ir::TypeKind::Pointer) ? make_.convert(result, type) : result;
}

Node Lowering::choice(const clang::AbstractConditionalOperator& source, Use use) {
  Nodes steps;
  if (const auto* shared = dyn_cast<clang::BinaryConditionalOperator>(&source)) {
    const clang::Expr& common = *shared->getCommon();
    saved_[shared->getOpaqueValue()] = shared->getOpaqueValue()->isGLValue()
                                           ? make_.pinned(place(common), steps)
                                           : make_.stable(value(common), steps);
  }
  const ir::Type* type = type_of(source);
  if (source.getCond()->getType()->isExtVectorType()) return unsupported(source);
  if (source.getCond()->getType()->isVectorType()) {
    return make_.after(steps, make_.node(ir::ExprKind::Conditional, type,
                                         {value(*source.getCond()),
                                          vector_operand(value(*source.getTrueExpr()), type),
                                          vector_operand(value(*source.getFalseExpr()), type)}));
  }
  const auto arm = [&](const clang::Expr& operand) {
    // An arm that throws has no value.
    if (operand.getType()->isVoidType() && !type->is(ir::TypeKind::Void)) {
      const Node first = effect(operand);
      return make_.after({first}, use == Use::Place ? placeholder(source) : make_.zero(type));
    }
    return use == Use::Place ? place(operand) : make_.convert(value(operand), type);
  };
  const Node test = condition(*source.getCond());
  if (is_literal(test)) {
    return make_.after(steps,
                       arm(*(test->bits != 0 ? source.getTrueExpr() : source.getFalseExpr())));
  }
  const Node a = arm(*source.getTrueExpr());
  const Node b = arm(*source.getFalseExpr());
  if (use == Use::Value) return make_.after(steps, make_.conditional(test, a, b));
  if (source.getObjectKind() != clang::OK_Ordinary) return unsupported(source);
  return make_.deref(
      make_.after(steps, make_.conditional(test, make_.address_of(a), make_.address_of(b))));
}

Node Lowering::size_of(const clang::UnaryExprOrTypeTraitExpr& query) {
  const clang::QualType type = query.getTypeOfArgument();
  if (const Node constant = evaluated(query)) return constant;
  if (query.getKind() != clang::UETT_SizeOf || !type->isVariableArrayType() ||
      (!query.isArgumentType() && query.getArgumentExpr()->HasSideEffects(context_))) {
    return unsupported(query);
  }
  const Node element = make_.integer(type_of(query), types_.lower(type)->size);
  return make_.convert(scaled(element, type), type_of(query));
}

}  // namespace avx2cuda::frontend
