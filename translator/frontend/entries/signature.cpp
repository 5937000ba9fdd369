#include "frontend/entries/signature.h"

#include <clang/AST/Mangle.h>

#include "frontend/entries/passing.h"
#include "frontend/entries/type_speller.h"
#include "frontend/syntax/names.h"

namespace avx2cuda::frontend {
namespace {

using clang::QualType;

std::string identifier_of(const clang::FunctionDecl& function) {
  if (function.isOverloadedOperator()) return operator_name(function.getOverloadedOperator());
  std::string name = function.getNameAsString();
  for (char& character : name) {
    if (llvm::isASCII(character) && !llvm::isAlnum(character)) character = '_';
  }
  return name;
}

std::string pointer_type_of(const clang::FunctionDecl& function) {
  const clang::ASTContext& context = function.getASTContext();
  const auto* method = dyn_cast<clang::CXXMethodDecl>(&function);
  const QualType pointer =
      method != nullptr && method->isImplicitObjectMemberFunction()
          ? context.getMemberPointerType(function.getType(), method->getParent()->getTypeForDecl())
          : context.getPointerType(function.getType());
  clang::PrintingPolicy policy = context.getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  return pointer.getCanonicalType().getAsString(policy);
}

// Mangles a free function beside `function`, and splits the symbol around its name.
std::pair<std::string, std::string> mangle_sibling(const clang::FunctionDecl& function,
                                                   QualType result,
                                                   llvm::ArrayRef<QualType> parameter_types) {
  constexpr llvm::StringLiteral kName = "avx2cuda_sibling";
  clang::ASTContext& context = function.getASTContext();
  const auto spaces = enclosing_namespaces(function);
  clang::DeclContext* scope = context.getTranslationUnitDecl();
  if (!spaces.empty()) scope = const_cast<clang::NamespaceDecl*>(spaces.back());
  auto* sibling = clang::FunctionDecl::Create(context, scope, {}, {}, &context.Idents.get(kName),
                                              context.getFunctionType(result, parameter_types, {}),
                                              nullptr, clang::SC_Extern);
  std::vector<clang::ParmVarDecl*> parameters;
  for (const QualType type : parameter_types) {
    parameters.push_back(clang::ParmVarDecl::Create(context, sibling, {}, {}, nullptr, type,
                                                    nullptr, clang::SC_None, nullptr));
  }
  sibling->setParams(parameters);
  const std::string symbol = symbol_of(*sibling);
  const auto [prefix, ending] =
      llvm::StringRef(symbol).split(std::to_string(kName.size()) + kName.str());
  return {prefix.str(), ending.str()};
}

ir::Mangling mangle_entries(const clang::FunctionDecl& function, QualType result,
                            QualType result_pointer, std::vector<QualType> parameters) {
  clang::ASTContext& context = function.getASTContext();
  ir::Mangling mangling;
  std::tie(mangling.prefix, mangling.call_ending) = mangle_sibling(function, result, parameters);
  if (!result->isVoidType()) parameters.push_back(result_pointer);
  parameters.push_back(context.getSizeType());
  mangling.batch_ending = mangle_sibling(function, context.VoidTy, parameters).second;
  parameters.back() =
      context.getPointerType(context.getRecordType(context.buildImplicitRecord("CUstream_st")));
  mangling.async_ending = mangle_sibling(function, context.IntTy, parameters).second;
  return mangling;
}

bool is_default(const clang::ASTContext& context, const clang::NamedDecl& parameter,
                const clang::TemplateArgument& argument) {
  const auto* value = dyn_cast<clang::NonTypeTemplateParmDecl>(&parameter);
  if (value != nullptr && value->hasDefaultArgument()) {
    const clang::Expr* given = value->getDefaultArgument().getSourceExpression();
    if (given->isValueDependent() || argument.getKind() != clang::TemplateArgument::Integral) {
      return true;
    }
    const auto number = given->getIntegerConstantExpr(context);
    return number && llvm::APSInt::isSameValue(*number, argument.getAsIntegral());
  }
  const auto* type = dyn_cast<clang::TemplateTypeParmDecl>(&parameter);
  if (type == nullptr || !type->hasDefaultArgument()) return false;
  const QualType given = type->getDefaultArgument().getArgument().getAsType();
  return given->isDependentType() || context.hasSameType(given, argument.getAsType());
}

ir::TemplateArgument describe_argument(const clang::ASTContext& context,
                                       const clang::TemplateArgument& argument,
                                       TypeSpeller& speller) {
  ir::TemplateArgument described;
  described.is_type = argument.getKind() == clang::TemplateArgument::Type;
  described.text = speller.spell(argument);
  if (described.is_type && argument.getAsType()->isBuiltinType()) {
    described.builtin_text = described.text;
  }
  if (argument.getKind() != clang::TemplateArgument::Integral) return described;
  QualType type = argument.getIntegralType().getCanonicalType();
  described.value_type = speller.spell(clang::TemplateArgument(type));
  if (const auto* enumeration = type->getAs<clang::EnumType>()) {
    type = enumeration->getDecl()->getIntegerType().getCanonicalType();
  }
  described.builtin_value_type = speller.spell(clang::TemplateArgument(type));
  described.builtin_text =
      speller.spell(clang::TemplateArgument(context, argument.getAsIntegral(), type));
  return described;
}

std::vector<ir::TemplateArgument> describe_arguments(const clang::FunctionDecl& function,
                                                     TypeSpeller& speller) {
  clang::ASTContext& context = function.getASTContext();
  const clang::FunctionTemplateDecl* primary = function.getPrimaryTemplate();
  llvm::SmallBitVector deduced;
  clang::Sema::MarkDeducedTemplateParameters(context, primary, deduced);
  std::vector<ir::TemplateArgument> described;
  for (const auto [index, argument] :
       llvm::enumerate(function.getTemplateSpecializationArgs()->asArray())) {
    const bool is_pack = argument.getKind() == clang::TemplateArgument::Pack;
    const bool can_be_omitted =
        deduced[index] ||
        is_default(context, *primary->getTemplateParameters()->getParam(index), argument);
    for (const auto& element : is_pack ? argument.pack_elements() : llvm::ArrayRef(argument)) {
      described.push_back(describe_argument(context, element, speller));
      described.back().can_be_omitted = can_be_omitted;
    }
  }
  return described;
}

// Only constants: anything else would need the user's declarations.
std::string default_argument(const clang::ParmVarDecl& parameter, const ir::SpelledType& type) {
  if (!parameter.hasDefaultArg() || parameter.hasUnparsedDefaultArg()) return {};
  const clang::Expr* given = parameter.hasUninstantiatedDefaultArg()
                                 ? parameter.getUninstantiatedDefaultArg()
                                 : parameter.getDefaultArg();
  if (!parameter.getType()->isScalarType() || given->isInstantiationDependent()) return {};
  const clang::APValue value = folded_value(*given, parameter.getASTContext());
  if (value.isLValue()) return value.isNullPointer() ? "nullptr" : "";
  llvm::SmallString<32> number;
  if (value.isInt()) {
    value.getInt().toString(number);
    if (value.getInt().isUnsigned()) number += "u";
  } else if (value.isFloat() && value.getFloat().isFinite()) {
    llvm::APFloat(value.getFloat().convertToDouble()).toString(number, 0, 0);
  } else {
    return {};
  }
  return "(" + llvm::StringRef(type.before).rtrim().str() + ")" + number.str().str();
}

ir::Signature describe(const clang::FunctionDecl& function, bool in_definition) {
  clang::ASTContext& context = function.getASTContext();
  ir::Signature signature;
  for (const clang::NamespaceDecl* space : enclosing_namespaces(function)) {
    signature.namespaces.push_back({space->getName().str(), space->isInline()});
  }
  const auto* method = dyn_cast<clang::CXXMethodDecl>(&function);
  const auto* prototype = function.getType()->getAs<clang::FunctionProtoType>();
  signature.name = identifier_of(function);
  signature.is_template = function.getPrimaryTemplate() != nullptr;
  signature.has_c_linkage = !context.getLangOpts().CPlusPlus || function.isExternC();
  signature.is_member = method != nullptr;
  signature.is_virtual = method != nullptr && method->isVirtual();
  signature.has_object = method != nullptr && method->isImplicitObjectMemberFunction();
  signature.is_noexcept = context.getLangOpts().CPlusPlus && prototype != nullptr &&
                          !clang::isUnresolvedExceptionSpec(prototype->getExceptionSpecType()) &&
                          prototype->isNothrow();
  signature.original_symbol = symbol_of(function);
  signature.original_pointer_type = pointer_type_of(function);

  TypeSpeller speller(context, signature, in_definition);
  const auto value_of = [&](QualType type) {
    return ir::SignatureValue{speller.spell(type), classify_passing(context, type), ""};
  };
  const QualType result = speller.public_type(function.getReturnType());
  const QualType result_pointer = context.getPointerType(
      result->isReferenceType() ? context.getPointerType(result->getPointeeType()) : result);
  signature.result = value_of(result);
  if (!result->isVoidType()) signature.result_pointer = speller.spell(result_pointer);

  std::vector<QualType> types;
  if (signature.has_object) {
    const QualType object = method->getFunctionObjectParameterType().getCanonicalType();
    types.push_back(context.getLValueReferenceType(object));
    signature.parameters.push_back(value_of(types.back()));
    signature.object_pointer = speller.spell(context.getPointerType(object));
  }
  for (const clang::ParmVarDecl* parameter : function.getMostRecentDecl()->parameters()) {
    types.push_back(speller.public_type(parameter->getType()));
    ir::SignatureValue value = value_of(types.back());
    value.default_argument = default_argument(*parameter, value.type);
    if (value.default_argument.empty()) {
      for (ir::SignatureValue& earlier : signature.parameters) earlier.default_argument.clear();
    }
    signature.parameters.push_back(std::move(value));
  }
  if (signature.is_template) signature.template_arguments = describe_arguments(function, speller);
  if (!signature.has_c_linkage) {
    signature.mangling = mangle_entries(function, result, result_pointer, types);
  }
  return signature;
}

}  // namespace

ir::Signature describe_signature(const clang::FunctionDecl& function) {
  ir::Signature signature = describe(function, false);
  // These become templates in the header, which pass their arguments on.
  const bool is_defined_in_header = function.getASTContext().getLangOpts().CPlusPlus &&
                                    (signature.is_template || !signature.private_types.empty());
  return is_defined_in_header ? describe(function, true) : signature;
}

}  // namespace avx2cuda::frontend
