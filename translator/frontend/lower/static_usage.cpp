#include "frontend/lower/static_usage.h"

#include <clang/AST/ASTLambda.h>

#include "frontend/syntax/syntax_walk.h"

namespace avx2cuda::frontend {
namespace {

bool is_local_pointer(const clang::Expr* expr) {
  const auto* variable = named_by<clang::VarDecl>(expr->IgnoreParens());
  return variable != nullptr && variable->hasLocalStorage() && variable->getType()->isPointerType();
}

// The definition of a callee, if it is certain to be the one that runs.
const clang::FunctionDecl* known_body(const clang::FunctionDecl* callee) {
  const auto* method = dyn_cast_or_null<clang::CXXMethodDecl>(callee);
  if (callee == nullptr || (method != nullptr && method->isVirtual())) return nullptr;
  const clang::FunctionDecl* definition = nullptr;
  return callee->hasBody(definition) ? definition : nullptr;
}

// A static variable, or what a local pointer, a reference or a method's `this` points to.
using Object = const clang::Decl*;

class StaticUsage {
 public:
  explicit StaticUsage(const IntrinsicHeaders& headers) : headers_(headers) {}

  // Parents come first, so a harmless use is allowed before it is met.
  void visit(const clang::Stmt& node, const clang::FunctionDecl* function) {
    function_ = function;
    if (const clang::FunctionDecl* callee = callee_of(node))
      uses_.users[callee->getCanonicalDecl()].insert(function);
    if (const auto* name = dyn_cast<clang::DeclRefExpr>(&node)) {
      if (name->isNonOdrUse() == clang::NOUR_Unevaluated) return;
      if (const auto* variable = named_by<clang::VarDecl>(name))
        use(*name, variable->getCanonicalDecl());
    } else if (const auto* member = dyn_cast<clang::MemberExpr>(&node)) {
      const clang::ValueDecl* decl = member->getMemberDecl();
      if (isa<clang::VarDecl>(decl)) use(*member, decl->getCanonicalDecl());
    } else if (const auto* self = dyn_cast<clang::CXXThisExpr>(&node)) {
      if (function != nullptr) use(*self, function);
    } else if (const auto* cast = dyn_cast<clang::CastExpr>(&node)) {
      if (cast->getCastKind() == clang::CK_LValueToRValue &&
          !is_local_pointer(cast->getSubExpr())) {
        allow_place(cast->getSubExpr(), nullptr);
      }
    } else if (const auto* call = dyn_cast<clang::CallExpr>(&node)) {
      visit_call(*call);
    } else if (const auto* construct = dyn_cast<clang::CXXConstructExpr>(&node)) {
      const clang::FunctionDecl* body = known_body(construct->getConstructor());
      for (unsigned i = 0; i < construct->getNumArgs(); ++i) {
        if (construct->getConstructor()->isTrivial()) {
          allow_place(construct->getArg(i), nullptr);
        } else if (body != nullptr && i < body->getNumParams()) {
          pass(*construct->getArg(i), *body->getParamDecl(i));
        }
      }
    } else if (const auto* declarations = dyn_cast<clang::DeclStmt>(&node)) {
      for (const clang::Decl* decl : declarations->decls()) {
        const auto* local = dyn_cast<clang::VarDecl>(decl);
        if (local != nullptr && local->hasLocalStorage() && local->hasInit() &&
            !isa<clang::DecompositionDecl>(local)) {
          pass(*local->getInit(), *local);
        }
      }
    } else if (const auto* binary = dyn_cast<clang::BinaryOperator>(&node)) {
      if (binary->isComparisonOp()) {
        allow_address(binary->getLHS(), nullptr);
        allow_address(binary->getRHS(), nullptr);
      }
    } else if (const auto* block = dyn_cast<clang::CompoundStmt>(&node)) {
      // The last statement may be the value of a statement expression.
      for (const clang::Stmt* child : block->body()) {
        const auto* step = dyn_cast<clang::CompoundAssignOperator>(child);
        if (step != nullptr && child != block->body_back() && is_local_pointer(step->getLHS())) {
          allow_place(step->getLHS(), nullptr);
        }
      }
    }
  }

