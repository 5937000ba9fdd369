#include "verify/isolation.h"

#include <dlfcn.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "verify/imports.h"
#include "verify/start_up.h"

namespace avx2cuda::verify {
namespace {

using Passing = ir::Passing;

// Where in the frame each of the function's machine-level arguments is. Some go by address.
struct Operand {
  std::uint64_t offset = 0;
  bool is_address = false;
};

std::optional<std::vector<Operand>> locate_operands(const llvm::Function& function,
                                                    const Target& target) {
  std::vector<Operand> operands;
  if (function.hasStructRetAttr()) operands.push_back({target.frame.result_offset, true});
  for (const auto& [slot, value] :
       llvm::zip(target.frame.parameters, target.entry->signature.parameters)) {
    const Passing& passing = value.passing;
    if (passing.kind == Passing::Kind::Registers && passing.eightbytes.empty()) continue;
    if (operands.size() >= function.arg_size()) return std::nullopt;
    if (function.getArg(operands.size())->hasByValAttr() ||
        passing.kind == Passing::Kind::Address) {
      operands.push_back({slot.offset, true});
    } else if (passing.kind == Passing::Kind::Registers) {
      for (std::size_t word = 0; word < passing.eightbytes.size(); ++word) {
        operands.push_back({slot.offset + passing.first_offset + 8 * word});
      }
    } else {
      operands.push_back({slot.offset});
    }
  }
  return operands.size() == function.arg_size() ? std::optional(operands) : std::nullopt;
}

// The instrumented build starts afresh each time, so that its constants are disturbed as well.
void call_start_up(llvm::Function& start_up, Build build, llvm::IRBuilder<>& builder) {
  if (build == Build::Instrumented) {
    builder.CreateCall(&start_up);
    return;
  }
  auto* started = new llvm::GlobalVariable(*start_up.getParent(), builder.getInt1Ty(), false,
                                           llvm::GlobalValue::PrivateLinkage, builder.getFalse());
  llvm::Function* thunk = builder.GetInsertBlock()->getParent();
  auto* start = llvm::BasicBlock::Create(builder.getContext(), "", thunk);
  auto* rest = llvm::BasicBlock::Create(builder.getContext(), "", thunk);
  builder.CreateCondBr(builder.CreateLoad(builder.getInt1Ty(), started), rest, start);
  builder.SetInsertPoint(start);
  builder.CreateCall(&start_up);
  builder.CreateStore(builder.getTrue(), started);
  builder.CreateBr(rest);
  builder.SetInsertPoint(rest);
}

// Leaves the builder in the new function.
llvm::Function* begin_thunk(llvm::Module& module, const std::string& symbol,
                            llvm::IRBuilder<>& builder) {
  llvm::Function* thunk = llvm::Function::Create(
      llvm::FunctionType::get(builder.getVoidTy(), {builder.getPtrTy()}, false),
      llvm::GlobalValue::ExternalLinkage, symbol, module);
  builder.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", thunk));
  return thunk;
}

// Ends it with a call of `callee`, which has the original's type.
void finish_thunk(llvm::Function& original, llvm::Value* callee, const Target& target,
                  const std::vector<Operand>& operands, llvm::IRBuilder<>& builder) {
  llvm::Function* thunk = builder.GetInsertBlock()->getParent();
  const auto at = [&](std::uint64_t offset) {
    return builder.CreateConstGEP1_64(builder.getInt8Ty(), thunk->getArg(0), offset);
  };
  // In memory, a bool takes a byte.
  const auto stored_type = [&](llvm::Type* type) {
    return type->isIntegerTy(1) ? builder.getInt8Ty() : type;
  };
  std::vector<llvm::Value*> arguments;
  for (const auto& [operand, parameter] : llvm::zip(operands, original.args())) {
    llvm::Value* value = at(operand.offset);
    if (!operand.is_address) {
      value = builder.CreateAlignedLoad(stored_type(parameter.getType()), value, llvm::Align(1));
      if (value->getType() != parameter.getType()) value = builder.CreateIsNotNull(value);
    }
    arguments.push_back(value);
  }
  llvm::CallInst* call = builder.CreateCall(original.getFunctionType(), callee, arguments);
  call->setCallingConv(original.getCallingConv());
  call->setAttributes(original.getAttributes().removeFnAttributes(builder.getContext()));
  call->setIsNoInline();
  if (!call->getType()->isVoidTy()) {
    const std::uint64_t offset =
        target.frame.result_offset + target.entry->signature.result.passing.first_offset;
    builder.CreateAlignedStore(builder.CreateZExt(call, stored_type(call->getType())), at(offset),
                               llvm::Align(1));
  }
  builder.CreateRetVoid();
}

// False if the original cannot be called.
bool add_thunks(llvm::Module& module, Target& target, Build build,
                std::vector<llvm::GlobalValue*>& thunks) {
  llvm::Function* original = find_original(module, target);
  const auto operands = original != nullptr ? locate_operands(*original, target) : std::nullopt;
  if (!operands) return false;

  llvm::IRBuilder<> builder(module.getContext());
  thunks.push_back(begin_thunk(module, original_symbol(target, build), builder));
  llvm::Function* start_up = add_start_up(*original);
  target.has_start_up = start_up != nullptr;
  if (start_up != nullptr) call_start_up(*start_up, build, builder);
  place_imports(target, builder);
  finish_thunk(*original, original, target, *operands, builder);
  if (build != Build::Reference) return true;

  // The user's compiler has the same calling convention.
  thunks.push_back(begin_thunk(module, target.symbol("user_thunk"), builder));
  llvm::Value* callee = builder.CreateLoad(
      builder.getPtrTy(), module.getOrInsertGlobal("avx2cuda_verify_callee", builder.getPtrTy()));
  finish_thunk(*original, callee, target, *operands, builder);
  return true;
}

// This process has the libraries that the program will have. A port never gets as far as a call of
// anything else, so that is a failed assertion too.
void resolve_declaration(llvm::Module& module, llvm::GlobalValue& value) {
  auto* function = llvm::dyn_cast<llvm::Function>(&value);
  if (function != nullptr && function->isIntrinsic()) return;
  const bool exists = dlsym(RTLD_DEFAULT, value.getName().str().c_str()) != nullptr;
  if (function == nullptr) {
    if (!exists) value.setLinkage(llvm::GlobalValue::ExternalWeakLinkage);
  } else if (!exists || function->doesNotReturn()) {
    llvm::Type* nothing = llvm::Type::getVoidTy(module.getContext());
    function->replaceAllUsesWith(
        module.getOrInsertFunction("avx2cuda_verify_abort", nothing).getCallee());
  }
}

// A port throws nothing. The tables would bring labels that clash in a program of one file.
void remove_exception_handling(llvm::Function& function) {
  for (llvm::BasicBlock& block : function) {
    if (auto* call = llvm::dyn_cast<llvm::InvokeInst>(block.getTerminator()))
      llvm::changeToCall(call);
  }
  llvm::EliminateUnreachableBlocks(function);
  function.setPersonalityFn(nullptr);
}

void keep_literal(llvm::Function& function) {
  function.removeFnAttr(llvm::Attribute::AlwaysInline);
  function.addFnAttr(llvm::Attribute::NoInline);
  // An aligned load that is folded into arithmetic would no longer check its address.
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
    if (load != nullptr && load->getAlign() >= 16) load->setVolatile(true);
  }
}

}  // namespace

