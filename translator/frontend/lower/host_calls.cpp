// Calls that the host makes for a port, and objects that only it can make.
#include "frontend/host/thunk.h"
#include "frontend/lower/linker.h"
#include "frontend/lower/lowering.h"
#include "frontend/syntax/names.h"
#include "ir/builtin.h"

namespace avx2cuda::frontend {
namespace {

constexpr Refusal kHostCall{.id = "host-call",
                            .remedy = "if it computes, name the file that defines it too"};

bool mentions_type(const clang::FunctionDecl& function, bool (*is_one)(clang::QualType)) {
  const auto* method = dyn_cast<clang::CXXMethodDecl>(&function);
  return is_one(function.getReturnType()) ||
         (method != nullptr &&
          is_one(function.getASTContext().getRecordType(method->getParent()))) ||
         llvm::any_of(function.parameters(),
                      [&](const auto* each) { return is_one(each->getType()); });
}

bool is_vector(clang::QualType type) { return type->isVectorType(); }

// What the host is said to do.
std::string description_of(const clang::Expr& expr) {
  if (isa<clang::CXXThrowExpr>(expr)) return "'throw'";
  if (isa<clang::AtomicExpr>(expr)) return "an atomic operation";
  if (isa<clang::StmtExpr>(expr)) return "a query of the CPU";
  const auto* call = dyn_cast<clang::CallExpr>(&expr);
  if (call != nullptr && call->getDirectCallee() != nullptr)
    return "'" + qualified_name(*call->getDirectCallee()) + "'";
  return "making a '" + expr.getType().getUnqualifiedType().getAsString() + "'";
}

}  // namespace

bool Lowering::has_no_source(const clang::FunctionDecl& function) {
  if (function.hasBody() || function.isDefaulted() || function.isDeleted() ||
      function.isPureVirtual() || function.isTemplateInstantiation())
    return false;
  if (const unsigned builtin = function.getBuiltinID();
      builtin != 0 && plain_name(&function).starts_with("__builtin_"))
    return context_.BuiltinInfo.isLibFunction(builtin) ||
           plain_name(&function).starts_with("__builtin_cpu_");
  if (function.getBuiltinID() != 0 &&
      !context_.BuiltinInfo.isPredefinedLibFunction(function.getBuiltinID()))
    return false;
  return unit_.linker.is_in_no_source(unit_, function);
}

// Such an object may point into itself, or be known to a library by its address.
bool Lowering::is_host_type(clang::QualType type) {
  const clang::CXXRecordDecl* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (record == nullptr || !record->hasDefinition() || record->isTriviallyCopyable()) return false;
  if (const auto known = unit_.host_types.find(record); known != unit_.host_types.end())
    return known->second;
  const auto lacks_source = [&](const clang::CXXMethodDecl* method) {
    return isa<clang::CXXConstructorDecl, clang::CXXDestructorDecl>(method) &&
           method->getAccess() == clang::AS_public && has_no_source(*method);
  };
  const auto is_host_part = [&](const auto& part) { return is_host_type(part->getType()); };
  const clang::QualType own = context_.getRecordType(record);
  return unit_.host_types[record] =
             is_string(own) || is_stream(own) || llvm::any_of(record->methods(), lacks_source) ||
             llvm::any_of(llvm::make_pointer_range(record->bases()), is_host_part) ||
             llvm::any_of(record->fields(), is_host_part);
}

bool Lowering::runs_on_host(const clang::FunctionDecl& callee) {
  if (mentions_type(callee, is_vector)) return false;
  const auto* method = dyn_cast<clang::CXXMethodDecl>(&callee);
  const bool makes_or_ends = isa<clang::CXXConstructorDecl, clang::CXXDestructorDecl>(callee);
  if (is_host_type(makes_or_ends ? context_.getRecordType(method->getParent())
                                 : callee.getReturnType()))
    return true;
  if (is_standard(callee) && mentions_type(callee, is_stream)) return true;
  if (callee.isVariadic() &&
      (callee.hasBody() || unit_.linker.definition_of(callee).decl != nullptr))
    return true;
  const clang::FunctionDecl* definition = nullptr;
  if (callee.getBody(definition) == nullptr)
    return has_no_source(callee) || (is_standard(callee) && mentions_type(callee, is_string));
  // Reading a string is no work for the host.
  if (!is_standard(callee) || !mentions_type(callee, is_string)) return false;
  return llvm::any_of(functions_reached(unit_.lower(*definition)), [](const LoweredFunction* each) {
    return !each->diagnostics.empty() || each->function->needs_host;
  });
}

// `object` is the place in which the value is to be made, or null. A reference comes back as a
// pointer.
Node Lowering::host_call(const clang::Expr& source, Node object) {
  const auto is_host = [&](clang::QualType type) { return is_host_type(type); };
  const auto is_portable = [&](clang::QualType type) {
    return types_.obstacle(types_.lower(type)).empty();
  };
  HostExpression expression = divide_expression(source, {is_host, is_portable});
  expression.constructs = object != nullptr;
  const auto address_type = [&](const clang::Expr& expr) {
    return types_.pointer_to(type_of(expr), expr.getType().isConstant(context_));
  };
  Nodes operands = {make_.zero(types_.size_type())};
  if (object != nullptr) operands.push_back(make_.address_of(object));
  for (clang::Stmt* const* slot : expression.inputs) {
    const auto& input = *llvm::cast<clang::Expr>(*slot);
    operands.push_back(input.isGLValue()
                           ? make_.convert(make_.address_of(place(input)), address_type(input))
                           : value(input));
  }
  const std::string description = description_of(source);
  // `verify` leaves out the calls in which the original throws, and the functions that do more.
  if (!unit_.request.stands_alone) {
    if (llvm::Expected<std::string> assembly = unit_.host_compiler.compile(expression)) {
      operands[0] = make_.load(unit_.linker.import_of_code(*assembly).stand_in);
    } else {
      refuse(refusal::kHostCode,
             description + " must run on the host, but " + llvm::toString(assembly.takeError()));
    }
  }
  const ir::Type* result = object != nullptr    ? types_.void_type()
                           : source.isGLValue() ? address_type(source)
                                                : type_of(source);
  return make_.node({.kind = ir::ExprKind::Builtin,
                     .type = result,
                     .operands = std::move(operands),
                     .bits = expression.flags | (object != nullptr ? ir::builtin::kConstructs : 0),
                     .spelling = description,
                     .builtin = std::string(ir::builtin::kHostCall)});
}

// Only the host's are atomic for the program's other threads, whose writes it may bring to light.
Node Lowering::atomic_operation(const clang::Expr& source) {
  ir::Expr call = *host_call(source, nullptr);
  call.bits |= ir::builtin::kReachesAll;
  return make_.node(call);
}

Node Lowering::library_host_call(const clang::FunctionDecl& callee, const clang::CallExpr& source) {
  if (!is_in_system_header(callee) && callee.getBuiltinID() == 0 &&
      (callee.isPureVirtual() || has_no_source(callee))) {
    ir::Diagnostic& warning = result_.warnings.emplace_back(
        kHostCall.at(make_.here, "'" + qualified_name(callee) +
                                     "' has no definition in these sources, so the host calls it"));
    warning.severity = ir::Severity::Warning;
  }
  return host_call(source, nullptr);
}

Node Lowering::construct_at(Node object, const clang::Expr& init) {
  if (!is_host_type(init.getType())) return make_.assign(object, value(init));
  const clang::Expr& expr = unwrap(init);
  const Visit visit(*this, expr.getExprLoc());
  if (const auto* bound = dyn_cast<clang::CXXBindTemporaryExpr>(&expr))
    return construct_at(object, *bound->getSubExpr());
  if (const clang::Expr* same = operand_of(&expr, clang::CK_NoOp))
    return construct_at(object, *same);
  if (const auto* options = dyn_cast<clang::ConditionalOperator>(&expr)) {
    const Node test = condition(*options->getCond());
    const Node first = construct_at(make_.substitute(object), *options->getTrueExpr());
    return make_.conditional(test, first, construct_at(object, *options->getFalseExpr()));
  }
  if (expr.getType()->isArrayType()) return unsupported(expr);
  const clang::CXXRecordDecl& record = *expr.getType()->getAsCXXRecordDecl();
  if (is_in_system_header(record) || !record.isDynamicClass()) return host_call(expr, object);
  // Host code has its own copy of a virtual table, by which no port could tell the class.
  Nodes steps;
  object = make_.pinned(object, steps);
  steps.push_back(host_call(expr, make_.substitute(object)));
  llvm::append_range(steps, table_stores(record, object));
  return make_.after(steps, make_.nothing());
}

Node Lowering::destruction_on_host(Node object, const clang::CXXDestructorDecl& destructor) {
  const clang::SourceLocation location = destructor.getLocation();
  auto* given = new (context_) clang::OpaqueValueExpr(
      location, context_.getRecordType(destructor.getParent()), clang::VK_LValue);
  saved_[given] = object;
  // The qualifier keeps the call from being virtual.
  clang::NestedNameSpecifierLocBuilder qualifier;
  qualifier.MakeTrivial(
      context_,
      clang::NestedNameSpecifier::Create(context_, nullptr, false, given->getType().getTypePtr()),
      location);
  auto* const named = const_cast<clang::CXXDestructorDecl*>(&destructor);
  clang::Expr* member = clang::MemberExpr::Create(
      context_, given, false, location, qualifier.getWithLocInContext(context_), {}, named,
      clang::DeclAccessPair::make(named, clang::AS_public), {}, nullptr, context_.BoundMemberTy,
      clang::VK_PRValue, clang::OK_Ordinary, clang::NOUR_None);
  return host_call(*clang::CXXMemberCallExpr::Create(context_, member, {}, context_.VoidTy,
                                                     clang::VK_PRValue, location, {}),
                   nullptr);
}

}  // namespace avx2cuda::frontend
