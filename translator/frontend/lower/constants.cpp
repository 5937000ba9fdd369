// Variables with static storage, string literals, and what Clang can evaluate.
#include "floats/modes.h"
#include "frontend/library/library.h"
#include "frontend/lower/lowering.h"
#include "ir/builtin.h"
#include "ir/packing.h"

namespace avx2cuda::frontend {
namespace {

// Of host code that may give another result, or do its work twice. Empty if there is none.
std::string first_unrepeatable_call(Node value, const LoweredFunction& callees) {
  std::string found;
  const ir::Visitor search{.on_expr = [&](const ir::Expr& expr) {
    const llvm::StringRef name = expr.spelling;
    const bool asks_for_cpu =
        name == "a query of the CPU" || name.contains("__builtin_cpu_") || name.contains("xgetbv");
    if (found.empty() && expr.builtin == ir::builtin::kHostCall && !asks_for_cpu &&
        (expr.bits & ir::builtin::kAlwaysThrows) == 0)
      found = expr.spelling;
  }};
  ir::walk(*value, search);
  for (const LoweredFunction* each : functions_reached(callees)) {
    if (each != &callees && each->function->body != nullptr)
      ir::walk(*each->function->body, search);
  }
  return found;
}

}  // namespace
namespace {

constexpr std::uint64_t kMostTableElements = 1 << 22;
// A node takes some 200 bytes, so an array that needs more of them than this is packed.
constexpr std::size_t kMostArrayNodes = 1 << 14;

Node packed(Builder& make, const ir::Type* type, std::string bytes) {
  return make.node({.kind = ir::ExprKind::Packed, .type = type, .spelling = std::move(bytes)});
}

// The declaration that gives the variable its first value, if this file has it.
const clang::VarDecl* find_definition(const clang::VarDecl& variable) {
  // A static member may have its initialiser in the class and its definition outside.
  const clang::VarDecl* initialized = nullptr;
  if (variable.getAnyInitializer(initialized) != nullptr) return initialized;
  const clang::VarDecl* pattern = variable.getTemplateInstantiationPattern();
  if (pattern != nullptr && pattern->getAnyInitializer() != nullptr) return nullptr;
  for (const clang::VarDecl* decl : variable.redecls()) {
    if (decl->isThisDeclarationADefinition() != clang::VarDecl::DeclarationOnly) return decl;
  }
  return nullptr;
}

}  // namespace

Node Lowering::global_place(const clang::ValueDecl& decl) {
  const clang::Decl* key = decl.getCanonicalDecl();
  if (unit_.constants.contains(key)) return make_.global(unit_.constants[key]);
  if (computed_constants_.contains(key)) return make_.substitute(computed_constants_[key]);
  const auto shared = [&](const ir::Type* type, Node data) {
    ir::Constant* constant = new_constant(decl.getNameAsString(), type, data);
    constant->variable.location = unit_.locate(decl.getLocation());
    const auto alignment = static_cast<std::uint64_t>(context_.getDeclAlign(&decl).getQuantity());
    if (alignment > type->alignment) constant->variable.alignment = alignment;
    return make_.global(unit_.constants[key] = constant);
  };
  const auto stand_in = [&] {
    const ir::Type* type = types_.lower(decl.getType().getNonReferenceType());
    ir::Constant* constant = new_constant("", type, make_.node(ir::ExprKind::Zero, type));
    return computed_constants_[key] = make_.global(constant);
  };

  if (const auto* argument = dyn_cast<clang::TemplateParamObjectDecl>(&decl)) {
    const Node data = from_constant(argument->getValue(), decl.getType());
    if (data != nullptr) return shared(data->type, data);
    refuse(refusal::kUnsupportedConstruct,
           "a template argument that holds a pointer cannot be ported");
    return stand_in();
  }
  const auto& variable = llvm::cast<clang::VarDecl>(decl);
  const auto imported = [&] {
    const Node found = imported_place(variable);
    return found != nullptr ? found : stand_in();
  };
  if (!unit_.never_changes(variable)) return imported();
  const clang::VarDecl* definition = find_definition(variable);
  if (definition == nullptr || definition->isWeak()) {
    const Node constant = constant_across(variable);
    return constant != nullptr ? constant : imported();
  }
  const clang::QualType type = definition->getType();
  if (!check_type(type)) return stand_in();
  if (definition->hasFlexibleArrayInit(context_)) {
    refuse(refusal::kUnsupportedConstruct, "an initialised flexible array member cannot be ported");
    return stand_in();
  }
  if (!definition->hasInit()) return shared(types_.lower(type), make_.zero(types_.lower(type)));
  if (const Node data = table_value(*definition)) return shared(types_.lower(type), data);
  const Node local = computed_constant(*definition);
  // A single vector is cheaper to make than to load, unless its address may be returned.
  const bool wants_memory = !type->isVectorType() || holds_pointer(*result_.function->result);
  const Node data = wants_memory ? as_constant_data(make_, prologue_.back()->expr) : nullptr;
  if (data == nullptr || type->isReferenceType()) return local;
  prologue_.pop_back();
  relocated_.pop_back();
  return shared(types_.lower(type), data);
}

// Such as `static const __m256 kOne = _mm256_set1_ps(1)`. It can depend on constants alone, so each
// call computes the same value, under the modes that the program starts with.
Node Lowering::computed_constant(const clang::VarDecl& definition) {
  const clang::QualType type = definition.getType();
  ir::Variable* variable = new_variable(definition, type);
  const bool is_const = std::exchange(variable->is_const, false);
  const Node result = referent(make_.local(variable), type);
  computed_constants_[definition.getCanonicalDecl()] = result;

  const llvm::SaveAndRestore no_locals(places_, {});
  const llvm::SaveAndRestore no_targets(targets_, {});
  const llvm::SaveAndRestore<Node> no_object(object_, nullptr);
  const std::size_t calls = result_.calls.size();
  const std::size_t imports = result_.imports.size();
  const Node initial = initial_value(*definition.getInit(), type);
  const LoweredFunction own{.calls = {result_.calls.begin() + calls, result_.calls.end()},
                            .imports = {result_.imports.begin() + imports, result_.imports.end()}};
  for (const auto& [import, place] : imports_reached(own)) {
    // Only the address of a variable is sure to be the same later.
    if (import->is_number() || definition.hasConstantInitialization() ||
        !context_.getLangOpts().CPlusPlus)
      continue;
    refuse(refusal::kMutableGlobal, "'" + definition.getNameAsString() + "' keeps what '" +
                                        import->stand_in->name + "' was when it was initialised");
  }
  if (const std::string call = first_unrepeatable_call(initial, own); !call.empty()) {
    refuse(refusal::kMutableGlobal,
           "'" + definition.getNameAsString() + "' keeps what " + call + " gave at one time");
  }
  prologue_.push_back(make_.declare(variable, floats::in_default_modes(make_, initial)));
  variable->is_const = is_const;
  relocated_.emplace_back(variable, "the computed constant '" + definition.getNameAsString() + "'");
  return result;
}

ir::Constant* Lowering::new_constant(llvm::StringRef name, const ir::Type* type, Node value) {
  const std::string unique = unit_.program.names.global(name.empty() ? "constant" : name);
  return unit_.program.make(ir::Constant{
      {.name = unique, .type = type, .location = make_.here, .is_const = true}, value});
}

Node Lowering::string_value(const clang::StringLiteral& literal) {
  const ir::Type* type = type_of(literal);
  if (!type->is(ir::TypeKind::Array)) return make_.zero(type);
  if (may_pack_ && literal.getLength() > kMostArrayNodes) {
    return packed(make_, type, literal.getBytes().take_front(type->size).str());
  }
  Nodes characters;
  for (unsigned i = 0; i < std::min<std::uint64_t>(literal.getLength(), type->count); ++i) {
    characters.push_back(make_.integer(type->element, literal.getCodeUnit(i)));
  }
  return make_.aggregate(type, std::move(characters));
}

Node Lowering::string_place(const clang::StringLiteral& literal) {
  const llvm::SaveAndRestore packing(may_pack_, true);
  const ir::Constant*& constant = unit_.constants[&literal];
  if (constant == nullptr) constant = new_constant("text", type_of(literal), string_value(literal));
  return make_.global(constant);
}

Node Lowering::named_constant(const clang::ValueDecl& decl) {
  Node result = nullptr;
  if (const auto* enumerator = dyn_cast<clang::EnumConstantDecl>(&decl)) {
    result = from_constant(clang::APValue(enumerator->getInitVal()), decl.getType());
  } else if (const auto* variable = dyn_cast<clang::VarDecl>(&decl)) {
    const clang::VarDecl* definition = find_definition(*variable);
    if (isa<clang::ParmVarDecl>(decl) || definition == nullptr || !definition->hasInit() ||
        definition->isWeak() || definition->getInit()->isValueDependent() ||
        !decl.getType().isConstant(context_) || !unit_.never_changes(*variable)) {
      return nullptr;
    }
    const clang::APValue* constant = definition->evaluateValue();
    if (constant != nullptr) result = from_constant(*constant, definition->getType());
  }
  return result != nullptr && is_literal(result) ? make_.named(result, decl.getNameAsString())
                                                 : result;
}

// Clang goes on past undefined behaviour with values of its own, and notes that it did.
Node Lowering::evaluated(const clang::Expr& expr) {
  llvm::SmallVector<clang::PartialDiagnosticAt> notes;
  clang::Expr::EvalResult result;
  result.Diag = &notes;
  if (expr.isValueDependent() || !expr.EvaluateAsRValue(result, context_) ||
      result.HasSideEffects || result.HasUndefinedBehavior || !notes.empty()) {
    return nullptr;
  }
  return from_constant(result.Val, expr.getType());
}

Node Lowering::from_constant(const clang::APValue& constant, clang::QualType type) {
  const ir::Type* lowered = types_.lower(type);
  if (!types_.obstacle(lowered).empty()) return nullptr;
  Nodes parts;
  switch (constant.getKind()) {
    case clang::APValue::None:
    case clang::APValue::Indeterminate:
      return make_.zero(lowered);
    case clang::APValue::Int:
      if (is_wide_integer(*lowered)) {
        const llvm::APSInt wide = constant.getInt().extOrTrunc(128);
        for (const ir::Field& half : lowered->record->fields) {
          parts.push_back(
              make_.integer(half.type, wide.extractBitsAsZExtValue(64, half.offset * 8)));
        }
        break;
      }
      if (!lowered->is_integral()) return nullptr;
      return make_.integer(lowered, constant.getInt().extOrTrunc(64).getZExtValue());
    case clang::APValue::Float:
      return make_.floating(lowered, constant.getFloat());
    case clang::APValue::LValue:
      return constant.isNullPointer() ? make_.zero(lowered) : nullptr;
    case clang::APValue::ComplexInt:
    case clang::APValue::ComplexFloat: {
      const clang::QualType part = type->castAs<clang::ComplexType>()->getElementType();
      const auto of = [&](const auto& number) {
        return from_constant(clang::APValue(number), part);
      };
      parts = constant.isComplexFloat()
                  ? Nodes{of(constant.getComplexFloatReal()), of(constant.getComplexFloatImag())}
                  : Nodes{of(constant.getComplexIntReal()), of(constant.getComplexIntImag())};
      break;
    }
    case clang::APValue::Vector:
      for (unsigned i = 0; i < constant.getVectorLength(); ++i) {
        parts.push_back(from_constant(constant.getVectorElt(i),
                                      type->castAs<clang::VectorType>()->getElementType()));
      }
      break;
    case clang::APValue::Array:
      return lowered->is(ir::TypeKind::Array) ? array_constant(constant, type) : nullptr;
    case clang::APValue::Struct:
    case clang::APValue::Union:
      return record_constant(constant, type);
    default:
      return nullptr;
  }
  return llvm::is_contained(parts, nullptr) ? nullptr : make_.aggregate(lowered, std::move(parts));
}

Node Lowering::table_value(const clang::VarDecl& definition) {
  const llvm::SaveAndRestore packing(may_pack_, true);
  // Clang's value of a whole array takes 72 bytes for each scalar. In C++ it has made that already.
  const ir::Type* type = types_.lower(definition.getType());
  const auto* text = dyn_cast<clang::StringLiteral>(definition.getInit());
  const auto* list = dyn_cast<clang::InitListExpr>(definition.getInit());
  const bool is_long = definition.getType()->isArrayType() && type->count > kMostArrayNodes;
  if (is_long && text != nullptr) return string_value(*text);
  if (is_long && !context_.getLangOpts().CPlusPlus && list != nullptr &&
      list->getNumInits() > kMostArrayNodes) {
    const std::size_t first_node = unit_.program.expression_count();
    std::string bytes;
    unsigned done = 0;
    for (; done < list->getNumInits(); ++done) {
      const Node element = evaluated(*list->getInit(done));
      if (element == nullptr) break;
      ir::pack(*element, done * type->element->size, bytes);
      unit_.program.free_expressions_from(first_node);
    }
    if (done == list->getNumInits()) return packed(make_, type, std::move(bytes));
  }
  const clang::APValue* constant = definition.evaluateValue();
  return constant != nullptr ? from_constant(*constant, definition.getType()) : nullptr;
}

Node Lowering::array_constant(const clang::APValue& constant, clang::QualType type) {
  const ir::Type* lowered = types_.lower(type);
  const clang::QualType element = context_.getAsArrayType(type)->getElementType();
  const std::uint64_t given = constant.getArrayInitializedElts();
  const Node filler =
      constant.hasArrayFiller() ? from_constant(constant.getArrayFiller(), element) : nullptr;
  const std::uint64_t count =
      filler != nullptr && is_all_zero(filler) ? given : constant.getArraySize();
  if (count > std::max(given, kMostTableElements)) return nullptr;

  const std::size_t first_node = unit_.program.expression_count();
  Nodes parts;
  std::string bytes;
  std::uint64_t packed_count = 0;
  for (std::uint64_t i = 0; i < count; ++i) {
    parts.push_back(i < given ? from_constant(constant.getArrayInitializedElt(i), element)
                              : filler);
    if (parts.back() == nullptr) return nullptr;
    const std::size_t nodes = std::max(parts.size(), unit_.program.expression_count() - first_node);
    if (!may_pack_ || (packed_count == 0 && nodes <= kMostArrayNodes)) continue;
    for (const Node part : parts) ir::pack(*part, packed_count++ * lowered->element->size, bytes);
    parts.clear();
    unit_.program.free_expressions_from(first_node);
  }
  return packed_count != 0 ? packed(make_, lowered, std::move(bytes))
                           : make_.aggregate(lowered, std::move(parts));
}

Node Lowering::record_constant(const clang::APValue& constant, clang::QualType type) {
  const ir::Type* lowered = types_.lower(type);
  if (constant.isUnion()) {
    const clang::FieldDecl* active = constant.getUnionField();
    const ir::Field* field = active != nullptr ? types_.field(*active) : nullptr;
    if (field == nullptr) return make_.zero(lowered);
    const Node part = from_constant(constant.getUnionValue(), active->getType());
    return part != nullptr ? make_.aggregate(lowered, {part}, field) : nullptr;
  }
  const std::vector<ir::Field>& fields = lowered->record->fields;
  Nodes parts(fields.size());
  const auto set = [&](const ir::Field* field, const clang::APValue& part, clang::QualType of) {
    if (field != nullptr) parts[field - fields.data()] = from_constant(part, of);
  };
  const clang::RecordDecl* record = type->getAsRecordDecl();
  const clang::CXXRecordDecl* cxx = type->getAsCXXRecordDecl();
  if (cxx != nullptr && cxx->isDynamicClass()) return nullptr;
  for (const auto [i, base] : llvm::enumerate(bases_of(*record))) {
    set(types_.base(*record, base.getType()), constant.getStructBase(i), base.getType());
  }
  for (const clang::FieldDecl* field : record->fields()) {
    set(types_.field(*field), constant.getStructField(field->getFieldIndex()), field->getType());
  }
  return llvm::is_contained(parts, nullptr) ? nullptr : make_.aggregate(lowered, std::move(parts));
}

}  // namespace avx2cuda::frontend
