// Local variables, and the sizes of variable-length arrays that pointers point to.
#include "frontend/lower/lowering.h"

namespace avx2cuda::frontend {
namespace {

// Above this, every thread shares a constant local array instead of filling its own.
constexpr std::uint64_t kLargestLocalTable = 64;
// Above this, its elements lose their spelling, so that they need not each be a node.
constexpr std::uint64_t kLargestSpeltTable = 1 << 16;

// The temporary that a reference binds to as a whole, if it does.
const clang::Expr* bound_temporary(const clang::VarDecl& decl) {
  if (!decl.getType()->isReferenceType() || !decl.hasInit()) return nullptr;
  const auto* temporary = dyn_cast<clang::MaterializeTemporaryExpr>(&unwrap(*decl.getInit()));
  return temporary != nullptr ? temporary->getSubExpr() : nullptr;
}

// Outermost first, through pointers too.
std::vector<const clang::Expr*> variable_sizes(clang::QualType type,
                                               const clang::ASTContext& context) {
  std::vector<const clang::Expr*> sizes;
  while (!type.isNull() && type->isVariablyModifiedType()) {
    const clang::ArrayType* array = context.getAsArrayType(type);
    const auto* sized = dyn_cast_or_null<clang::VariableArrayType>(array);
    if (sized != nullptr && sized->getSizeExpr() != nullptr) sizes.push_back(sized->getSizeExpr());
    type = array != nullptr ? array->getElementType() : type->getPointeeType();
  }
  return sizes;
}

}  // namespace

bool is_function_pointer(clang::QualType type) {
  return type->isFunctionPointerType() || type->isFunctionReferenceType() || type->isFunctionType();
}

void Lowering::declaration(const clang::Decl& decl, Statements& out) {
  const Visit visit(*this, decl.getLocation());
  if (const auto* alias = dyn_cast<clang::TypedefNameDecl>(&decl)) {
    return capture_sizes(alias->getUnderlyingType(), out);
  }
  const auto* variable = dyn_cast<clang::VarDecl>(&decl);
  if (variable == nullptr || variable->hasExternalStorage()) return;
  if (variable->hasLocalStorage()) {
    local_variable(*variable, out);
  } else if (variable->hasInit() && !variable->hasConstantInitialization()) {
    global_place(*variable);  // Even if nothing uses it, its initialiser may have an effect.
  }
  if (const auto* parts = dyn_cast<clang::DecompositionDecl>(variable)) {
    for (const clang::BindingDecl* binding : parts->bindings()) {
      if (const clang::VarDecl* holder = binding->getHoldingVar()) declaration(*holder, out);
    }
  }
}

void Lowering::local_variable(const clang::VarDecl& decl, Statements& out) {
  const clang::Expr* init = decl.getInit();
  if (init != nullptr && is_function_pointer(decl.getType()) &&
      is_only_read(decl, *result_.source)) {
    if (const auto target = target_of(*init)) {
      targets_[&decl] = *target;
      return;
    }
  }
  capture_sizes(decl.getType(), out);
  const clang::Expr* temporary = bound_temporary(decl);
  const clang::QualType type =
      temporary != nullptr ? decl.getType().getNonReferenceType() : decl.getType();
  if (temporary != nullptr) init = temporary;
  const llvm::SaveAndRestore name(block_name_,
                                  decl.getName().empty() ? "block" : decl.getNameAsString());
  if (type->isVariableArrayType() || is_host_type(type))
    return heap_variable(decl, type, init, out);
  ir::Variable* variable = new_variable(decl, type);
  const auto* cleanup = decl.getAttr<clang::CleanupAttr>();
  if (cleanup != nullptr || needs_destructor(type)) variable->is_const = false;
  places_[&decl] = referent(make_.local(variable), type);
  initialize_variable(decl, variable, type, init, out);
  if (needs_destructor(type))
    variable_lives_[&decl] = begin_life(destruction(make_.local(variable), type), out);
  if (cleanup == nullptr) return;
  const clang::FunctionDecl& function = *cleanup->getFunctionDecl();
  const Node ending = own_operator(function, {make_.address_of(make_.local(variable))});
  if (ending == nullptr)
    return refuse(refusal::kNoDefinition,
                  "'" + qualified_name(function) + "' has no definition in this file");
  begin_life(ending, out);
}

void Lowering::initialize_variable(const clang::VarDecl& decl, ir::Variable* variable,
                                   clang::QualType type, const clang::Expr* init, Statements& out) {
  if (init == nullptr || leaves_bytes(init)) {
    const bool is_zeroed = context_.getLangOpts().getTrivialAutoVarInit() ==
                               clang::LangOptions::TrivialAutoVarInitKind::Zero &&
                           !decl.hasAttr<clang::UninitializedAttr>();
    return out.push_back(make_.declare(variable, is_zeroed ? make_.zero(variable->type) : nullptr));
  }
  Node first = nullptr;
  // A function may give another result at compile time. Other scalars keep their spelling.
  const bool is_constant = decl.isConstexpr() || decl.isUsableInConstantExpressions(context_);
  const bool is_table = variable->is_const && variable->type->is(ir::TypeKind::Array) &&
                        variable->type->size > kLargestLocalTable;
  if (is_table && variable->type->size > kLargestSpeltTable && init == decl.getInit() &&
      (is_constant || !has_node<clang::CallExpr>(init))) {
    first = table_value(decl);
  } else if (is_constant && (!type->isScalarType() || has_node<clang::CallExpr>(init)) &&
             decl.evaluateValue() != nullptr) {
    first = from_constant(*decl.evaluateValue(), type);
  }
  // Whether it is const depends on this: it cannot be if it must exist before it has its value.
  const bool is_const = std::exchange(variable->is_const, false);
  if (first == nullptr) first = initial_value(*init, type);
  if (mentions(first, variable)) {
    // Defaults that read other members are computed in a copy, which the variable does not show.
    if (has_node<clang::CXXDefaultInitExpr>(init) && has_node<clang::CXXThisExpr>(init)) {
      refuse(refusal::kUnsupportedConstruct,
             "an initialiser cannot both name its variable and use defaults that read members");
    }
    variable->is_reference = false;
    out.push_back(make_.declare(variable));
    return add_effect(make_.initialize(make_.local(variable), first), out);
  }
  variable->is_const = is_const;
  if (is_const && first->kind == ir::ExprKind::Integer) make_.known_values[variable] = first;
  if (is_const && first->type->is(ir::TypeKind::Float) && decl.evaluateValue() != nullptr) {
    make_.known_floats[variable] = first;
  }
  if (is_table && is_constant_data(first)) {
    ir::Constant* table = unit_.program.make(ir::Constant{*variable, first});
    table->variable.name = unit_.program.names.global(variable->name + "_table");
    places_[&decl] = make_.global(table);
    return;
  }
  out.push_back(make_.declare(variable, first));
}

ir::Variable* Lowering::new_variable(const clang::VarDecl& decl, clang::QualType type) {
  check_type(type);
  const llvm::StringRef unnamed = isa<clang::ParmVarDecl>(decl) ? "unused" : "parts";
  ir::Variable* variable =
      make_.variable(decl.getName().empty() ? unnamed : decl.getName(), types_.lower(type));
  variable->is_reference = type->isReferenceType() && !type->isFunctionReferenceType();
  const clang::QualType element = context_.getBaseElementType(type);
  variable->is_const = element.isConstQualified() && !has_mutable_fields(element);
  if (!decl.getType()->isReferenceType() && !type->isReferenceType()) {
    const auto alignment = static_cast<std::uint64_t>(context_.getDeclAlign(&decl).getQuantity());
    if (alignment > variable->type->alignment) variable->alignment = alignment;
  }
  return variable;
}

void Lowering::bind(const clang::VarDecl& decl, const ir::Variable* variable) {
  const bool is_address = decl.getType()->isRecordType() && variable->is_reference;
  places_[&decl] = is_address ? make_.deref(make_.load(variable))
                              : referent(make_.local(variable), decl.getType());
}

// The sizes in a type are those at its declaration, whatever happens to their variables later.
void Lowering::capture_sizes(clang::QualType type, Statements& out) {
  for (const clang::Expr* size : variable_sizes(type, context_)) {
    if (saved_.contains(size)) continue;
    ir::Variable* length = make_.variable("length", types_.integer(8, true));
    length->is_const = true;
    out.push_back(make_.declare(length, make_.convert(value(*size), length->type)));
    saved_[size] = make_.load(length);
  }
}

// Likewise at a cast. Other operands read these too, so they cannot be temporaries.
Nodes Lowering::capture_sizes(const clang::CastExpr& cast) {
  Nodes steps;
  if (!isa<clang::ExplicitCastExpr>(cast)) return steps;
  for (const clang::Expr* size : variable_sizes(cast.getType(), context_)) {
    if (saved_.contains(size)) continue;
    const ir::Variable* length = make_.variable("length", types_.integer(8, true));
    prologue_.push_back(make_.declare(length));
    steps.push_back(make_.assign(make_.local(length), value(*size)));
    saved_[size] = make_.load(length);
  }
  return steps;
}

// A pointer to a variable-length array points to its innermost elements of fixed size.
Node Lowering::scaled(Node count, clang::QualType element) {
  while (const auto* array = context_.getAsVariableArrayType(element)) {
    const clang::Expr* size = array->getSizeExpr();
    const auto saved = saved_.find(size);
    const ir::Type* wide = types_.integer(8, true);
    if (saved == saved_.end() && (size == nullptr || size->HasSideEffects(context_))) {
      refuse(refusal::kVariableLengthArray, "the size of this array is not known here");
      return count;
    }
    const Node length = saved != saved_.end() ? make_.substitute(saved->second) : value(*size);
    count = make_.binary(ir::Op::Mul, make_.convert(count, wide), length);
    element = array->getElementType();
  }
  return count;
}

}  // namespace avx2cuda::frontend
