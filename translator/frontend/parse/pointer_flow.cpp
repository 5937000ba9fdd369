#include "frontend/parse/pointer_flow.h"

#include "frontend/syntax/names.h"
#include "frontend/syntax/syntax_walk.h"

namespace avx2cuda::frontend {
namespace {

std::string holder_of(const clang::ValueDecl& decl) {
  const auto* function = dyn_cast<clang::FunctionDecl>(decl.getDeclContext());
  if (const auto* field = dyn_cast<clang::FieldDecl>(&decl))
    return suggested_name(*field->getParent()) + "." + field->getNameAsString();
  if (function == nullptr) return qualified_name(decl);
  const auto* parameter = dyn_cast<clang::ParmVarDecl>(&decl);
  return qualified_name(*function) + " " +
         (parameter != nullptr ? std::to_string(parameter->getFunctionScopeIndex())
                               : decl.getNameAsString());
}

std::string result_holder(const clang::FunctionDecl& function) {
  return qualified_name(function) + "()";
}

// Or an array of them, or a pointer to such.
bool holds_functions(clang::QualType type) {
  while (!type.isNull() && !type->isFunctionType()) {
    const clang::ArrayType* array = type->getAsArrayTypeUnsafe();
    type = array != nullptr ? array->getElementType() : type->getPointeeType();
  }
  return !type.isNull();
}

const clang::Expr& without_address(const clang::Expr& source) {
  const clang::Expr* expr = source.IgnoreParenCasts();
  for (const auto kind : {clang::UO_AddrOf, clang::UO_Deref}) {
    if (const clang::Expr* inner = operand_of(expr, kind)) return without_address(*inner);
  }
  return *expr;
}

// Null unless a plain pointer can stand for it.
const clang::FunctionDecl* function_in(const clang::Expr& source) {
  const clang::Expr& expr = without_address(source);
  const clang::FunctionDecl* function =
      isa<clang::CXXConstructExpr>(expr) ? nullptr : callee_of(expr);
  const auto* method = dyn_cast_or_null<clang::CXXMethodDecl>(function);
  const bool is_plain =
      function != nullptr && !function->isTemplated() && (method == nullptr || method->isStatic());
  return is_plain ? function : nullptr;
}

PointerFlow::Function described(const clang::FunctionDecl& function) {
  return {symbol_of(function), function.isExternallyVisible()};
}

class FlowFinder {
 public:
  explicit FlowFinder(const clang::ASTContext& context) : context_(context) {}

  PointerFlow flow;

  void add(const clang::Decl& decl) {
    const auto* function = dyn_cast<clang::FunctionDecl>(&decl);
    const auto visit = [&](const clang::Stmt& node) { add(node, function); };
    if (is_in_system_header(decl)) return;
    if (const auto* variable = dyn_cast<clang::VarDecl>(&decl)) {
      if (!isa<clang::ParmVarDecl>(decl)) set(*variable, variable->getInit());
      if (variable->isFileVarDecl()) for_each_node(variable->getInit(), visit);
    } else if (const auto* field = dyn_cast<clang::FieldDecl>(&decl)) {
      set(*field, field->getInClassInitializer());
    } else if (function != nullptr && function->doesThisDeclarationHaveABody()) {
      for_each_node(*function, visit);
      add_function(*function);
    }
  }

 private:
  void add_function(const clang::FunctionDecl& function) {
    if (const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(&function)) {
      for (const clang::CXXCtorInitializer* init : constructor->inits()) {
        if (init->isAnyMemberInitializer()) set(*init->getAnyMember(), init->getInit());
      }
    }
    if (!function.isExternallyVisible()) return;
    // Its callers may lie outside the program.
    for (const clang::ParmVarDecl* parameter : function.parameters()) {
      if (holds_functions(parameter->getType())) flow.copies.emplace(holder_of(*parameter), "");
    }
    if (!isa<clang::CXXMethodDecl>(function) && !function.isInlined())
      flow.exported.emplace(function_type_key(function.getType(), context_), described(function));
  }

  void set(const clang::ValueDecl& holder, const clang::Expr* value) {
    if (value != nullptr && holds_functions(holder.getType())) set(holder_of(holder), *value);
  }

  void set(const std::string& holder, const clang::Expr& source) {
    const clang::Expr& value = without_address(source);
    if (const clang::FunctionDecl* function = function_in(value)) {
      flow.held.emplace(holder, described(*function));
    } else if (const auto* choice = dyn_cast<clang::AbstractConditionalOperator>(&value)) {
      set(holder, *choice->getTrueExpr());
      set(holder, *choice->getFalseExpr());
    } else if (const auto* list = dyn_cast<clang::InitListExpr>(&value)) {
      for (const clang::Expr* each : list->inits()) set(holder, *each);
    } else if (!isa<clang::IntegerLiteral, clang::CXXNullPtrLiteralExpr, clang::GNUNullExpr,
                    clang::ImplicitValueInitExpr>(value)) {
      flow.copies.emplace(holder, frontend::holder_of(value));
    }
  }

