// A function as a whole: its parameters, the checks on its lowered body, and refusals.
#include "frontend/lowering.h"
#include "frontend/sequencer.h"
#include "ir/builtin.h"
#include "ir/walk.h"

namespace avx2cuda::frontend {
namespace {

// The global that a place lies in, or that a pointer plainly points into.
Node global_behind(Node node) {
  while (node->kind != ir::ExprKind::Global) {
    if (node->kind == ir::ExprKind::Load || node->operands.empty()) return nullptr;
    node = node->operands[0];
  }
  return node;
}

// The place that a node writes, or the pointer that it writes through.
Node written_operand(const ir::Expr& expr) {
  if (expr.intrinsic != nullptr) {
    for (const ir::IntrinsicAccess& access : expr.intrinsic->accesses) {
      if (access.writes) return expr.operands[access.pointer];
    }
  }
  const bool writes = is_store(expr) || expr.builtin == ir::builtin::kCopy ||
                      expr.builtin == ir::builtin::kMove || expr.builtin == ir::builtin::kFill;
  return writes ? expr.operands[0] : nullptr;
}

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

Lowering::Visit::Visit(Lowering& lowering, clang::SourceLocation location)
    : lowering_(lowering), outer_(lowering.make_.here) {
  if (location.isValid()) lowering.make_.here = lowering.unit_.locate(location);
  if (++lowering.nesting_ > kMaxNesting && !std::exchange(lowering.was_too_deep_, true)) {
    lowering.refuse(refusal::kLimit, "statements and expressions nest more than " +
                                         std::to_string(kMaxNesting) + " deep");
  }
}

Lowering::Visit::~Visit() {
  lowering_.make_.here = outer_;
  --lowering_.nesting_;
}

Lowering::Lowering(Unit& unit, LoweredFunction& result, Targets targets)
    : unit_(unit),
      context_(unit.context),
      types_(unit.types),
      result_(result),
      make_(unit.program, unit.types, unit.names),
      comments_(unit.context.getSourceManager(), unit.source.notes,
                result.source->isDefaulted() ? clang::SourceLocation()
                                             : result.source->getOuterLocStart()),
      targets_(std::move(targets)) {}

void Lowering::lower_function() {
  const clang::FunctionDecl& source = *result_.source;
  ir::Function& function = *result_.function;
  const Visit visit(*this, source.getLocation());
  function.name = unit_.names.global(suggested_name(source));
  function.source_name = qualified_name(source);
  function.location = make_.here;
  function.comments = comments_.heading();
  if (source.isVariadic()) {
    refuse(refusal::kUnsupportedConstruct, "a function with '...' parameters cannot be ported");
  }

  const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(&source);
  const clang::QualType result_type = constructor != nullptr
                                          ? constructor->getFunctionObjectParameterType()
                                          : source.getReturnType();
  check_type(result_type);
  function.result = types_.lower(result_type);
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

  function.body = sequence(*body, make_, unit_.writers);
  check_lowered_body(*function.body);
  if (result_.diagnostics.empty()) check_operand_types(*function.body);
  if (writes_memory(*function.body, unit_.writers)) unit_.writers.insert(&function);
  measure();
}

Node Lowering::lower_expression(const clang::Expr& expr, const LoweredFunction& function) {
  for (const auto& [parameter, variable] : function.parameters) bind(*parameter, variable);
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
    object_ = make_.deref(make_.load(make_.local(self)));
    if (method->getParent()->isLambda()) add_captures(*method->getParent());
  }
  for (const clang::ParmVarDecl* parameter : result_.source->parameters()) {
    if (targets_.contains(parameter)) continue;
    const Visit visit(*this, parameter->getLocation());
    const ir::Variable* variable = new_variable(*parameter, parameter->getType());
    bind(*parameter, variable);
    parameters.push_back(result_.parameters[parameter] = variable);
    capture_sizes(parameter->getType(), out);
  }
}

void Lowering::add_captures(const clang::CXXRecordDecl& closure) {
  llvm::DenseMap<const clang::ValueDecl*, clang::FieldDecl*> fields;
  clang::FieldDecl* self = nullptr;
  closure.getCaptureFields(fields, self);
  const Node captures = std::exchange(object_, nullptr);
  const auto captured = [&](const clang::FieldDecl& field, bool is_address) {
    const Node holder = field_place(captures, field);
    return is_address ? make_.deref(make_.load(holder)) : holder;
  };
  for (const auto& [variable, field] : fields) {
    places_[variable] = captured(*field, field->getType()->isReferenceType());
  }
  if (self != nullptr) object_ = captured(*self, self->getType()->isPointerType());
}

void Lowering::check_lowered_body(const ir::Stmt& body) {
  std::map<const ir::Constant*, std::pair<Node, bool>> uses;  // The first write, or else read.
  ir::walk(body, {.on_expr = [&](const ir::Expr& expr) {
             const Node written = written_operand(expr);
             const Node global = written != nullptr ? global_behind(written) : &expr;
             if (global == nullptr || !mutable_globals_.contains(global->constant)) return;
             auto& [use, writes] = uses[global->constant];
             if (use != nullptr && (writes || written == nullptr)) return;
             use = global;
             writes = written != nullptr;
           }});
  for (const auto& [global, use] : uses) {
    const std::string name = "'" + mutable_globals_[global] + "'";
    make_.here = use.first->location;
    if (use.second) {
      refuse(refusal::kGlobalWrite, "this writes " + name + ", which outlives the call");
    } else {
      refuse(refusal::kMutableGlobal, name + " is a global or static variable that may change");
    }
  }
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

void Lowering::refuse(const Refusal& refusal, std::string message) {
  result_.diagnostics.push_back(refusal.at(make_.here, std::move(message)));
}

Node Lowering::unsupported(const clang::Expr& expr) {
  if (isa<clang::CXXNewExpr, clang::CXXDeleteExpr>(expr)) {
    refuse(refusal::kHeap,
           isa<clang::CXXNewExpr>(expr) ? "'new' cannot be ported" : "'delete' cannot be ported");
  } else if (isa<clang::CXXThrowExpr>(expr)) {
    refuse(refusal::kException, "'throw' cannot be ported");
  } else if (isa<clang::AtomicExpr>(expr)) {
    refuse(refusal::kVolatile, "an atomic operation cannot be ported");
  } else {
    refuse(refusal::kUnsupportedConstruct, describe_construct(expr) + " cannot be ported");
  }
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

}  // namespace avx2cuda::frontend
