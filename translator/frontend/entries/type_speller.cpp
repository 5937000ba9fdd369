#include "frontend/entries/type_speller.h"

#include <llvm/Support/Regex.h>

#include "frontend/entries/home_header.h"

namespace avx2cuda::frontend {
namespace {

using clang::QualType;

// The header of a typedef that is worth keeping, or nothing.
std::string standard_header_of(const clang::TypedefNameDecl& name) {
  static const llvm::Regex kStdint("^u?int(8|16|32|64|ptr)_t$");
  static const llvm::Regex kVector("^__m(64|128|256)[di]?(_u)?$");
  const clang::DeclContext* scope = name.getDeclContext()->getRedeclContext();
  if (!is_in_system_header(name)) return {};
  if (!scope->isTranslationUnit() && !scope->isStdNamespace()) return {};
  if (name.getName() == "size_t" || name.getName() == "ptrdiff_t") return "<stddef.h>";
  if (kStdint.match(name.getName())) return "<stdint.h>";
  if (kVector.match(name.getName())) return "<immintrin.h>";
  return {};
}

std::string integer_literal(const llvm::APSInt& value) {
  if (value.isSigned() && value.getBitWidth() == 64 && value.isMinSignedValue()) {
    return "(-9223372036854775807 - 1)";
  }
  return llvm::toString(value, 10) + (value.isUnsigned() && value.getBitWidth() >= 32 ? "u" : "");
}

}  // namespace

std::vector<const clang::NamespaceDecl*> enclosing_namespaces(const clang::Decl& declaration) {
  std::vector<const clang::NamespaceDecl*> spaces;
  for (const auto* scope = declaration.getDeclContext(); scope != nullptr;
       scope = scope->getParent()) {
    if (const auto* space = dyn_cast<clang::NamespaceDecl>(scope)) {
      spaces.insert(spaces.begin(), space);
      if (space->isAnonymousNamespace()) spaces.clear();
    }
  }
  return spaces;
}

TypeSpeller::TypeSpeller(clang::ASTContext& context, ir::Signature& signature, bool in_definition)
    : context_(context),
      signature_(signature),
      in_definition_(in_definition),
      is_c_(!context.getLangOpts().CPlusPlus) {}

QualType TypeSpeller::public_type(QualType type) {
  type = context_.getAdjustedParameterType(type).getUnqualifiedType();
  if (const auto nameable = nameable_type(type)) return nameable->getUnqualifiedType();
  if (type->isPointerType()) {
    signature_.has_substitute_types = true;
    const QualType pointee = context_.getBaseElementType(type->getPointeeType());
    return context_.getPointerType(
        context_.getQualifiedType(context_.VoidTy, pointee.getQualifiers()));
  }
  const auto* enumeration = type->getAs<clang::EnumType>();
  if (enumeration != nullptr && !enumeration->getDecl()->isScoped() &&
      enumeration->getDecl()->isComplete()) {
    signature_.has_substitute_types = true;
    return enumeration->getDecl()->getIntegerType().getCanonicalType();
  }
  return type.getCanonicalType().getUnqualifiedType();
}

std::optional<QualType> TypeSpeller::nameable_type(QualType type) {
  const auto qualified = [&](QualType bare) {
    return context_.getQualifiedType(bare, type.getQualifiers());
  };
  for (QualType step = type; const auto* name = step->getAs<clang::TypedefType>();
       step = name->desugar()) {
    if (!standard_header_of(*name->getDecl()).empty()) return qualified(QualType(name, 0));
  }
  if (type->isPointerType() || type->isReferenceType()) {
    const auto pointee = nameable_type(type->getPointeeType());
    if (!pointee) return std::nullopt;
    if (type->isPointerType()) return qualified(context_.getPointerType(*pointee));
    return type->isLValueReferenceType() ? context_.getLValueReferenceType(*pointee)
                                         : context_.getRValueReferenceType(*pointee);
  }
  if (const auto* array = context_.getAsConstantArrayType(type)) {
    const auto element = nameable_type(array->getElementType());
    if (!element) return std::nullopt;
    return context_.getConstantArrayType(*element, array->getSize(), nullptr,
                                         clang::ArraySizeModifier::Normal, 0);
  }
  if (const auto* function = type->getAs<clang::FunctionProtoType>()) {
    // No substitute would fit the caller's functions.
    const auto result = nameable_type(function->getReturnType());
    std::vector<QualType> parameters;
    for (const QualType parameter : function->param_types()) {
      if (const auto own = nameable_type(parameter)) parameters.push_back(*own);
    }
    if (!result || parameters.size() != function->getNumParams() || function->isVariadic())
      return std::nullopt;
    return context_.getFunctionType(*result, parameters, function->getExtProtoInfo());
  }
  type = type.getCanonicalType();
  if (!leaf_name(*type, Need::Declaration)) return std::nullopt;
  return type;
}

ir::SpelledType TypeSpeller::spell(QualType type) {
  const Need need = in_definition_ ? Need::Definition : Need::Declaration;
  std::optional<std::string> text = declarator(type, " @", need);
  if (!text) {
    std::string marks;
    while (type->isPointerType() || type->isReferenceType()) {
      marks.insert(0, type->isPointerType() ? "*" : type->isLValueReferenceType() ? "&" : "&&");
      type = type->getPointeeType();
    }
    text = (type.isConstQualified() ? "const " : "") + private_name(type) + marks + " @";
  }
  const auto [before, after] = llvm::StringRef(*text).split('@');
  return {before.str(), after.str()};
}

std::string TypeSpeller::private_name(QualType type) {
  std::string& name = private_names_[type.getCanonicalType().getTypePtr()];
  if (!name.empty()) return name;
  if (const clang::TagDecl* tag = type->getAsTagDecl()) {
    const auto* alias = tag->getTypedefNameForAnonDecl();
    name = (alias != nullptr ? alias->getName() : tag->getName()).str();
  }
  const bool is_taken =
      llvm::any_of(signature_.private_types, [&](const auto& other) { return other.name == name; });
  if (name.empty() || is_taken) name = "Type" + std::to_string(private_names_.size());
  const bool has_size = type->isObjectType() && !type->isIncompleteType();
  signature_.private_types.push_back({name, has_size ? context_.getTypeSize(type) / 8 : 0});
  return name;
}

std::optional<std::string> TypeSpeller::declarator(QualType type, const std::string& inner,
                                                   Need need) {
  const std::string qualifiers = std::string(type.isConstQualified() ? "const " : "") +
                                 (type.isVolatileQualified() ? "volatile " : "");
  const clang::Type* bare = type.getTypePtr();
  if (isa<clang::PointerType, clang::ReferenceType>(bare)) {
    std::string text = bare->isPointerType() ? "*" : bare->isLValueReferenceType() ? "&" : "&&";
    if (!qualifiers.empty()) text += " " + llvm::StringRef(qualifiers).rtrim().str();
    if (type.isRestrictQualified()) text += " __restrict";
    text += inner;
    const QualType pointee = bare->getPointeeType();
    return declarator(
        pointee, pointee->isArrayType() || pointee->isFunctionType() ? " (" + text + ")" : text,
        Need::Declaration);
  }
  if (const auto* array = context_.getAsConstantArrayType(type)) {
    return declarator(array->getElementType(),
                      inner + "[" + std::to_string(array->getZExtSize()) + "]", Need::Definition);
  }
  if (const auto* array = context_.getAsIncompleteArrayType(type))
    return declarator(array->getElementType(), inner + "[]", Need::Definition);
  if (const auto* function = dyn_cast<clang::FunctionProtoType>(bare)) {
    std::vector<std::string> parameters;
    for (const QualType parameter : function->param_types())
      parameters.push_back(declarator(parameter, "", Need::Declaration).value_or(""));
    if (llvm::is_contained(parameters, "")) return std::nullopt;
    return declarator(function->getReturnType(),
                      inner + "(" + (parameters.empty() ? "void" : llvm::join(parameters, ", ")) +
                          ")" + (!is_c_ && function->isNothrow() ? " noexcept" : ""),
                      Need::Declaration);
  }
  const auto name = leaf_name(*bare, need);
  if (!name) return std::nullopt;
  return qualifiers + *name + inner;
}

std::optional<std::string> TypeSpeller::leaf_name(const clang::Type& type, Need need) {
  if (const auto* name = dyn_cast<clang::TypedefType>(&type)) {
    signature_.includes.insert({standard_header_of(*name->getDecl()), ""});
    return name->getDecl()->getName().str();
  }
  if (type.isBooleanType() && type.isBuiltinType()) {
    if (is_c_) signature_.includes.insert({"<stdbool.h>", ""});
    return "bool";
  }
  if (type.isBuiltinType() || type.isAnyComplexType()) {
    return QualType(&type, 0).getAsString(context_.getPrintingPolicy());
  }
  const clang::TagDecl* tag = type.getAsTagDecl();
  if (tag == nullptr) return std::nullopt;
  const auto name = tag_name(*tag, need);
  if (!name) return std::nullopt;
  // The keyword keeps a parameter or a function of the same name from hiding the type.
  const bool takes_keyword =
      !tag->getName().empty() && !isa<clang::ClassTemplateSpecializationDecl>(tag);
  if (takes_keyword) return tag->getKindName().str() + " " + *name;
  return name;
}

std::optional<std::string> TypeSpeller::tag_name(const clang::TagDecl& tag, Need need) {
  const clang::NamedDecl* named = tag.getName().empty()
                                      ? tag.getTypedefNameForAnonDecl()
                                      : static_cast<const clang::NamedDecl*>(&tag);
  if (named == nullptr || named->isInAnonymousNamespace() ||
      named->getParentFunctionOrMethod() != nullptr || named->getAccess() == clang::AS_private ||
      named->getAccess() == clang::AS_protected) {
    return std::nullopt;
  }
  const auto scope = is_c_ ? std::string() : qualifier(*named->getDeclContext());
  if (!scope) return std::nullopt;
  std::string name = *scope + named->getName().str();

  const clang::Decl* home = tag.getDefinition() != nullptr ? tag.getDefinition() : &tag;
  if (const auto* instance = dyn_cast<clang::ClassTemplateSpecializationDecl>(&tag)) {
    const auto arguments = argument_list(instance->getTemplateArgs().asArray());
    if (!arguments) return std::nullopt;
    name += "<" + *arguments + ">";
    if (!instance->isExplicitSpecialization()) {
      const clang::CXXRecordDecl* pattern = instance->getSpecializedTemplate()->getTemplatedDecl();
      home = pattern->hasDefinition() ? pattern->getDefinition() : pattern;
    }
  }
  // A declaration is safer than a header, which may not stand on its own.
  if (need == Need::Declaration && !is_in_system_header(*home) && declare_forward(tag)) return name;
  if (const std::optional<ir::Include> header = home_header(*home)) {
    signature_.includes.insert(*header);
    return name;
  }
  if (tag.isEnum() && declare_forward(tag)) return name;
  return std::nullopt;
}

std::optional<std::string> TypeSpeller::qualifier(const clang::DeclContext& scope) {
  if (scope.isTranslationUnit()) return signature_.namespaces.empty() ? "" : "::";
  if (const auto* outer = dyn_cast<clang::TagDecl>(&scope)) {
    const auto name = tag_name(*outer, Need::Definition);
    return name ? std::optional(*name + "::") : std::nullopt;
  }
  const auto* space = dyn_cast<clang::NamespaceDecl>(&scope);
  const auto outer = qualifier(*scope.getParent());
  if (space == nullptr || !outer || (space->isInline() && space->isStdNamespace())) return outer;
  return *outer + space->getName().str() + "::";
}

std::optional<std::string> TypeSpeller::argument_list(
    llvm::ArrayRef<clang::TemplateArgument> arguments) {
  std::vector<std::string> texts;
  for (const clang::TemplateArgument& argument : arguments) {
    const bool is_pack = argument.getKind() == clang::TemplateArgument::Pack;
    if (is_pack && argument.pack_size() == 0) continue;
    texts.push_back(is_pack ? argument_list(argument.pack_elements()).value_or("")
                            : spell(argument));
    if (texts.back().empty()) return std::nullopt;
  }
  return llvm::join(texts, ", ");
}

std::string TypeSpeller::spell(const clang::TemplateArgument& argument) {
  if (argument.getKind() == clang::TemplateArgument::Type) {
    const QualType type = argument.getAsType().getCanonicalType();
    if (const auto* vector = type->getAs<clang::VectorType>()) {
      return vector->getElementType().getAsString() + " __attribute__((vector_size(" +
             std::to_string(context_.getTypeSize(type) / 8) + ")))";
    }
    return declarator(type, "", Need::Declaration).value_or("");
  }
  if (argument.getKind() != clang::TemplateArgument::Integral) return {};
  const QualType type = argument.getIntegralType().getCanonicalType();
  const llvm::APSInt value = argument.getAsIntegral();
  if (!type->isEnumeralType()) {
    return type->isBooleanType() ? (value.isZero() ? "false" : "true") : integer_literal(value);
  }
  const auto name = tag_name(*type->getAsTagDecl(), Need::Declaration);
  return name ? "(" + *name + ")" + integer_literal(value) : "";
}

bool TypeSpeller::declare_forward(const clang::TagDecl& tag) {
  if (tag.getName().empty()) return false;
  if (!is_c_ && !tag.getDeclContext()->getRedeclContext()->isFileContext()) return false;
  std::string text = tag.getKindName().str() + " " + tag.getName().str();
  if (const auto* enumeration = dyn_cast<clang::EnumDecl>(&tag)) {
    if (is_c_ || !enumeration->isFixed()) return false;
    text =
        (enumeration->isScoped() ? "enum class " : "enum ") + tag.getName().str() + " : " +
        enumeration->getIntegerType().getCanonicalType().getAsString(context_.getPrintingPolicy());
  } else if (const auto* instance = dyn_cast<clang::ClassTemplateSpecializationDecl>(&tag)) {
    const clang::ClassTemplateDecl* primary = instance->getSpecializedTemplate();
    if (primary->hasAssociatedConstraints()) return false;
    std::vector<std::string> parameters;
    for (const clang::NamedDecl* parameter : *primary->getTemplateParameters()) {
      const auto* value = dyn_cast<clang::NonTypeTemplateParmDecl>(parameter);
      std::optional<std::string> kind;
      if (isa<clang::TemplateTypeParmDecl>(parameter)) {
        kind = "class";
      } else if (value != nullptr && !value->getType()->isDependentType()) {
        kind = declarator(value->getType().getCanonicalType(), "", Need::Declaration);
      }
      if (!kind) return false;
      parameters.push_back(*kind + (parameter->isParameterPack() ? "..." : ""));
    }
    text = "template <" + llvm::join(parameters, ", ") + "> " + text;
  }
  text += ";";
  const auto spaces = enclosing_namespaces(tag);
  for (const clang::NamespaceDecl* space : llvm::reverse(spaces)) {
    text = std::string(space->isInline() ? "inline " : "") + "namespace " + space->getName().str() +
           " { " + text + " }";
  }
  if (!llvm::is_contained(signature_.forward_declarations, text)) {
    signature_.forward_declarations.push_back(text);
  }
  return true;
}

}  // namespace avx2cuda::frontend
