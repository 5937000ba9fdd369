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

std::string symbol_for(const ir::Import& import, std::uint64_t entry) {
  return symbol_for(import) + "_target_" + std::to_string(entry);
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

void load_from_place(llvm::GlobalValue& value, const ir::Import& import) {
  llvm::convertUsersOfConstantsToInstructions({&value});
  for (llvm::Use& use : llvm::make_early_inc_range(value.uses())) {
    auto* user = llvm::dyn_cast<llvm::Instruction>(use.getUser());
    const auto* call = llvm::dyn_cast<llvm::CallBase>(use.getUser());
    if (user == nullptr || (call != nullptr && call->isCallee(&use))) continue;
    llvm::BasicBlock& entry = user->getFunction()->getEntryBlock();
    llvm::IRBuilder<> builder(&entry, entry.getFirstNonPHIOrDbgOrAlloca());
    use.set(builder.CreateLoad(builder.getPtrTy(), place_of(*value.getParent(), import)));
  }
}

void redirect(llvm::GlobalVariable& variable, const ir::Import& import) {
  load_from_place(variable, import);
  variable.setName(kLeftBehind);
  variable.setComdat(nullptr);
  if (!variable.isDeclaration()) variable.setLinkage(llvm::GlobalValue::InternalLinkage);
}

void use_number(llvm::GlobalValue& function, const ir::Import& import) {
  function.replaceUsesWithIf(number_of(import, function.getContext()), [](llvm::Use& use) {
    const auto* call = llvm::dyn_cast<llvm::CallBase>(use.getUser());
    return !llvm::isa<llvm::GlobalAlias>(use.getUser()) &&
           (call == nullptr || !call->isCallee(&use));
  });
}

void redirect_all(llvm::Module& module, const ir::Program& program, std::size_t file,
                  void (*redirect_function)(llvm::GlobalValue&, const ir::Import&)) {
  // Linking may rename a function that is not external.
  const auto name = [&](llvm::Function* function, const std::string& alias) {
    if (function != nullptr && !function->isDeclarationForLinker())
      llvm::GlobalAlias::create(llvm::GlobalValue::WeakAnyLinkage, alias, function);
  };
  for (const ir::Import& import : program.imports) {
    if (!import.is_external && import.file != file) continue;
    for (const auto& [entry, symbol] : import.overriders)
      name(module.getFunction(symbol), symbol_for(import, entry));
    if (import.kind == ir::Import::Kind::Table) continue;
    if (llvm::GlobalVariable* variable = module.getNamedGlobal(import.symbol))
      redirect(*variable, import);
    if (llvm::Function* function = module.getFunction(import.symbol)) {
      redirect_function(*function, import);
      name(function, symbol_for(import, 0));
    }
  }
}

}  // namespace

void redirect_imports(llvm::Module& module, const ir::Program& program, std::size_t file) {
  redirect_all(module, program, file, use_number);
}

void redirect_to_addresses(llvm::Module& module, const ir::Program& program, std::size_t file) {
  redirect_all(module, program, file, load_from_place);
}

llvm::Constant* own_target(const llvm::Module& module, const ir::Import& import,
                           std::uint64_t entry) {
  llvm::GlobalAlias* alias = module.getNamedAlias(symbol_for(import, entry));
  return alias != nullptr ? alias->getAliasee() : nullptr;
}

void place_import(const ir::Import& import, llvm::Value* address, llvm::IRBuilder<>& builder) {
  builder.CreateStore(address, place_of(*builder.GetInsertBlock()->getModule(), import));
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
        llvm::Constant* target = own_target(module, import);
        if (target == nullptr || !import.lines_of_calls.contains(call->getDebugLoc().getLine()))
          continue;
        call->setCalledOperand(builder.CreateSelect(
            builder.CreateICmpEQ(pointer, number_of(import, module.getContext())), target,
            call->getCalledOperand()));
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
    place_import(*import, builder.CreateAlignedLoad(builder.getPtrTy(), place, llvm::Align(1)),
                 builder);
  }
}

bool is_left_behind(const llvm::GlobalValue& value) {
  return value.getName().starts_with(kLeftBehind);
}

}  // namespace avx2cuda::verify
