#include "frontend/syntax/names.h"

#include <clang/AST/Mangle.h>

namespace avx2cuda::frontend {
namespace {

constexpr std::size_t kLongestName = 60;

// Numbers and built-in types tell instances apart well enough. A counter does the rest.
std::string argument_suffix(llvm::ArrayRef<clang::TemplateArgument> arguments) {
  std::string suffix;
  for (const clang::TemplateArgument& argument : arguments) {
    if (argument.getKind() == clang::TemplateArgument::Integral) {
      const llvm::APSInt value = argument.getAsIntegral();
      suffix += (value.isNegative() ? "_minus" : "_") + llvm::toString(value, 10, value.isSigned());
    } else if (argument.getKind() == clang::TemplateArgument::Pack) {
      suffix += argument_suffix(argument.getPackAsArray());
    } else if (argument.getKind() == clang::TemplateArgument::Type &&
               argument.getAsType()->isBuiltinType()) {
      suffix += "_" + argument.getAsType().getUnqualifiedType().getAsString();
    }
  }
  return suffix.size() > kLongestName ? std::string() : suffix;
}

llvm::StringRef operator_word(clang::OverloadedOperatorKind kind) {
  switch (kind) {
#define OVERLOADED_OPERATOR(Name, Spelling, Token, Unary, Binary, MemberOnly) \
  case clang::OO_##Name:                                                      \
    return #Name;
#include <clang/Basic/OperatorKinds.def>
    default:
      return "Other";
  }
}

}  // namespace

std::string qualified_name(const clang::NamedDecl& decl) {
  const auto* method = dyn_cast<clang::CXXMethodDecl>(&decl);
  if (method != nullptr && method->getParent()->isLambda()) return "lambda";
  clang::PrintingPolicy policy = decl.getASTContext().getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  policy.AnonymousTagLocations = false;
  std::string name;
  llvm::raw_string_ostream out(name);
  decl.getNameForDiagnostic(out, policy, /*Qualified=*/true);
  return name;
}

std::string symbol_of(const clang::NamedDecl& decl) {
  const std::unique_ptr<clang::MangleContext> mangler(decl.getASTContext().createMangleContext());
  if (!mangler->shouldMangleDeclName(&decl)) {
    const auto* owner = dyn_cast<clang::FunctionDecl>(decl.getDeclContext());
    const bool is_local = owner != nullptr && !decl.isExternallyVisible();
    return (is_local ? owner->getNameAsString() + "." : "") + decl.getNameAsString();
  }
  const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(&decl);
  const auto* destructor = dyn_cast<clang::CXXDestructorDecl>(&decl);
  std::string symbol;
  llvm::raw_string_ostream stream(symbol);
  mangler->mangleName(constructor != nullptr  ? clang::GlobalDecl(constructor, clang::Ctor_Complete)
                      : destructor != nullptr ? clang::GlobalDecl(destructor, clang::Dtor_Complete)
                                              : clang::GlobalDecl(&decl),
                      stream);
  return llvm::StringRef(symbol).ltrim('\01').str();
}

std::string virtual_table_of(const clang::CXXRecordDecl& record) {
  const std::unique_ptr<clang::MangleContext> mangler(record.getASTContext().createMangleContext());
  std::string symbol;
  llvm::raw_string_ostream stream(symbol);
  mangler->mangleCXXVTable(&record, stream);
  return symbol;
}

std::string operator_name(clang::OverloadedOperatorKind kind) {
  return "operator_" + llvm::convertToSnakeFromCamelCase(operator_word(kind));
}

std::string suggested_name(const clang::FunctionDecl& function) {
  const auto* method = dyn_cast<clang::CXXMethodDecl>(&function);
  const std::string owner = method != nullptr ? suggested_name(*method->getParent()) : "";
  if (isa<clang::CXXConstructorDecl>(function)) return "make_" + owner;
  if (isa<clang::CXXDestructorDecl>(function)) return "end_" + owner;
  if (isa<clang::CXXConversionDecl>(function)) return owner + "_convert";
  if (method != nullptr && method->getParent()->isLambda()) return "call_lambda";
  std::string name = function.isOverloadedOperator()
                         ? operator_name(function.getOverloadedOperator())
                         : function.getNameAsString();
  if (const clang::TemplateArgumentList* arguments = function.getTemplateSpecializationArgs()) {
    name += argument_suffix(arguments->asArray());
  }
  return owner.empty() ? name : owner + "_" + name;
}

std::string suggested_name(const clang::RecordDecl& record) {
  if (record.isLambda()) return "Lambda";
  if (const clang::TypedefNameDecl* alias = record.getTypedefNameForAnonDecl()) {
    return alias->getName().str();
  }
  std::string name = record.getName().str();
  if (name.empty()) return record.isUnion() ? "Union" : "Struct";
  if (const auto* instance = dyn_cast<clang::ClassTemplateSpecializationDecl>(&record)) {
    name += argument_suffix(instance->getTemplateArgs().asArray());
  }
  return name;
}

}  // namespace avx2cuda::frontend
