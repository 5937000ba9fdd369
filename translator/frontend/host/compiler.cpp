#include "frontend/host/compiler.h"

#include <clang/AST/GlobalDecl.h>
#include <clang/Basic/CodeGenOptions.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Lex/HeaderSearchOptions.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/IR/Module.h>

#include "frontend/host/assembler.h"
#include "frontend/host/thunk.h"
#include "frontend/syntax/names.h"

namespace avx2cuda::frontend {
namespace {

// Null if there is none of which host code may have a copy.
clang::Decl* definition_to_copy(const clang::Decl* decl, bool copies_all) {
  if (const auto* function = dyn_cast_or_null<clang::FunctionDecl>(decl)) {
    const clang::FunctionDecl* definition = function->getDefinition();
    if (definition == nullptr) return nullptr;
    const clang::GVALinkage linkage = decl->getASTContext().GetGVALinkageForFunction(definition);
    const bool may_copy = copies_all || clang::isDiscardableGVALinkage(linkage);
    return may_copy ? const_cast<clang::FunctionDecl*>(definition) : nullptr;
  }
  const auto* variable = dyn_cast_or_null<clang::VarDecl>(decl);
  const clang::VarDecl* definition = variable != nullptr ? variable->getDefinition() : nullptr;
  if (definition == nullptr || decl->getASTContext().DeclMustBeEmitted(definition) ||
      !definition->getType().isConstant(decl->getASTContext()))
    return nullptr;
  return const_cast<clang::VarDecl*>(definition);
}

// Empty if host code may have it.
std::string objection_to(const llvm::GlobalValue& value, const clang::NamedDecl* decl,
                         const IntrinsicHeaders& headers) {
  const auto* function = dyn_cast_or_null<clang::FunctionDecl>(decl);
  if (function != nullptr && !headers.intrinsic_name(*function).empty() &&
      llvm::any_of(function->parameters(),
                   [](auto* each) { return each->getType()->isVectorType(); }))
    return "computes with '" + qualified_name(*function) + "'";
  if (value.getName().starts_with("_ZTI") && value.hasLocalLinkage() &&
      value.getParent()->getFunction("__cxa_throw") != nullptr)
    return "throws a type that is private to its file";
  const auto* variable = dyn_cast<llvm::GlobalVariable>(&value);
  const bool is_copy = variable != nullptr && !variable->isDeclaration() && !variable->isConstant();
  const bool is_hidden = value.isDeclaration() && decl != nullptr && !decl->isExternallyVisible();
  if (!is_copy && !is_hidden) return "";
  return "uses the static '" + (decl != nullptr ? qualified_name(*decl) : value.getName().str()) +
         "', which a library cannot share with its program";
}

// Nothing in it may clash with the file that it becomes a part of.
void make_private(llvm::Module& module) {
  if (llvm::NamedMDNode* flags = module.getModuleFlagsMetadata()) module.eraseNamedMetadata(flags);
  module.setModuleInlineAsm("");
  for (llvm::GlobalValue& value : module.global_values()) {
    if (value.isDeclaration()) {
      value.setDSOLocal(!value.hasDefaultVisibility());
      continue;
    }
    value.setVisibility(llvm::GlobalValue::DefaultVisibility);
    value.setLinkage(value.getName() == kThunkName ? llvm::GlobalValue::InternalLinkage
                                                   : llvm::GlobalValue::PrivateLinkage);
    if (auto* object = dyn_cast<llvm::GlobalObject>(&value)) object->setComdat(nullptr);
    if (auto* function = dyn_cast<llvm::Function>(&value))
      function->setUWTableKind(llvm::UWTableKind::Default);
  }
}

}  // namespace

// Clang emits only the definitions that it has been shown, so each turn shows it what was missing.
llvm::Expected<std::unique_ptr<llvm::Module>> HostCompiler::generate(clang::FunctionDecl& thunk,
                                                                     bool copies_all,
                                                                     llvm::LLVMContext& context) {
  clang::ASTContext& tree = source_.sema.getASTContext();
  const clang::HeaderSearchOptions search;
  const clang::PreprocessorOptions preprocessor;
  const clang::CodeGenOptions options;
  for (llvm::SetVector<clang::Decl*> others;;) {
    clang::DiagnosticsEngine diagnostics(new clang::DiagnosticIDs, new clang::DiagnosticOptions,
                                         new clang::IgnoringDiagConsumer);
    diagnostics.setSourceManager(&tree.getSourceManager());
    const std::unique_ptr<clang::CodeGenerator> generator(clang::CreateLLVMCodeGen(
        diagnostics, "", llvm::vfs::getRealFileSystem(), search, preprocessor, options, context));
    generator->Initialize(tree);
    generator->GetAddrOfGlobal(clang::GlobalDecl(&thunk), false);
    for (clang::Decl* decl : llvm::concat<clang::Decl* const>(inline_definitions_, others))
      generator->HandleTopLevelDecl(clang::DeclGroupRef(decl));
    generator->HandleTopLevelDecl(clang::DeclGroupRef(&thunk));
    generator->HandleTranslationUnit(tree);
    std::unique_ptr<llvm::Module> module(generator->ReleaseModule());
    if (module == nullptr) return llvm::createStringError("cannot be compiled on its own");

    bool has_grown = false;
    std::string objection;
    for (const llvm::GlobalValue& value : module->global_values()) {
      const clang::Decl* decl = generator->GetDeclForMangledName(value.getName());
      clang::Decl* copy = value.isDeclaration() ? definition_to_copy(decl, copies_all) : nullptr;
      if (copy != nullptr)
        has_grown |= (tree.DeclMustBeEmitted(copy) ? others : inline_definitions_).insert(copy);
      if (objection.empty())
        objection = objection_to(value, dyn_cast_or_null<clang::NamedDecl>(decl), source_.headers);
    }
    if (has_grown) continue;
    if (!objection.empty()) return llvm::createStringError(objection);
    return module;
  }
}

llvm::Expected<std::string> HostCompiler::compile(const HostExpression& expression) {
  const Thunk thunk(source_.sema.getASTContext(), expression);
  if (!thunk.fits()) return llvm::createStringError("takes or gives too large a value");
  llvm::LLVMContext context;
  // The library stands alone if it can.
  auto module = generate(thunk.function(), true, context);
  if (!module) {
    llvm::consumeError(module.takeError());
    module = generate(thunk.function(), false, context);
  }
  if (!module) return module.takeError();
  make_private(**module);
  return assembly_of(**module);
}

}  // namespace avx2cuda::frontend