  void pass(const clang::FunctionDecl* callee, llvm::ArrayRef<const clang::Expr*> arguments) {
    if (callee == nullptr) return;
    for (const auto [parameter, argument] : llvm::zip(callee->parameters(), arguments))
      set(*parameter, argument);
  }

  // Parents come first.
  void add(const clang::Stmt& node, const clang::FunctionDecl* function) {
    if (const auto* call = dyn_cast<clang::CallExpr>(&node)) {
      const llvm::ArrayRef<const clang::Expr*> arguments(call->getArgs(), call->getNumArgs());
      const bool has_object = isa<clang::CXXOperatorCallExpr>(call) &&
                              llvm::isa_and_nonnull<clang::CXXMethodDecl>(call->getDirectCallee());
      pass(call->getDirectCallee(), arguments.drop_front(has_object ? 1 : 0));
      called_.insert(&without_address(*call->getCallee()));
    } else if (const auto* object = dyn_cast<clang::CXXConstructExpr>(&node)) {
      pass(object->getConstructor(), {object->getArgs(), object->getNumArgs()});
    } else if (const auto* store = dyn_cast<clang::BinaryOperator>(&node)) {
      if (store->getOpcode() == clang::BO_Assign && holds_functions(store->getType()))
        set(frontend::holder_of(*store->getLHS()), *store->getRHS());
    } else if (const auto* list = dyn_cast<clang::InitListExpr>(&node)) {
      add_members(*list);
    } else if (const auto* exit = dyn_cast<clang::ReturnStmt>(&node)) {
      if (function != nullptr && exit->getRetValue() != nullptr &&
          holds_functions(function->getReturnType()))
        set(result_holder(*function), *exit->getRetValue());
    } else if (const auto* expr = dyn_cast<clang::Expr>(&node)) {
      add_taken(*expr);
    }
  }

  void add_members(const clang::InitListExpr& list) {
    const clang::RecordDecl* record = list.getType()->getAsRecordDecl();
    if (record == nullptr || record->isUnion()) return;
    unsigned next = bases_of(*record).size();
    for (const clang::FieldDecl* field : record->fields()) {
      if (!field->isUnnamedBitField() && next < list.getNumInits())
        set(*field, list.getInit(next++));
    }
  }

  void add_taken(const clang::Expr& expr) {
    const clang::FunctionDecl* function = function_in(expr);
    if (function == nullptr || called_.contains(&without_address(expr))) return;
    const clang::QualType type = expr.getType()->isFunctionPointerType()
                                     ? expr.getType()->getPointeeType()
                                     : function->getType();
    flow.taken.emplace(function_type_key(type, context_), described(*function));
  }

  const clang::ASTContext& context_;
  llvm::DenseSet<const clang::Expr*> called_;
};

}  // namespace

std::string holder_of(const clang::Expr& pointer) {
  const clang::Expr& expr = without_address(pointer);
  if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(&expr))
    return holder_of(*element->getBase());
  if (const auto* member = dyn_cast<clang::MemberExpr>(&expr))
    return holder_of(*member->getMemberDecl());
  if (const auto* call = dyn_cast<clang::CallExpr>(&expr))
    return call->getDirectCallee() != nullptr ? result_holder(*call->getDirectCallee()) : "";
  const clang::ValueDecl* variable = named_by(&expr);
  return variable != nullptr ? holder_of(*variable) : "";
}

std::string function_type_key(clang::QualType function, const clang::ASTContext& context) {
  clang::PrintingPolicy policy = context.getPrintingPolicy();
  policy.SuppressTagKeyword = policy.Bool = policy.Restrict = policy.UseVoidForZeroParams = true;
  const auto spelt = [&](clang::QualType type) {
    return type.getCanonicalType().getUnqualifiedType().getAsString(policy) + ";";
  };
  std::string key = spelt(function->castAs<clang::FunctionType>()->getReturnType());
  if (const auto* prototype = function->getAs<clang::FunctionProtoType>()) {
    for (const clang::QualType parameter : prototype->param_types()) key += spelt(parameter);
  }
  return key;
}

PointerFlow PointerFlow::of(const clang::ASTContext& context) {
  FlowFinder finder(context);
  for_each_declaration(context, [&](const clang::Decl& decl) { finder.add(decl); });
  return std::move(finder.flow);
}

}  // namespace avx2cuda::frontend
