// Refusals that belong to no one part of the language, and the checks on a lowered body.
#include "frontend/lower/lowering.h"

namespace avx2cuda::frontend {
namespace {

std::string describe_construct(const clang::Stmt& node) {
  if (const auto* cast = dyn_cast<clang::CastExpr>(&node)) {
    return std::string("this conversion (") + cast->getCastKindName() + ")";
  }
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(&node)) {
    return "the operator '" + binary->getOpcodeStr().str() + "' on these types";
  }
  return std::string("this kind of expression (") + node.getStmtClassName() + ")";
}

}  // namespace

void Lowering::refuse(const Refusal& refusal, std::string message) {
  result_.diagnostics.push_back(refusal.at(make_.here, std::move(message)));
}

Node Lowering::unsupported(const clang::Expr& expr) {
  refuse(refusal::kUnsupportedConstruct, describe_construct(expr) + " cannot be ported");
  return placeholder(expr);
}

Node Lowering::placeholder(const clang::Expr& expr) {
  const ir::Type* type = type_of(expr);
  return expr.isGLValue() ? make_.deref(make_.zero(types_.pointer_to(type, false)))
                          : make_.zero(type);
}

bool Lowering::check_type(clang::QualType type) {
  const ir::Type* lowered = types_.lower(type);
  const llvm::StringRef obstacle = types_.obstacle(lowered);
  if (obstacle.empty()) return true;
  if (refused_types_.insert(types_.lower(context_.getBaseElementType(type).getCanonicalType()))
          .second) {
    refuse(type->isAtomicType() ? refusal::kVolatile : refusal::kUnsupportedType,
           "the type " + quoted(type) + " cannot be ported: " + obstacle.str());
  }
  return false;
}

std::string Lowering::quoted(clang::QualType type) const {
  return "'" + type.getUnqualifiedType().getAsString(context_.getPrintingPolicy()) + "'";
}

bool Lowering::check_expansion(std::uint64_t elements) {
  if (elements <= kMaxExpandedElements) return true;
  refuse(refusal::kLimit, "this stands for more than " + std::to_string(kMaxExpandedElements) +
                              " initialisers or cases");
  return false;
}

void Lowering::check_relocated() {
  for (const auto& [variable, description] : relocated_) {
    if (!unit_.escapes.address_escapes(*result_.function, *variable)) continue;
    make_.here = variable->location;
    refuse(refusal::kKeptAddress, "a pointer into " + description + " may be stored or returned");
  }
}

// What is left of operations on `__int128` has no lowering.
void Lowering::check_operand_types(const ir::Stmt& body) {
  const auto check = [&](const ir::Location& location, Node operand) {
    if (!operand->type->is(ir::TypeKind::Record)) return;
    make_.here = location;
    refuse(refusal::kUnsupportedType,
           "this operation on a number of more than 64 bits cannot be ported");
  };
  const auto on_stmt = [&](const ir::Stmt& stmt) {
    if (stmt.kind == ir::StmtKind::Switch) check(stmt.location, stmt.expr);
  };
  const auto on_expr = [&](const ir::Expr& expr) {
    using enum ir::ExprKind;
    if (expr.kind == Extract && expr.field == nullptr) check(expr.location, expr.operands[1]);
    if (!llvm::is_contained({Unary, Binary, Update, Convert, Splat, Index, Element, PointerAdd},
                            expr.kind) ||
        expr.type->is(ir::TypeKind::Void)) {
      return;
    }
    if (!expr.is_place()) check(expr.location, &expr);
    for (const Node operand : expr.operands) check(expr.location, operand);
  };
  ir::walk(body, {.on_stmt = on_stmt, .on_expr = on_expr});
}

}  // namespace avx2cuda::frontend
