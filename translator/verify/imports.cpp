#include "verify/imports.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>

namespace avx2cuda::verify {
namespace {

constexpr llvm::StringLiteral kLeftBehind = "avx2cuda_left_behind";

std::string symbol_for(const ir::Import& import) {
  return "avx2cuda_import_" + std::to_string(import.number);
}

llvm::Constant* number_of(const ir::Import& import, llvm::LLVMContext& context) {
  return llvm::ConstantExpr::getIntToPtr(
      llvm::ConstantInt::get(llvm::Type::getInt64Ty(context), import.number),
      llvm::PointerType::getUnqual(context));
}

// It does not start as zero, which would make it one for start-up code to compute.
llvm::Constant* place_of(llvm::Module& module, const ir::Import& import) {
  llvm::Constant* first = number_of(import, module.getContext());
  return module.getOrInsertGlobal(symbol_for(import), first->getType(), [&] {
    return new llvm::GlobalVariable(module, first->getType(), false,
                                    llvm::GlobalValue::WeakAnyLinkage, first, symbol_for(import));
  });
}

void redirect(llvm::GlobalVariable& variable, const ir::Import& import) {
  llvm::convertUsersOfConstantsToInstructions({&variable});
  for (llvm::Use& use : llvm::make_early_inc_range(variable.uses())) {
    auto* user = llvm::dyn_cast<llvm::Instruction>(use.getUser());
    if (user == nullptr) continue;
    llvm::BasicBlock& entry = user->getFunction()->getEntryBlock();
    llvm::IRBuilder<> builder(&entry, entry.getFirstNonPHIOrDbgOrAlloca());
    use.set(builder.CreateLoad(builder.getPtrTy(), place_of(*variable.getParent(), import)));
  }
  variable.setName(kLeftBehind);
  variable.setComdat(nullptr);
  if (!variable.isDeclaration()) variable.setLinkage(llvm::GlobalValue::InternalLinkage);
}

void redirect(llvm::Function& function, const ir::Import& import) {
  function.replaceUsesWithIf(number_of(import, function.getContext()), [](llvm::Use& use) {
    const auto* call = llvm::dyn_cast<llvm::CallBase>(use.getUser());
    return !llvm::isa<llvm::GlobalAlias>(use.getUser()) &&
           (call == nullptr || !call->isCallee(&use));
  });
  // Linking may rename a static function.
  if (!function.isDeclarationForLinker())
    llvm::GlobalAlias::create(llvm::GlobalValue::WeakAnyLinkage, symbol_for(import), &function);
}

}  // namespace

void redirect_imports(llvm::Module& module, const ir::Program& program, std::size_t file) {
  for (const ir::Import& import : program.imports) {
    if (!import.is_external && import.file != file) continue;
    if (llvm::GlobalVariable* variable = module.getNamedGlobal(import.symbol))
      redirect(*variable, import);
    if (llvm::Function* function = module.getFunction(import.symbol)) redirect(*function, import);
  }
}

void redirect_indirect_calls(llvm::Module& module, const ir::Program& program) {
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      if (call == nullptr || call->getCalledFunction() != nullptr || call->isInlineAsm() ||
          !call->getDebugLoc())
        continue;
      llvm::IRBuilder<> builder(call);
      llvm::Value* const pointer = call->getCalledOperand();
      for (const ir::Import& import : program.imports) {
        llvm::GlobalAlias* target = module.getNamedAlias(symbol_for(import));
        if (target == nullptr || !import.lines_of_calls.contains(call->getDebugLoc().getLine()))
          continue;
        call->setCalledOperand(builder.CreateSelect(
            builder.CreateICmpEQ(pointer, number_of(import, module.getContext())),
            target->getAliasee(), call->getCalledOperand()));
      }
    }
  }
}

void place_imports(const Target& target, llvm::IRBuilder<>& builder) {
  llvm::Function& thunk = *builder.GetInsertBlock()->getParent();
  const auto slots = std::span(target.frame.parameters).last(target.entry->imports.size());
  for (const auto [import, slot] : llvm::zip(target.entry->imports, slots)) {
    llvm::Value* place =
        builder.CreateConstGEP1_64(builder.getInt8Ty(), thunk.getArg(0), slot.offset);
    builder.CreateStore(builder.CreateAlignedLoad(builder.getPtrTy(), place, llvm::Align(1)),
                        place_of(*thunk.getParent(), *import));
  }
}

bool is_left_behind(const llvm::GlobalValue& value) {
  return value.getName().starts_with(kLeftBehind);
}

}  // namespace avx2cuda::verify
