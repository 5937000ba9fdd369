#include "frontend/host/expression.h"

#include "frontend/syntax/syntax_walk.h"
#include "ir/builtin.h"

namespace avx2cuda::frontend {
namespace {

bool derives_from_standard(clang::QualType type, llvm::ArrayRef<llvm::StringRef> names) {
  if (!type->getPointeeType().isNull()) type = type->getPointeeType();
  const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (record == nullptr) return false;
  if (record->isInStdNamespace() && llvm::is_contained(names, plain_name(record))) return true;
  return record->hasDefinition() && llvm::any_of(record->bases(), [&](const auto& base) {
           return derives_from_standard(base.getType(), names);
         });
}

bool is_of_system(const clang::FunctionDecl& function) {
  return is_in_system_header(function) || function.getBuiltinID() != 0;
}

// Whether host code can evaluate it as it stands, since it needs nothing of the port's.
bool is_closed(const clang::Expr& expr) {
  return count_where(&expr, [](const clang::Stmt& node) {
           if (isa<clang::CXXThisExpr, clang::OpaqueValueExpr, clang::StmtExpr>(node)) return true;
           if (const clang::FunctionDecl* callee = callee_of(node)) return !is_of_system(*callee);
           const auto* variable = named_by<clang::VarDecl>(&node);
           if (variable == nullptr) return named_by<clang::BindingDecl>(&node) != nullptr;
           return variable->hasLocalStorage() || variable->isStaticLocal() ||
                  !(is_in_system_header(*variable) ||
                    variable->isUsableInConstantExpressions(variable->getASTContext()));
         }) == 0;
}

bool has_effects_of_user(const clang::Expr& expr) {
  return count_where(&expr, [](const clang::Stmt& node) {
           const auto* binary = dyn_cast<clang::BinaryOperator>(&node);
           const auto* unary = dyn_cast<clang::UnaryOperator>(&node);
           const clang::FunctionDecl* callee = callee_of(node);
           return (binary != nullptr && binary->isAssignmentOp()) ||
                  (unary != nullptr && unary->isIncrementDecrementOp()) ||
                  (callee != nullptr && !is_of_system(*callee));
         }) != 0;
}

// Whether it may come by a pointer to the program's data without being given one. A function that
// only formats and prints does not.
bool may_find_pointers(const clang::FunctionDecl& function) {
  llvm::SetVector<const clang::FunctionDecl*> reached;
  reached.insert(&function);
  bool finds = false;
  for (std::size_t next = 0; next < reached.size() && !finds; ++next) {
    if (is_of_system(*reached[next])) continue;
    const clang::FunctionDecl* definition = reached[next]->getDefinition();
    if (definition == nullptr) return true;
    for_each_node(*definition, [&](const clang::Stmt& node) {
      if (const clang::FunctionDecl* callee = callee_of(node)) reached.insert(callee);
      const auto* variable = named_by<clang::VarDecl>(&node);
      finds |= variable != nullptr && !variable->hasLocalStorage() &&
               !is_in_system_header(*variable) && !variable->getType()->isArithmeticType();
    });
  }
  return finds;
}

// Whether an input of this type may lead on to other memory of the program's.
bool may_hold_pointers(clang::QualType type) {
  type = type->getBaseElementTypeUnsafe()->getCanonicalTypeInternal();
  const clang::RecordDecl* record = type->getAsRecordDecl();
  if (record == nullptr) return type->isPointerType() || type->isReferenceType();
  if (is_stream(type) || is_string(type) || plain_name(record) == "_IO_FILE") return false;
  const auto* with_bases = dyn_cast<clang::CXXRecordDecl>(record);
  const auto holds = [](const auto& part) { return may_hold_pointers(part->getType()); };
  return record->getDefinition() == nullptr ||
         llvm::any_of(record->getDefinition()->fields(), holds) ||
         (with_bases != nullptr &&
          llvm::any_of(llvm::make_pointer_range(with_bases->bases()), holds));
}

class ExpressionDivider {
 public:
  ExpressionDivider(const clang::Expr& root, const HostRules& rules)
      : rules_(rules), joins_output_(!has_effects_of_user(root)), found_{&root} {}

  HostExpression run() {
    keep(*found_.root);
    const auto* call = dyn_cast<clang::CallExpr>(found_.root);
    const clang::FunctionDecl* callee = call != nullptr ? call->getDirectCallee() : nullptr;
    if (isa<clang::CXXThrowExpr>(found_.root) || (callee != nullptr && callee->isNoReturn())) {
      found_.flags = ir::builtin::kMayThrow | ir::builtin::kAlwaysThrows;
      if (callee != nullptr && is_in_system_header(*callee))
        found_.flags |= ir::builtin::kIsUnlikely;
    }
    return found_;
  }