  // Those that flow to one that changes count as written.
  StaticUses finish() {
    for (std::size_t i = 0; i < written_.size(); ++i) {
      for (const Object source : sources_.lookup(written_[i])) written_.insert(source);
    }
    for (const auto& [variable, receiver, function] : handed_out_) {
      if (receiver == nullptr || written_.contains(receiver))
        uses_.writers[variable].insert(function);
    }
    return std::move(uses_);
  }

 private:
  void visit_call(const clang::CallExpr& call) {
    const clang::FunctionDecl* callee = call.getDirectCallee();
    if (callee == nullptr) return;
    if (const ir::IntrinsicInfo* intrinsic = ir::find_intrinsic(headers_.intrinsic_name(*callee))) {
      for (unsigned i = 0; i < call.getNumArgs(); ++i) {
        const auto writes = [&](const auto& access) {
          return access.pointer == i && access.writes;
        };
        if (llvm::none_of(intrinsic->accesses, writes)) allow_address(call.getArg(i), nullptr);
      }
      return;
    }
    const unsigned memory_function = callee->getMemoryFunctionKind();
    if (call.getNumArgs() >= 2 && (memory_function == clang::Builtin::BImemcpy ||
                                   memory_function == clang::Builtin::BImemmove)) {
      allow_address(call.getArg(1), nullptr);
      return;
    }
    const clang::FunctionDecl* body = known_body(callee);
    if (body == nullptr) return;
    llvm::ArrayRef<const clang::Expr*> arguments(call.getArgs(), call.getNumArgs());
    if (const auto* member_call = dyn_cast<clang::CXXMemberCallExpr>(&call)) {
      const clang::Expr* object = member_call->getImplicitObjectArgument();
      object->getType()->isPointerType() ? allow_address(object, body) : allow_place(object, body);
    } else if (isa<clang::CXXOperatorCallExpr>(call) && isa<clang::CXXMethodDecl>(body) &&
               !body->hasCXXExplicitFunctionObjectParameter()) {
      // A lambda's captures are not reached through `this`.
      if (!clang::isLambdaCallOperator(body)) allow_place(arguments.front(), body);
      arguments = arguments.drop_front();
    }
    for (const auto [argument, parameter] : llvm::zip(arguments, body->parameters())) {
      pass(*argument, *parameter);
    }
  }

  void pass(const clang::Expr& argument, const clang::VarDecl& receiver) {
    // A reference to a local pointer would hide where the pointer's target goes.
    if (receiver.getType()->isReferenceType() && !argument.getType()->isPointerType()) {
      allow_place(&argument, receiver.getCanonicalDecl());
    }
    if (receiver.getType()->isPointerType()) allow_address(&argument, receiver.getCanonicalDecl());
  }

  // Accounts for the use at the root of a place or an address. It flows to `receiver`, if any.
  void allow_place(const clang::Expr* place, Object receiver) {
    place = place->IgnoreParens();
    const auto* cast = dyn_cast<clang::CastExpr>(place);
    if (const auto* member = dyn_cast<clang::MemberExpr>(place)) {
      if (isa<clang::VarDecl>(member->getMemberDecl())) {
        allowed_[place] = receiver;
      } else if (member->isArrow()) {
        allow_address(member->getBase(), receiver);
      } else {
        allow_place(member->getBase(), receiver);
      }
    } else if (const auto* subscript = dyn_cast<clang::ArraySubscriptExpr>(place)) {
      const clang::Expr* base = subscript->getBase();
      base->getType()->isPointerType() ? allow_address(base, receiver)
                                       : allow_place(base, receiver);
    } else if (const auto* choice = dyn_cast<clang::ConditionalOperator>(place)) {
      allow_place(choice->getTrueExpr(), receiver);
      allow_place(choice->getFalseExpr(), receiver);
    } else if (const clang::Expr* pointer = operand_of(place, clang::UO_Deref)) {
      allow_address(pointer, receiver);
    } else if (cast != nullptr && cast->isGLValue()) {
      allow_place(cast->getSubExpr(), receiver);
    } else if (isa<clang::DeclRefExpr>(place)) {
      allowed_[place] = receiver;
    }
  }

