// Calls of functions that have a definition, directly or through a pointer with a known target.
#include "frontend/host/expression.h"
#include "frontend/lower/linker.h"
#include "frontend/lower/lowering.h"
#include "ir/builtin.h"

namespace avx2cuda::frontend {
namespace {

constexpr std::size_t kMostInlinedNodes = 40;

constexpr llvm::StringRef kThreadFunctions[] = {"pthread_create", "thrd_create", "fork", "vfork",
                                                "clone"};
constexpr llvm::StringRef kJumpFunctions[] = {
    "setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", "getcontext", "setcontext", "swapcontext"};
constexpr llvm::StringRef kFlagFunctions[] = {
    "feclearexcept",   "fetestexcept",    "feraiseexcept",   "feenableexcept",
    "fedisableexcept", "fegetexceptflag", "fesetexceptflag", "fegetexcept",
    "fesetexcept",     "fegetmode",       "fesetmode"};

// Why no function of this name can be ported, whether or not it has a definition.
const Refusal* refusal_by_name(const clang::FunctionDecl& callee) {
  if (is_standard(callee) && plain_name(&callee) == "_M_start_thread") return &refusal::kOwnThreads;
  llvm::StringRef name = plain_name(&callee);
  name.consume_front("__builtin_");
  const bool is_c_library =
      callee.getBuiltinID() != 0 || callee.isExternC() || name.starts_with("_mm_");
  if (!is_c_library) return nullptr;
  if (llvm::is_contained(kThreadFunctions, name)) return &refusal::kOwnThreads;
  if (llvm::is_contained(kJumpFunctions, name)) return &refusal::kUnsupportedConstruct;
  if (llvm::is_contained(kFlagFunctions, name)) return &refusal::kFloatEnvironment;
  return nullptr;
}

bool is_atomic(const clang::FunctionDecl& callee) {
  const llvm::StringRef name = plain_name(&callee);
  return callee.getBuiltinID() != 0 && !name.ends_with("_lock_free") &&
         (name.starts_with("__sync_") || name.starts_with("__atomic_"));
}

bool is_query_of_cpu(const clang::FunctionDecl& callee) {
  const llvm::StringRef name = plain_name(&callee);
  return callee.getBuiltinID() != 0 && (name.contains("rdtsc") || name.contains("xgetbv"));
}

// What the function returns, if it does nothing else and only reads its parameters' values.
Node pure_result(const ir::Function& function) {
  if (function.body == nullptr || function.body->children.size() != 1) return nullptr;
  const ir::Stmt& only = *function.body->children.front();
  if (only.kind != ir::StmtKind::Return || only.expr == nullptr || has_effect(only.expr)) {
    return nullptr;
  }
  int unread = 0;
  ir::walk(*only.expr, {.on_expr = [&](const ir::Expr& node) {
    if (node.kind == ir::ExprKind::Local) ++unread;
    if (node.kind == ir::ExprKind::Load && node.operands[0]->variable != nullptr) --unread;
  }});
  return unread == 0 && count_nodes(only.expr) <= kMostInlinedNodes ? only.expr : nullptr;
}

// Only C has these: C++ calls a copy constructor.
bool is_named_struct(const clang::Expr& argument) {
  return operand_of(&argument, clang::CK_LValueToRValue) && argument.getType()->isRecordType();
}

// Clang finds such a struct in its turn, but copies it after all arguments are evaluated.
void copy_structs_last(Builder& make, Nodes& operands, const std::set<Node>& structs,
                       Nodes& steps) {
  const auto first = llvm::find_if(operands, [&](Node each) { return structs.contains(each); });
  if (first == operands.end() || std::none_of(first + 1, operands.end(), has_effect)) return;
  for (Node& operand : operands) {
    operand = structs.contains(operand) ? make.load(make.pinned(operand->operands[0], steps))
                                        : make.stable(operand, steps);
  }
}

// One declaration for each function, so that targets compare equal. A weak one may be null.
std::optional<const clang::FunctionDecl*> as_target(const clang::FunctionDecl& function) {
  if (function.isWeak()) return std::nullopt;
  return function.getMostRecentDecl();
}

// A function that does not return reports an error, and so does the port.
Node failure(Builder& make, const clang::FunctionDecl& callee,
             llvm::ArrayRef<const clang::Expr*> arguments) {
  const auto* text = callee.getNameAsString() == "__assert_fail" && !arguments.empty()
                         ? dyn_cast<clang::StringLiteral>(arguments[0]->IgnoreParenImpCasts())
                         : nullptr;
  return make.named(make.builtin(ir::builtin::kFail, make.types().void_type(), {}),
                    text != nullptr ? "assertion '" + text->getBytes().str() + "' failed"
                                    : "'" + qualified_name(callee) + "' was called");
}

const clang::Expr* object_of(const clang::CallExpr& call) {
  if (isa<clang::CXXOperatorCallExpr>(call)) return call.getArg(0);
  const clang::Expr* callee = call.getCallee()->IgnoreParenImpCasts();
  const auto* pair = dyn_cast<clang::BinaryOperator>(callee);
  if (pair != nullptr && pair->isPtrMemOp()) return pair->getLHS();
  const auto* access = dyn_cast<clang::MemberExpr>(callee);
  return access != nullptr ? access->getBase() : nullptr;
}

}  // namespace

bool is_virtual_call(const clang::CallExpr& call, const clang::CXXMethodDecl& method) {
  const auto* access = dyn_cast<clang::MemberExpr>(call.getCallee()->IgnoreParenImpCasts());
  if (!method.isVirtual() || (access != nullptr && access->hasQualifier())) return false;
  const clang::CXXMethodDecl* known = method.getDevirtualizedMethod(object_of(call), false);
  return known == nullptr || known->getCanonicalDecl() != method.getCanonicalDecl();
}

bool is_standard_cast(const clang::CallExpr& call) {
  using namespace clang::Builtin;
  return llvm::is_contained({BImove, BImove_if_noexcept, BIforward, BIforward_like, BIas_const},
                            call.getBuiltinCallee());
}

Node Lowering::call(const clang::CallExpr& source) {
  const ir::Type* result = type_of(source);
  if (source.isGLValue()) result = types_.pointer_to(result, source.getType().isConstant(context_));
  if (last_words_.contains(&source)) return make_.zero(result);
  Arguments arguments(source.getArgs(), source.getNumArgs());
  if (const auto* ending = dyn_cast<clang::CXXPseudoDestructorExpr>(source.getCallee())) {
    return make_.convert(effect(*ending->getBase()), result);
  }
  const clang::FunctionDecl* callee = source.getDirectCallee();
  if (callee == nullptr) callee = target_of(*source.getCallee()).value_or(nullptr);
  if (callee == nullptr) {
    callee = dyn_cast_or_null<clang::FunctionDecl>(constant_member(*source.getCallee(), context_));
  }
  if (callee == nullptr) return dispatch(source, result);
  if (const Node modes = mode_call(*callee, source)) return modes;
  if (const Node heap = heap_call(*callee, source)) return heap;
  if (source.getDirectCallee() != nullptr && is_query_of_cpu(*callee))
    return host_call(source, nullptr);
  if (is_atomic(*callee)) return atomic_operation(source);
  if (refusal_by_name(*callee) != nullptr) return refuse_call(*callee, arguments, result);
  if (const llvm::StringRef name = unit_.source.headers.intrinsic_name(*callee); !name.empty()) {
    return intrinsic_call(name, source);
  }
  if (is_standard_cast(source))
    return make_.convert(make_.address_of(place(*arguments[0])), result);
  if (const Node known = library_call(*callee, source)) return known;
  if (source.isPRValue() && (callee->isConstexpr() || callee->getBuiltinID() != 0) &&
      !result->is(ir::TypeKind::Void)) {
    if (const Node constant = evaluated(source)) return constant;
  }
  if (callee->isNoReturn() && !ends_by_throwing(*callee)) {
    const Node stop = failure(make_, *callee, arguments);
    return result->is(ir::TypeKind::Void) ? stop : make_.comma(stop, make_.zero(result));
  }

  const auto* method = dyn_cast<clang::CXXMethodDecl>(callee);
  const bool is_virtual = method != nullptr && is_virtual_call(source, *method);
  const bool may_be_overridden = is_virtual && !is_in_system_header(*method);
  if (source.getDirectCallee() != nullptr && !may_be_overridden && runs_on_host(*callee))
    return library_host_call(*callee, source);
  const auto* as_operator = dyn_cast<clang::CXXOperatorCallExpr>(&source);
  const bool is_reversed = as_operator != nullptr && as_operator->isAssignmentOp();
  if (method == nullptr || method->isExplicitObjectMemberFunction()) {
    return call_function(*callee, {}, arguments, result, is_reversed);
  }
  if (method->isLambdaStaticInvoker() && !method->getParent()->isGenericLambda()) {
    method = method->getParent()->getLambdaCallOperator();
    return call_function(*method, {make_.zero(types_.lower(method->getThisType()))}, arguments,
                         result);
  }
  if (as_operator != nullptr) arguments = arguments.drop_front();
  if (is_virtual) return virtual_call(source, *method, arguments, result);
  const Node object = object_argument(source, *method);
  if (isa<clang::CXXDestructorDecl>(method)) {
    const clang::QualType type = method->getFunctionObjectParameterType();
    return needs_destructor(type) ? destruction(make_.deref(object), type)
                                  : make_.convert(object, result);
  }
  if (method->isStatic()) return make_.comma(object, call_function(*method, {}, arguments, result));
  return call_function(*method, {object}, arguments, result, is_reversed);
}

// As the calling convention has it, so that the caller destroys what the callee has left of it.
bool Lowering::is_passed_by_address(clang::QualType type) {
  return needs_destructor(type) || is_host_type(type);
}

Node Lowering::argument(const clang::Expr& source, clang::QualType parameter) {
  return is_passed_by_address(parameter) ? make_.address_of(temporary_object(source))
                                         : initial_value(source, parameter);
}

Node Lowering::object_argument(const clang::CallExpr& source, const clang::CXXMethodDecl& method) {
  const clang::Expr* object = object_of(source);
  if (object == nullptr) return make_.nothing();
  if (method.isStatic()) return effect(*object);

  return object->getType()->isPointerType() ? value(*object) : make_.address_of(place(*object));
}

// `operands` come before those that are still to be lowered from `arguments`.
Node Lowering::call_function(const clang::FunctionDecl& callee, Nodes operands, Arguments arguments,
                             const ir::Type* result, bool is_reversed) {
  if (const Definition found = unit_.linker.definition_of(callee);
      llvm::isa_and_nonnull<clang::FunctionDecl>(found.decl) && !callee.isVariadic())
    return call_across(callee, found, std::move(operands), arguments, result, is_reversed);
  const clang::FunctionDecl* definition = nullptr;
  if (callee.getBody(definition) == nullptr || definition->isWeak() || definition->isVariadic() ||
      (definition->isMultiVersion() && !definition->isTargetClonesMultiVersion()) ||
      (!isa<clang::CXXConstructorDecl>(callee) && arguments.size() != definition->getNumParams())) {
    return refuse_call(callee, arguments, result);
  }
  Targets targets;
  std::set<Node> named_structs;
  for (const auto [argument, parameter] : llvm::zip(arguments, definition->parameters())) {
    const bool may_bind =
        is_function_pointer(parameter->getType()) && is_only_read(*parameter, *definition);
    if (const auto target = may_bind ? target_of(*argument) : std::nullopt) {
      targets[parameter] = *target;
    } else {
      // Without a prototype, C passes promoted values.
      const Node operand = this->argument(*argument, parameter->getType());
      if (is_named_struct(*argument) && operand->kind == ir::ExprKind::Load) {
        named_structs.insert(operand);
      }
      operands.push_back(parameter->getType()->isRealType()
                             ? make_.convert(operand, types_.lower(parameter->getType()))
                             : operand);
    }
  }
  const LoweredFunction* const found = lower_callee(unit_, *definition, targets);
  if (found == nullptr) return make_.zero(result);
  const LoweredFunction& lowered = *found;
  for (auto [operand, parameter] : llvm::zip(operands, lowered.function->parameters)) {
    if (parameter->type->is(ir::TypeKind::Pointer))
      operand = make_.convert(operand, parameter->type);
  }
  Nodes steps;
  copy_structs_last(make_, operands, named_structs, steps);
  if (!is_reversed) {
    if (const Node simple = inlined(lowered, operands)) return make_.after(steps, simple);
  }
  const Node expr = make_.call(callable(lowered), std::move(operands));
  if (is_reversed) make_.reversed.insert(expr);
  return make_.after(steps, expr);
}

const LoweredFunction* Lowering::lower_callee(Unit& home, const clang::FunctionDecl& definition,
                                              const Targets& targets) {
  if (unit_.linker.functions_in_progress > kMaxCallDepth) {
    refuse(refusal::kLimit, "calls nest more than " + std::to_string(kMaxCallDepth) + " deep");
    return nullptr;
  }
  const LoweredFunction& lowered = home.lower(definition, targets);
  result_.calls.push_back({&lowered, make_.here});
  const llvm::StringRef name = plain_name(&definition);
  if (lowered.knows_threads || name == "omp_get_thread_num" || name == "omp_set_lock")
    ++thread_calls_;
  return &lowered;
}

const ir::Function& Lowering::callable(const LoweredFunction& callee) {
  return unit_.linker.recursion.callable(callee);
}

Node Lowering::refuse_call(const clang::FunctionDecl& callee, Arguments arguments,
                           const ir::Type* result) {
  const std::string name = "'" + qualified_name(callee) + "'";
  const bool is_builtin = callee.getBuiltinID() != 0 && llvm::StringRef(name).starts_with("'__");
  if (const Refusal* reason = refusal_by_name(callee)) {
    refuse(*reason, "a call of " + name + " cannot be ported");
  } else if (is_builtin) {
    refuse(refusal::kUnsupportedConstruct, "the built-in function " + name + " cannot be ported");
  } else if (callee.hasBody() && callee.getDefinition()->isWeak()) {
    refuse(refusal::kNoDefinition, name + " has only a weak definition, which another may replace");
  } else if (!callee.hasBody() &&
             !(callee.isVariadic() && unit_.linker.definition_of(callee).decl != nullptr)) {
    if (!callee.isPureVirtual())
      result_.diagnostics.push_back(unit_.linker.explain_absence(unit_, callee, make_.here));
  } else {
    refuse(refusal::kUnsupportedConstruct,
           name + (callee.isVariadic()       ? " takes '...' arguments"
                   : callee.isMultiVersion() ? " has several versions, of which the CPU chooses one"
                                             : " is called with the wrong number of arguments"));
  }
  // What is passed to a function that stays behind is usually no fault of its own.
  for (const clang::Expr* argument : arguments) {
    if (argument->HasSideEffects(context_)) effect(*argument);
  }
  return make_.zero(result);
}

// Constants, and the standard library's accessors and forwarders, whose names nobody misses.
Node Lowering::inlined(const LoweredFunction& callee, Nodes operands) {
  const Node body = callee.diagnostics.empty() ? pure_result(*callee.function) : nullptr;
  if (body == nullptr || (!is_literal(body) && !is_standard(*callee.source))) return nullptr;
  if (is_literal(body)) return make_.after(operands, make_.named(body, ""));
  Nodes steps;
  make_.make_repeatable(operands, steps);
  std::map<const ir::Variable*, Node> values;
  for (const auto [parameter, operand] : llvm::zip(callee.function->parameters, operands)) {
    values[parameter] = operand;
  }
  return make_.after(steps, make_.substitute(body, values));
}

std::optional<const clang::FunctionDecl*> Lowering::target_of(const clang::Expr& source) {
  const clang::Expr* expr = &unwrap(source);
  for (const auto kind :
       {clang::CK_FunctionToPointerDecay, clang::CK_NoOp, clang::CK_LValueToRValue}) {
    if (const clang::Expr* inner = operand_of(expr, kind)) return target_of(*inner);
  }
  for (const auto kind : {clang::UO_AddrOf, clang::UO_Deref}) {
    const clang::Expr* inner = operand_of(expr, kind);
    if (inner != nullptr && is_function_pointer(inner->getType())) return target_of(*inner);
  }
  if (const auto* function = named_by<clang::FunctionDecl>(expr)) return as_target(*function);
  if (const auto* variable = named_by<clang::VarDecl>(expr)) {
    if (targets_.contains(variable)) return targets_[variable];
    if (variable->hasGlobalStorage() && !variable->isWeak() &&
        variable->getAnyInitializer() != nullptr && unit_.never_changes(*variable)) {
      expr = variable->getAnyInitializer();
    }
  }
  const clang::APValue constant = folded_value(*expr, context_);
  if (!constant.isLValue()) return std::nullopt;
  if (constant.isNullPointer()) return nullptr;
  const auto* function = dyn_cast_or_null<clang::FunctionDecl>(
      constant.getLValueBase().dyn_cast<const clang::ValueDecl*>());
  const clang::QualType type = expr->getType()->getPointeeType();
  if (function == nullptr || type.isNull() || !type->isFunctionType() ||
      !context_.hasSameFunctionTypeIgnoringExceptionSpec(function->getType(), type)) {
    return std::nullopt;
  }
  return as_target(*function);
}

}  // namespace avx2cuda::frontend
