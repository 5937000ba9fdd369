// A function as a whole: its parameters, its captures and its size.
#include "frontend/lower/last_words.h"
#include "frontend/lower/lowering.h"
#include "frontend/lower/sequencer.h"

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
  if (source.isVariadic()) {
    refuse(refusal::kUnsupportedConstruct, "a function with '...' parameters cannot be ported");
  }

  const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(&source);
  const clang::QualType result_type = constructor != nullptr
                                          ? constructor->getFunctionObjectParameterType()
                                          : source.getReturnType();
  check_type(result_type);
  function.result = types_.lower(result_type);
  last_words_ = find_last_words(source);
  Statements start;
  add_parameters(start);
  if (constructor != nullptr) initialize_members(*constructor, start);
  comments_.take_until(source.getBody()->getBeginLoc());
  ir::Stmt* body = block(source.getBody());
  if (constructor != nullptr && object_ != nullptr) {
    body->children.push_back(make_.statement(ir::StmtKind::Return, make_.load(object_)));
  }
  body->children.insert(body->children.begin(), start.begin(), start.end());
  body->children.insert(body->children.begin(), prologue_.begin(), prologue_.end());

  function.body = sequence(*body, make_);
  check_relocated();
  if (result_.diagnostics.empty()) check_operand_types(*function.body);
  function.writes_memory = writes_memory(*function.body);
  measure();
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
    const ir::Variable* variable = new_variable(*parameter, parameter->getType());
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
