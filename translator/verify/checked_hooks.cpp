#include "verify/checked_hooks.h"

#include <avx2cuda/port/byte_kind.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "verify/instrumentation.h"

namespace avx2cuda::verify {
namespace {

class HookAdder {
 public:
  explicit HookAdder(llvm::Instruction& instruction)
      : builder_(&instruction), layout_(instruction.getModule()->getDataLayout()) {}

  void add(llvm::Instruction& instruction) {
    if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
      read(load->getPointerOperand(), size_of(load->getType()));
    } else if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
      llvm::Type* type = store->getValueOperand()->getType();
      write(store->getPointerOperand(), size_of(type), type);
    } else if (auto* local = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) {
      fill(*local);
    } else if (auto* bulk = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) {
      if (auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(bulk))
        read(copy->getRawSource(), copy->getLength());
      write(bulk->getRawDest(), bulk->getLength());
    } else if (auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction)) {
      if (call->isIndirectCall()) {
        call->setCalledOperand(call_hook(builder_, "avx2cuda_checked_target",
                                         {call->getCalledOperand()}, builder_.getPtrTy()));
      } else if (const llvm::Function* callee = call->getCalledFunction();
                 callee != nullptr && callee->isDeclaration()) {
        masked_access(*call, callee->getName());
        library_call(*call, callee->getName());
      }
    }
  }

 private:
  llvm::Value* size_of(llvm::Type* type) {
    return builder_.getInt64(layout_.getTypeStoreSize(type));
  }
  llvm::Value* widened(llvm::Value* size) {
    return builder_.CreateZExt(size, builder_.getInt64Ty());
  }

  void read(llvm::Value* pointer, llvm::Value* size) {
    if (!llvm::isa<llvm::AllocaInst, llvm::GlobalValue>(llvm::getUnderlyingObject(pointer)))
      call_hook(builder_, "avx2cuda_checked_read", {pointer, widened(size)});
  }

  void write(llvm::Value* pointer, llvm::Value* size, llvm::Type* type = nullptr) {
    using enum detail::ByteKind;
    if (llvm::isa<llvm::AllocaInst>(llvm::getUnderlyingObject(pointer))) return;
    const llvm::Type* element = type != nullptr ? type->getScalarType() : builder_.getInt8Ty();
    const auto kind = element->isFloatTy() ? Float : element->isDoubleTy() ? Double : Plain;
    call_hook(builder_, "avx2cuda_checked_write",
              {pointer, widened(size), builder_.getInt64(static_cast<int>(kind))});
  }

  // Its padding may be copied to where the port leaves other bytes.
  void fill(llvm::AllocaInst& local) {
    if (!local.getAllocatedType()->isAggregateType() || local.isArrayAllocation()) return;
    llvm::BasicBlock& block = *local.getParent();
    builder_.SetInsertPoint(local.getNextNode());
    if (block.isEntryBlock() && local.comesBefore(&*block.getFirstNonPHIOrDbgOrAlloca()))
      builder_.SetInsertPoint(block.getFirstNonPHIOrDbgOrAlloca());
    call_hook(builder_, "avx2cuda_checked_fill", {&local, size_of(local.getAllocatedType())});
  }

  void masked_access(llvm::CallBase& call, llvm::StringRef name) {
    if (!name.starts_with("llvm.x86.")) return;
    const bool gathers = name.contains(".gather.");
    const bool stores_bytes = name.contains(".maskmov.");
    const bool stores = stores_bytes || name.contains(".maskstore.");
    if (name.contains(".ldu.")) read(call.getArgOperand(0), size_of(call.getType()));
    if (!gathers && !stores && !name.contains(".maskload.")) return;
    llvm::Value* base = call.getArgOperand(gathers ? 1 : stores_bytes ? 2 : 0);
    llvm::Value* mask = call.getArgOperand(gathers ? 3 : 1);
    auto* type = llvm::cast<llvm::FixedVectorType>(
        stores ? call.getArgOperand(stores_bytes ? 0 : 2)->getType() : call.getType());
    mask = builder_.CreateIsNeg(builder_.CreateBitCast(mask, llvm::VectorType::getInteger(type)));
    llvm::Value* indices = gathers ? call.getArgOperand(2) : nullptr;
    const auto count = [](llvm::Type* vector) {
      return llvm::cast<llvm::FixedVectorType>(vector)->getNumElements();
    };
    for (unsigned lane = 0;
         lane < std::min(count(type), count(gathers ? indices->getType() : type)); ++lane) {
      llvm::Value* size = size_of(type->getElementType());
      llvm::Value* index = gathers
                               ? builder_.CreateSExt(builder_.CreateExtractElement(indices, lane),
                                                     builder_.getInt64Ty())
                               : builder_.getInt64(lane);
      llvm::Value* place = builder_.CreatePtrAdd(
          base, builder_.CreateMul(index, gathers ? widened(call.getArgOperand(4)) : size));
      size = builder_.CreateSelect(builder_.CreateExtractElement(mask, lane), size,
                                   builder_.getInt64(0));
      if (stores) {
        write(place, size, type);
      } else {
        read(place, size);
      }
    }
  }

  void library_call(llvm::CallBase& call, llvm::StringRef name) {
    const auto operand = [&](unsigned position) { return call.getArgOperand(position); };
    const auto is_one_of = [&](std::initializer_list<llvm::StringRef> names) {
      return llvm::is_contained(names, name);
    };
    if (is_one_of({"memcpy", "memmove", "memcmp"})) read(operand(1), operand(2));
    if (name == "memcmp") read(operand(0), operand(2));
    if (is_one_of({"memcpy", "memmove", "memset"})) write(operand(0), operand(2));
    if (is_one_of({"free", "realloc"}) || name.starts_with("_ZdlPv") || name.starts_with("_ZdaPv"))
      call_hook(builder_, "avx2cuda_checked_freeing", {operand(0)});

    llvm::Value* size = nullptr;
    if (is_one_of({"malloc", "valloc"}) || name.starts_with("_Znwm") || name.starts_with("_Znam"))
      size = operand(0);
    if (is_one_of({"realloc", "aligned_alloc", "memalign"})) size = operand(1);
    if (name == "calloc") size = builder_.CreateMul(operand(0), operand(1));
    if (name == "posix_memalign") size = operand(2);
    if (size == nullptr) return;
    auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(&call);
    builder_.SetInsertPoint(
        invoke != nullptr
            ? &*llvm::SplitEdge(invoke->getParent(), invoke->getNormalDest())->getFirstInsertionPt()
            : call.getNextNode());
    llvm::Value* block = &call;
    if (name == "posix_memalign") {
      block = builder_.CreateSelect(builder_.CreateIsNull(&call),
                                    builder_.CreateLoad(builder_.getPtrTy(), operand(0)),
                                    llvm::ConstantPointerNull::get(builder_.getPtrTy()));
      write(operand(0), size_of(builder_.getPtrTy()));
    }
    call_hook(builder_, "avx2cuda_checked_allocated",
              {block, widened(size), builder_.getInt64(is_one_of({"calloc", "realloc"}) ? 0 : 1)});
  }

  llvm::IRBuilder<> builder_;
  const llvm::DataLayout& layout_;
};

}  // namespace

void add_checked_hooks(llvm::Function& function) {
  std::vector<llvm::Instruction*> instructions;
  for (llvm::Instruction& instruction : llvm::instructions(function))
    instructions.push_back(&instruction);
  for (llvm::Instruction* instruction : instructions) HookAdder(*instruction).add(*instruction);
}

}  // namespace avx2cuda::verify