 private:
  void keep(const clang::Expr& expr) {
    const auto* call = dyn_cast<clang::CallExpr>(&expr);
    const auto* construction = dyn_cast<clang::CXXConstructExpr>(&expr);
    if (call != nullptr && call->getDirectCallee() != nullptr) note(*call->getDirectCallee());
    if (construction != nullptr) note(*construction->getConstructor());
    const llvm::SaveAndRestore thrown(is_thrown_, is_thrown_ || isa<clang::CXXThrowExpr>(expr));
    // The children are changed only for as long as Clang compiles them.
    const auto* assembly = dyn_cast<clang::StmtExpr>(&expr);
    const clang::Stmt& parent = assembly != nullptr ? *assembly->getSubStmt()->body_front()
                                                    : static_cast<const clang::Stmt&>(expr);
    for (clang::Stmt*& child : const_cast<clang::Stmt&>(parent).children()) {
      const auto* part = dyn_cast_or_null<clang::Expr>(child);
      if (part == nullptr) continue;
      if ((call != nullptr && part == call->getCallee()) || stays(*part) || is_closed(*part)) {
        keep(*part);
      } else {
        found_.inputs.push_back(&child);
        const clang::QualType type = part->getType();
        if (type->isFunctionPointerType()) found_.flags |= ir::builtin::kReachesAll;
        const bool is_address = part->isPRValue() && type->isPointerType();
        if (type->isFunctionPointerType() ||
            may_hold_pointers(is_address ? type->getPointeeType() : type))
          found_.flags |= ir::builtin::kWritesAfar;
      }
    }
  }

  [[nodiscard]] bool stays(const clang::Expr& expr) const {
    const clang::QualType type = expr.getType();
    if (const auto* temporary = dyn_cast<clang::MaterializeTemporaryExpr>(&expr)) {
      const clang::Expr& made = *temporary->getSubExpr()->IgnoreUnlessSpelledInSource();
      return !isa<clang::AbstractConditionalOperator>(made.IgnoreParens());
    }
    if (isa<clang::StmtExpr>(expr)) return false;
    if (isa<clang::ParenExpr, clang::CXXBindTemporaryExpr, clang::CXXDefaultArgExpr,
            clang::ExprWithCleanups>(expr) ||
        type->isVoidType() || type->isFunctionType() || type->isPlaceholderType())
      return true;
    if (expr.isPRValue()) {
      const bool is_exception = is_thrown_ && type->isRecordType() && !isa<clang::CallExpr>(expr);
      return is_exception || rules_.is_host_type(type) || !rules_.is_portable(type);
    }
    // Such as the step to a stream's base, or to a temporary as a constant.
    if (const auto* cast = dyn_cast<clang::CastExpr>(&expr))
      return is_stream(type) || stays(*cast->getSubExpr());
    const auto* output = dyn_cast<clang::CXXOperatorCallExpr>(&expr);
    return joins_output_ && output != nullptr && output->getOperator() == clang::OO_LessLess &&
           is_stream(type);
  }

  void note(const clang::FunctionDecl& callee) {
    constexpr llvm::StringRef kKeepers[] = {"pthread_", "sem_",   "mtx_",   "cnd_",
                                            "setvbuf",  "setbuf", "strtok", "putenv"};
    const bool is_system = is_of_system(callee);
    const auto* type = callee.getType()->getAs<clang::FunctionProtoType>();
    const bool is_nothrow = type != nullptr &&
                            !clang::isUnresolvedExceptionSpec(type->getExceptionSpecType()) &&
                            type->isNothrow();
    if (callee.getASTContext().getLangOpts().CXXExceptions && !is_nothrow &&
        !isa<clang::CXXDestructorDecl>(callee) && !(is_system && callee.isExternC()))
      found_.flags |= ir::builtin::kMayThrow;
    if (!is_system) found_.flags |= ir::builtin::kReachesAll;
    if (may_find_pointers(callee)) found_.flags |= ir::builtin::kWritesAfar;
    if (!is_system || llvm::any_of(kKeepers, [&](llvm::StringRef start) {
          return plain_name(&callee).starts_with(start);
        }))
      found_.flags |= ir::builtin::kKeepsPointers;
  }

  const HostRules& rules_;
  bool joins_output_;  // A chain of `<<` is one call, since no input can tell.
  bool is_thrown_ = false;
  HostExpression found_;
};

}  // namespace

HostExpression divide_expression(const clang::Expr& root, const HostRules& rules) {
  return ExpressionDivider(root, rules).run();
}

bool is_stream(clang::QualType type) {
  return derives_from_standard(type, {"ios_base", "basic_streambuf", "locale"});
}

bool is_string(clang::QualType type) { return derives_from_standard(type, {"basic_string"}); }

bool ends_by_throwing(const clang::FunctionDecl& function) {
  if (!function.isNoReturn() || !function.getASTContext().getLangOpts().CXXExceptions) return false;
  llvm::SetVector<const clang::FunctionDecl*> reached;
  reached.insert(&function);
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const clang::FunctionDecl* definition = reached[next]->getDefinition();
    if (definition == nullptr) {
      // Nothing says that one of the user's, which lies elsewhere, does not.
      if (plain_name(reached[next]).contains("throw") ||
          !(is_in_system_header(*reached[next]) || reached[next]->isExternC()))
        return true;
      continue;
    }
    if (has_node<clang::CXXThrowExpr>(*definition)) return true;
    for_each_node(*definition, [&](const clang::Stmt& node) {
      const clang::FunctionDecl* callee = callee_of(node);
      if (callee != nullptr && callee->isNoReturn()) reached.insert(callee);
    });
  }
  return false;
}

}  // namespace avx2cuda::frontend