  void allow_address(const clang::Expr* address, Object receiver) {
    address = address->IgnoreParens();
    if (!address->getType()->isPointerType()) return;
    if (const auto* cast = dyn_cast<clang::CastExpr>(address)) {
      const clang::Expr* operand = cast->getSubExpr();
      if (cast->getCastKind() == clang::CK_ArrayToPointerDecay || is_local_pointer(operand)) {
        allow_place(operand, receiver);
      } else if (cast->getCastKind() != clang::CK_LValueToRValue) {
        allow_address(operand, receiver);
      }
    } else if (const auto* unary = dyn_cast<clang::UnaryOperator>(address)) {
      const clang::Expr* operand = unary->getSubExpr();
      if (unary->getOpcode() == clang::UO_AddrOf
              ? !is_local_pointer(operand)
              : unary->isPostfix() && is_local_pointer(operand)) {
        allow_place(operand, receiver);
      }
    } else if (const auto* binary = dyn_cast<clang::BinaryOperator>(address)) {
      if (!binary->isAdditiveOp()) return;
      allow_address(binary->getLHS(), receiver);
      allow_address(binary->getRHS(), receiver);
    } else if (const auto* choice = dyn_cast<clang::ConditionalOperator>(address)) {
      allow_address(choice->getTrueExpr(), receiver);
      allow_address(choice->getFalseExpr(), receiver);
    } else if (isa<clang::CXXThisExpr>(address)) {
      allowed_[address] = receiver;
    }
  }

  void use(const clang::Expr& node, Object object) {
    const auto allowed = allowed_.find(&node);
    if (const auto* variable = dyn_cast<clang::VarDecl>(object);
        variable != nullptr && variable->hasGlobalStorage()) {
      uses_.users[object].insert(function_);
      if (allowed == allowed_.end() || allowed->second != nullptr)
        handed_out_.emplace_back(object, allowed_.lookup(&node), function_);
    }
    if (allowed == allowed_.end()) {
      written_.insert(object);
    } else if (allowed->second != nullptr) {
      sources_[allowed->second].push_back(object);
    }
  }

  const IntrinsicHeaders& headers_;
  llvm::DenseMap<const clang::Expr*, Object> allowed_;
  const clang::FunctionDecl* function_ = nullptr;
  StaticUses uses_;
  std::vector<std::tuple<Object, Object, const clang::FunctionDecl*>> handed_out_;
  llvm::SetVector<Object> written_;
  llvm::DenseMap<Object, std::vector<Object>> sources_;  // What flows to each receiver.
};

}  // namespace

StaticUses find_static_uses(const clang::ASTContext& context, const IntrinsicHeaders& headers) {
  StaticUsage usage(headers);
  for_each_declaration(context, [&](const clang::Decl& decl) {
    const auto* function = dyn_cast<clang::FunctionDecl>(&decl);
    const auto* variable = dyn_cast<clang::VarDecl>(&decl);
    const auto on_node = [&](const clang::Stmt& node) { usage.visit(node, function); };
    if (function != nullptr && function->doesThisDeclarationHaveABody()) {
      for_each_node(*function, on_node);
    } else if (variable != nullptr && variable->isFileVarDecl()) {
      for_each_node(variable->getInit(), on_node);
    }
  });
  return usage.finish();
}

}  // namespace avx2cuda::frontend
