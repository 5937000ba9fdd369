// A function as a whole: its parameters, its captures and its size.
#include "frontend/lower/last_words.h"
#include "frontend/lower/linker.h"
#include "frontend/lower/lowering.h"
#include "frontend/lower/sequencer.h"
#include "frontend/lower/throws.h"
#include "ir/builtin.h"

namespace avx2cuda::frontend {

Lowering::Visit::Visit(Lowering& lowering, clang::SourceLocation location)
    : place(lowering.make_.here),
      nesting(lowering.nesting_),
      is_too_deep(++lowering.nesting_ > kMaxNesting) {
  if (location.isValid()) lowering.make_.here = lowering.unit_.locate(location);
  if (is_too_deep && !std::exchange(lowering.was_too_deep_, true)) {
    lowering.refuse(refusal::kLimit, "statements and expressions nest more than " +
                                         std::to_string(kMaxNesting) + " deep");
  }
}

Lowering::Lowering(Unit& unit, LoweredFunction& result, Targets targets)
    : unit_(unit),
      context_(unit.context),
      types_(unit.types),
      result_(result),
      make_(unit.program),
      comments_(unit.context.getSourceManager(), unit.source.notes,
                result.source->isDefaulted() || &result.source->getASTContext() != &unit.context
                    ? clang::SourceLocation()
                    : result.source->getOuterLocStart()),
      targets_(std::move(targets)) {
  make_.has_plain_complex_formulas =
      context_.getLangOpts().getComplexRange() == clang::LangOptions::CX_Basic;
}

void Lowering::lower_function() {
  const clang::FunctionDecl& source = *result_.source;
  ir::Function& function = *result_.function;
  const Visit visit(*this, source.getLocation());
  function.name = unit_.program.names.global(suggested_name(source));
  function.source_name = qualified_name(source);
  function.location = make_.here;
  function.comments = comments_.heading();
  const auto& unread = unit_.source.reading.unread_bodies;
  if (const auto error = unread.find(place_of(source)); error != unread.end()) {
    refuse(refusal::kCompilerDependent, "as '" + unit_.source.reading.compiler.name() +
                                            "' reads '" + function.source_name +
                                            "': " + error->second);
  }
  if (isa<clang::CXXTryStmt>(source.getBody()) && isa<clang::CXXConstructorDecl>(source))
    refuse(refusal::kException, "a port cannot catch an exception");
  if (source.isVariadic()) {
    refuse(refusal::kUnsupportedConstruct, "a function with '...' parameters cannot be ported");
  }

  const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(&source);
  const clang::QualType result_type = constructor != nullptr
                                          ? constructor->getFunctionObjectParameterType()
                                          : source.getReturnType();
  check_type(result_type);
  if (is_host_type(result_type))
    refuse(refusal::kUnsupportedType, "only host code can return a " + quoted(result_type));
  function.result = types_.lower(result_type);
  last_words_ = find_last_words(source);
  Statements start;
  add_parameters(start);
  if (constructor != nullptr) initialize_members(*constructor, start);
  if (const auto* destructor = dyn_cast<clang::CXXDestructorDecl>(&source))
    begin_parts(*destructor->getParent(), start);
  comments_.take_until(source.getBody()->getBeginLoc());
  ir::Stmt* body = block(source.getBody());
  if (constructor != nullptr && object_ != nullptr) {
    body->children.push_back(make_.statement(ir::StmtKind::Return, make_.load(object_)));
  }
  body->children.insert(body->children.begin(), start.begin(), start.end());
  llvm::append_range(prologue_, first_marks_);
  body->children.insert(body->children.begin(), prologue_.begin(), prologue_.end());

  function.body = with_endings(*sequence(*body, make_));
  function.needs_host = contains(*function.body, [](const ir::Expr& expr) {
    return expr.function != nullptr ? expr.function->needs_host : effect_of(expr).needs_host;
  });
  check_relocated();
  if (function.needs_host) function.body = with_locals_on_host(*function.body);
  if (result_.diagnostics.empty()) check_operand_types(*function.body);
  function.writes_memory = writes_memory(*function.body);
  // No loop of the standard library's recursive algorithms could be spread.
  function.is_opaque = is_standard(source) && contains(*function.body, [](const ir::Expr& expr) {
                         return expr.function != nullptr && expr.function->is_opaque;
                       });
  measure();
}

// With the tests for exceptions, and the destructors.
const ir::Stmt* Lowering::with_endings(const ir::Stmt& body) {
  if (!contains(body, may_throw)) return lives_.place_endings(body, nullptr);
  ir::Function& function = *result_.function;
  const auto* type = result_.source->getType()->getAs<clang::FunctionProtoType>();
  function.may_throw = clang::isUnresolvedExceptionSpec(type->getExceptionSpecType())
                           ? !isa<clang::CXXDestructorDecl>(result_.source)
                           : !type->isNothrow();
  ir::Stmt* exit = make_.evaluate(
      make_.named(make_.builtin(ir::builtin::kFail, types_.void_type(), {}),
                  "an exception has left the noexcept function '" + function.source_name + "'"));
  if (function.may_throw) {
    exit = make_.statement(ir::StmtKind::Return, function.result->is(ir::TypeKind::Void)
                                                     ? nullptr
                                                     : make_.zero(function.result));
    exit->label = Lifetimes::kThrowing;
  }
  const Node thrown = unit_.linker.thrown_flag(make_);
  const ir::Stmt* tested = test_for_throws(make_, body, thrown, *exit);
  if (tested == nullptr)
    refuse(refusal::kException, "a statement expression that may throw cannot be ported");
  return lives_.place_endings(tested != nullptr ? *tested : body, thrown);
}

Node Lowering::lower_expression(const clang::Expr& expr, const LoweredFunction& function) {
  for (const auto& [parameter, variable] : function.parameters) bind(*parameter, variable);
  const ir::Variables& parameters = function.function->parameters;
  if (parameters.size() > function.parameters.size())
    object_ = make_.deref(make_.load(parameters.front()));
  return value(expr);
}

void Lowering::add_parameters(Statements& out) {
  std::vector<const ir::Variable*>& parameters = result_.function->parameters;
  const auto* method = dyn_cast<clang::CXXMethodDecl>(result_.source);
  if (method != nullptr && method->isImplicitObjectMemberFunction() &&
      !isa<clang::CXXConstructorDecl>(method)) {
    ir::Variable* self = make_.variable("self", types_.lower(method->getThisType()));
    self->is_reference = true;
    parameters.push_back(self);
    object_ = make_.deref(make_.load(self));
    if (method->getParent()->isLambda()) add_captures(*method->getParent());
  }
  for (const clang::ParmVarDecl* parameter : result_.source->parameters()) {
    if (targets_.contains(parameter)) continue;
    const Visit visit(*this, parameter->getLocation());
    const bool is_elsewhere = is_passed_by_address(parameter->getType()) && !result_.copies_objects;
    const ir::Variable* variable = new_variable(
        *parameter, is_elsewhere ? context_.getLValueReferenceType(parameter->getType())
                                 : parameter->getType());
    bind(*parameter, variable);
    parameters.push_back(result_.parameters[parameter] = variable);
    // The type has lost its outermost size, which only matters for its effect.
    const auto* rows = context_.getAsVariableArrayType(parameter->getOriginalType());
    const clang::Expr* count = rows != nullptr ? rows->getSizeExpr() : nullptr;
    if (count != nullptr && count->HasSideEffects(context_)) add_effect(effect(*count), out);
    capture_sizes(parameter->getType(), out);
  }
}

void Lowering::add_captures(const clang::CXXRecordDecl& closure) {
  llvm::DenseMap<const clang::ValueDecl*, clang::FieldDecl*> fields;
  clang::FieldDecl* self = nullptr;
  closure.getCaptureFields(fields, self);
  const Node captures = std::exchange(object_, nullptr);
  for (const auto& [variable, field] : fields) {
    places_[variable] = referent(field_place(captures, *field), field->getType());
  }
  if (self == nullptr) return;
  object_ = field_place(captures, *self);
  if (self->getType()->isPointerType()) object_ = make_.deref(make_.load(object_));
}

void Lowering::measure() {
  ir::walk(*result_.function->body, {.on_expr = [&](const ir::Expr&) { ++result_.inlined_nodes; }});
  for (const LoweredFunction::Call& call : result_.calls) {
    result_.inlined_nodes += std::min<std::uint64_t>(call.callee->inlined_nodes, kMaxInlinedNodes);
    result_.call_depth = std::max(result_.call_depth, call.callee->call_depth + 1);
  }
  const clang::SourceManager& sources = context_.getSourceManager();
  const clang::SourceRange body = result_.source->getBody()->getSourceRange();
  result_.knows_threads = thread_calls_ != 0 || unit_.source.notes.synchronizes(body, sources);
}

}  // namespace avx2cuda::frontend
