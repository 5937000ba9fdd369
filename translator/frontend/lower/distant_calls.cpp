// Calls into other files, and calls through pointers whose target only the running program knows.
#include "frontend/lower/linker.h"
#include "frontend/lower/lowering.h"
#include "frontend/parse/openmp_teams.h"
#include "ir/builtin.h"

namespace avx2cuda::frontend {
namespace {

// Each is a branch of the port, with kernels of its own.
constexpr std::size_t kMostTargets = 64;

constexpr Refusal kUnportedTarget{.id = "unported-target",
                                  .remedy = "see that the program chooses another target"};

// As the other side takes the same bytes. Null if the calling convention would not agree.
Node as_declared(Builder& make, Node value, const ir::Type* type) {
  const ir::Type& own = *value->type;
  if (is_same_type(own, *type)) return value;
  if (type->is(ir::TypeKind::Void)) return make.convert(value, type);
  if (own.size != type->size ||
      (own.kind != type->kind && !(own.is_integral() && type->is_integral())))
    return nullptr;
  return own.is(ir::TypeKind::Record) || own.is(ir::TypeKind::Vector) ? make.bit_cast(value, type)
                                                                      : make.convert(value, type);
}

// Null if they do not fit.
Node call_as_declared(Builder& make, const ir::Function& function, Nodes operands,
                      const ir::Type* result) {
  if (operands.size() != function.parameters.size()) return nullptr;
  for (auto [operand, parameter] : llvm::zip(operands, function.parameters)) {
    operand = as_declared(make, operand, parameter->type);
    if (operand == nullptr) return nullptr;
  }
  return as_declared(make, make.call(function, std::move(operands)), result);
}

// Null if it has none, and so can be ported.
const ir::Diagnostic* first_blocker(const LoweredFunction& root) {
  for (const LoweredFunction* function : functions_reached(root)) {
    if (!function->diagnostics.empty()) return function->diagnostics.data();
  }
  return nullptr;
}

}  // namespace

Nodes Lowering::passed_values(clang::QualType function, Arguments arguments) {
  const auto* prototype = function->getAs<clang::FunctionProtoType>();
  Nodes operands;
  for (const auto [i, argument] : llvm::enumerate(arguments)) {
    const bool is_declared = prototype != nullptr && i < prototype->getNumParams();
    operands.push_back(is_declared ? this->argument(*argument, prototype->getParamType(i))
                                   : value(*argument));
  }
  return operands;
}

Node Lowering::call_across(const clang::FunctionDecl& callee, const Definition& found,
                           Nodes operands, Arguments arguments, const ir::Type* result,
                           bool is_reversed) {
  llvm::append_range(operands, passed_values(callee.getType(), arguments));
  if (is_reversed) std::ranges::reverse(operands);
  Nodes steps;
  if (is_reversed) {
    for (Node& operand : operands) operand = make_.stable(operand, steps);
    std::ranges::reverse(operands);
  }
  const auto& definition = llvm::cast<clang::FunctionDecl>(*found.decl);
  const LoweredFunction* lowered = lower_callee(*found.unit, definition, {});
  if (lowered == nullptr) return make_.zero(result);
  for (const auto& [location, message] : find_team_problems(found.unit->source, definition))
    result_.diagnostics.push_back(refusal::kOpenMpTeam.at(found.unit->locate(location), message));
  // Without a prototype, C passes promoted values.
  for (auto [operand, parameter] : llvm::zip(operands, lowered->function->parameters)) {
    if (!definition.hasWrittenPrototype() && operand->type->kind == parameter->type->kind &&
        parameter->type->size < operand->type->size && parameter->type->record == nullptr)
      operand = make_.convert(operand, parameter->type);
  }
  if (const Node call = call_as_declared(make_, callable(*lowered), operands, result))
    return make_.after(steps, call);
  refuse(refusal::kUnsupportedConstruct, "'" + qualified_name(callee) + "' has other types in '" +
                                             found.unit->request.source_path +
                                             "', which defines it");
  return make_.zero(result);
}

Node Lowering::function_address(Unit& home, const clang::FunctionDecl& function) {
  if (function.isWeak())
    refuse(refusal::kIndirectCall,
           "the address of the weak function '" + qualified_name(function) + "' is not known");
  const ir::Import& import = unit_.linker.import_of(home, function);
  result_.imports.emplace_back(&import, make_.here);
  if (unit_.request.stands_alone) return make_.integer(import.stand_in->type, import.number);
  return make_.load(import.stand_in);
}

Node Lowering::function_value(const clang::Expr& source) {
  const clang::Expr& expr = unwrap(source);
  if (const auto target = target_of(expr)) {
    return *target != nullptr ? function_address(unit_, **target) : make_.zero(type_of(expr));
  }
  if (const clang::Expr* pointer = operand_of(&expr, clang::UO_Deref)) return value(*pointer);
  const auto* member = dyn_cast<clang::MemberExpr>(&expr);
  const clang::ValueDecl* named = member != nullptr ? member->getMemberDecl() : named_by(&expr);
  if (const auto* function = dyn_cast_or_null<clang::FunctionDecl>(named))
    return function_address(unit_, *function);
  if (named != nullptr && named->getType()->isFunctionReferenceType())
    return make_.load(place(expr));
  refuse(refusal::kIndirectCall, "this way to name a function cannot be ported");
  return make_.zero(type_of(expr));
}

// `malloc` or one of its kin, if this file declares it with that type; else null.
const clang::FunctionDecl* Lowering::library_allocator(llvm::StringRef name, clang::QualType type) {
  if (!llvm::is_contained({"malloc", "calloc", "realloc", "aligned_alloc", "free"}, name))
    return nullptr;
  const auto* function = context_.getTranslationUnitDecl()
                             ->lookup(&context_.Idents.get(name))
                             .find_first<clang::FunctionDecl>();
  return function != nullptr && function_type_key(function->getType(), context_) ==
                                    function_type_key(type, context_)
             ? function
             : nullptr;
}

Node Lowering::failure_of(const Dispatch& call, const std::string& text) {
  const Node stop = make_.named(make_.builtin(ir::builtin::kFail, types_.void_type(), {}),
                                call.subject + " leads to " + text);
  return call.result->is(ir::TypeKind::Void) ? stop : make_.comma(stop, make_.zero(call.result));
}

Node Lowering::unported_target(Dispatch& call, const clang::FunctionDecl& target,
                               const std::string& cause) {
  const std::string text = "'" + qualified_name(target) + "', which cannot be ported";
  ir::Diagnostic& warning = result_.warnings.emplace_back(kUnportedTarget.at(
      make_.here, "this call is an error if it leads to " + text + ": " + cause));
  warning.severity = ir::Severity::Warning;
  return failure_of(call, text);
}

Node Lowering::call_target(Dispatch& call, Unit& home, const clang::FunctionDecl& target,
                           const Nodes& operands) {
  if (unit_.linker.functions_in_progress > kMaxCallDepth)
    return unported_target(call, target, "calls nest too deeply");
  const LoweredFunction& lowered = home.lower(target);
  if (const ir::Diagnostic* blocker = first_blocker(lowered)) {
    call.blocked = &lowered;
    return unported_target(call, target, blocker->message);
  }
  if (const auto problems = find_team_problems(home.source, target); !problems.empty()) {
    const auto& [location, message] = problems.front();
    return unported_target(call, target, message);
  }
  Nodes copies;
  for (const Node operand : operands) copies.push_back(make_.substitute(operand));
  if (call_as_declared(make_, *lowered.function, copies, call.result) == nullptr) return nullptr;
  result_.calls.push_back({&lowered, make_.here});
  if (lowered.knows_threads) ++thread_calls_;
  call.has_target = true;
  return call_as_declared(make_, callable(lowered), copies, call.result);
}

// The pointer is compared with the address of each function that it may lead to.
Node Lowering::dispatch(const clang::CallExpr& source, const ir::Type* result) {
  const clang::Expr& callee = *source.getCallee();
  if (!callee.getType()->isFunctionPointerType()) {
    refuse(refusal::kIndirectCall, "a call through a pointer to a member cannot be ported");
    return make_.zero(result);
  }
  const clang::QualType type = callee.getType()->getPointeeType();
  Nodes steps;
  const Node pointer = make_.stable(value(callee), steps);
  Nodes operands = passed_values(type, {source.getArgs(), source.getNumArgs()});
  for (Node& operand : operands) operand = make_.stable(operand, steps);

  Linker& linker = unit_.linker;
  linker.workspace.note(unit_.file, unit_.source);
  const auto targets =
      linker.workspace.targets_of(holder_of(callee), function_type_key(type, context_));
  if (targets.size() > kMostTargets) {
    refuse(refusal::kIndirectCall,
           "this call may lead to more than " + std::to_string(kMostTargets) + " functions");
    return make_.zero(result);
  }
  Dispatch call{"a function pointer", result};
  Node choice = failure_of(call, "none of the port's targets");
  for (const Workspace::Target& target : llvm::reverse(targets)) {
    const auto [home, decl] = linker.definition_of(target);
    const auto* function = dyn_cast_or_null<clang::FunctionDecl>(decl);
    Node branch = nullptr;
    if (function == nullptr) {
      function = library_allocator(target.function.symbol, type);
      if (function == nullptr) continue;
      Nodes copies;
      for (const Node operand : operands) copies.push_back(make_.substitute(operand));
      branch = make_.convert(c_allocation(function->getName(), copies), result);
      call.has_target = true;
    } else if (function == result_.source) {
      continue;
    } else if (linker.functions_in_progress <= kMaxCallDepth &&
               home->lower(*function).function->body == nullptr) {
      // Most such cycles only come from taking all functions of one type for targets.
      branch = unported_target(call, *function, "it would call itself through a pointer");
    } else {
      branch = call_target(call, *home, *function, operands);
      if (branch == nullptr) continue;
      linker.import_of(*home, *function).lines_of_calls.insert(make_.here.line);
    }
    const Node address = function_address(home != nullptr ? *home : unit_, *function);
    choice = make_.conditional(make_.binary(ir::Op::Equal, make_.substitute(pointer), address),
                               branch, choice);
  }
  if (!call.has_target && call.blocked != nullptr)
    result_.calls.push_back({call.blocked, make_.here});
  if (!call.has_target && call.blocked == nullptr)
    refuse(refusal::kIndirectCall, "no function in these sources can be the target of this call");
  return make_.after(steps, choice);
}

}  // namespace avx2cuda::frontend