llvm::Function* find_original(const llvm::Module& module, const Target& target) {
  llvm::GlobalValue* value = module.getNamedValue(target.entry->signature.original_symbol);
  auto* function = value != nullptr
                       ? llvm::dyn_cast_or_null<llvm::Function>(value->getAliaseeObject())
                       : nullptr;
  return function != nullptr && !function->isDeclaration() ? function : nullptr;
}

llvm::SetVector<llvm::GlobalValue*> reachable_globals(llvm::ArrayRef<llvm::GlobalValue*> roots) {
  llvm::SetVector<llvm::Constant*> constants(roots.begin(), roots.end());
  llvm::SetVector<llvm::GlobalValue*> globals;
  const auto add_operands = [&](llvm::User& user) {
    for (llvm::Value* operand : user.operand_values()) {
      auto* constant = llvm::dyn_cast_or_null<llvm::Constant>(operand);
      if (constant != nullptr && !llvm::isa<llvm::ConstantData>(constant))
        constants.insert(constant);
    }
  };
  for (std::size_t next = 0; next < constants.size(); ++next) {
    llvm::Constant* constant = constants[next];
    add_operands(*constant);
    if (auto* global = llvm::dyn_cast<llvm::GlobalValue>(constant)) globals.insert(global);
    if (auto* function = llvm::dyn_cast<llvm::Function>(constant)) {
      for (llvm::Instruction& instruction : llvm::instructions(*function))
        add_operands(instruction);
    }
  }
  return globals;
}

void erase_unreachable(llvm::Module& module, llvm::ArrayRef<llvm::GlobalValue*> roots) {
  const llvm::SetVector<llvm::GlobalValue*> live = reachable_globals(roots);
  std::vector<llvm::GlobalValue*> dead;
  for (llvm::GlobalValue& value : module.global_values()) {
    if (!live.contains(&value)) dead.push_back(&value);
  }
  for (llvm::GlobalValue* value : dead) {
    value->replaceAllUsesWith(llvm::PoisonValue::get(value->getType()));
    value->eraseFromParent();
  }
  module.setModuleInlineAsm("");
}

void isolate_originals(llvm::Module& module, const std::vector<Target*>& targets, Build build) {
  std::vector<llvm::GlobalValue*> thunks;
  for (Target* target : targets) {
    llvm::Function* original = find_original(module, *target);
    if (original != nullptr && llvm::any_of(reachable_globals({original}), [](const auto* each) {
          return is_left_behind(*each);
        })) {
      target->give_up(Verdict::Unverified, "a constant of the original points to a variable");
    } else if (!add_thunks(module, *target, build, thunks)) {
      target->give_up(Verdict::Unverified,
                      "the original cannot be called from outside its file; choose a function that "
                      "calls it");
    }
  }
  for (llvm::Function& function : module) {
    if (function.hasPersonalityFn()) remove_exception_handling(function);
  }
  erase_unreachable(module, thunks);
  for (llvm::GlobalValue* value : reachable_globals(thunks)) {
    if (value->isDeclaration()) {
      resolve_declaration(module, *value);
      continue;
    }
    if (!llvm::is_contained(thunks, value)) value->setLinkage(llvm::GlobalValue::PrivateLinkage);
    if (auto* object = llvm::dyn_cast<llvm::GlobalObject>(value)) {
      object->setComdat(nullptr);
      object->setSection("");
    }
    auto* function = llvm::dyn_cast<llvm::Function>(value);
    if (function == nullptr) continue;
    function->removeFnAttr(llvm::Attribute::OptimizeNone);
    function->removeFnAttr(llvm::Attribute::NoInline);  // Clang adds it unless it optimises.
    if (build != Build::Optimised) keep_literal(*function);
  }
}

}  // namespace avx2cuda::verify
