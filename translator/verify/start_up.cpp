#include "verify/start_up.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <map>

#include "verify/isolation.h"

namespace avx2cuda::verify {
namespace {

// Clang makes a function for each variable. It lists some alone, and the rest through a caller.
std::vector<llvm::Function*> initialisers_in_order(const llvm::Module& module) {
  const llvm::GlobalVariable* list = module.getNamedGlobal("llvm.global_ctors");
  if (list == nullptr) return {};
  std::multimap<std::uint64_t, llvm::Function*> by_priority;
  for (const llvm::Value* row : list->getInitializer()->operand_values()) {
    const auto* fields = llvm::cast<llvm::ConstantStruct>(row);
    if (auto* function = llvm::dyn_cast<llvm::Function>(fields->getOperand(1))) {
      by_priority.emplace(llvm::cast<llvm::ConstantInt>(fields->getOperand(0))->getZExtValue(),
                          function);
    }
  }
  std::vector<llvm::Function*> initialisers;
  const auto add = [&](llvm::Function* function) {
    if (function == nullptr || !function->getName().starts_with("__cxx_global_var_init")) return;
    initialisers.push_back(function);
  };
  for (llvm::Function* function : llvm::make_second_range(by_priority)) {
    add(function);
    for (const llvm::Instruction& instruction : llvm::instructions(*function)) {
      const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      if (call != nullptr) add(call->getCalledFunction());
    }
  }
  return initialisers;
}

bool is_destination(const llvm::Use& use) {
  if (llvm::isa<llvm::StoreInst>(use.getUser())) {
    return use.getOperandNo() == llvm::StoreInst::getPointerOperandIndex();
  }
  const auto* call = llvm::dyn_cast<llvm::CallBase>(use.getUser());
  return call != nullptr && use.getOperandNo() == 0 &&
         (call->hasStructRetAttr() || llvm::isa<llvm::MemIntrinsic>(call));
}

// The one that writes the variable, or else the first that hands it on, as to a constructor.
llvm::Function* initialiser_of(const llvm::GlobalVariable& variable,
                               const std::vector<llvm::Function*>& initialisers) {
  llvm::Function* first = nullptr;
  for (llvm::Function* function : initialisers) {
    for (const llvm::Instruction& instruction : llvm::instructions(*function)) {
      if (llvm::isa<llvm::LoadInst, llvm::GetElementPtrInst>(instruction)) continue;
      for (const llvm::Use& use : instruction.operands()) {
        if (use->stripInBoundsOffsets() != &variable) continue;
        if (is_destination(use)) return function;
        if (first == nullptr) first = function;
      }
    }
  }
  return first;
}

// This holds for the guard of a local `static` too.
bool may_be_computed(const llvm::GlobalVariable& variable) {
  return variable.hasInitializer() && variable.getInitializer()->isNullValue() &&
         !variable.isConstant() && !variable.isThreadLocal();
}

}  // namespace

llvm::Function* add_start_up(llvm::Function& original) {
  llvm::Module& module = *original.getParent();
  const std::vector<llvm::Function*> initialisers = initialisers_in_order(module);
  llvm::SetVector<llvm::GlobalValue*> needed;
  needed.insert(&original);
  llvm::SetVector<llvm::GlobalVariable*> variables;
  for (std::size_t next = 0; next < needed.size(); ++next) {
    for (llvm::GlobalValue* value : reachable_globals({needed[next]})) {
      auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(value);
      if (variable == nullptr || !may_be_computed(*variable) || !variables.insert(variable)) {
        continue;
      }
      if (llvm::Function* own = initialiser_of(*variable, initialisers)) needed.insert(own);
    }
  }
  if (variables.empty()) return nullptr;

  llvm::IRBuilder<> builder(module.getContext());
  llvm::Function* start_up =
      llvm::Function::Create(llvm::FunctionType::get(builder.getVoidTy(), false),
                             llvm::GlobalValue::PrivateLinkage, "avx2cuda_start_up", module);
  builder.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", start_up));
  for (llvm::GlobalVariable* variable : variables) {
    builder.CreateMemSet(variable, builder.getInt8(0),
                         module.getDataLayout().getTypeAllocSize(variable->getValueType()),
                         llvm::MaybeAlign());
  }
  for (llvm::Function* initialiser : initialisers) {
    if (needed.contains(initialiser)) builder.CreateCall(initialiser);
  }
  builder.CreateRetVoid();
  return start_up;
}

}  // namespace avx2cuda::verify
