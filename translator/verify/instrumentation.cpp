#include "verify/instrumentation.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/Path.h>

#include <set>

#include "verify/isolation.h"

namespace avx2cuda::verify {
namespace {

// As a float or as an integer, it is too large to vanish in a sum.
constexpr std::uint8_t kPoison = 0x5b;
constexpr std::uint64_t kPoisonWord = 0x0101010101010101 * kPoison;
constexpr std::uint64_t kGuardBytes = 256;
constexpr std::uint64_t kTableMargin = 4096;

struct BlockPlace {
  int id;
  bool has_vectors;
  const llvm::DILocation* line;  // Null if the blocks before it have all its lines.
};

bool has_line(const llvm::BasicBlock& block, unsigned line) {
  return llvm::any_of(block, [&](const llvm::Instruction& instruction) {
    return instruction.getDebugLoc() && instruction.getDebugLoc().getLine() == line;
  });
}

const llvm::DILocation* first_new_line(const llvm::BasicBlock& block) {
  for (const llvm::Instruction& instruction : block) {
    const llvm::DILocation* location = instruction.getDebugLoc();
    if (location == nullptr || location->getLine() == 0 || instruction.isTerminator()) continue;
    const auto has_it = [&](const llvm::BasicBlock* each) {
      return has_line(*each, location->getLine());
    };
    if (llvm::none_of(llvm::predecessors(&block), has_it)) return location;
  }
  return nullptr;
}

bool has_vectors(const llvm::BasicBlock& block) {
  return llvm::any_of(block, [](const llvm::Instruction& instruction) {
    const llvm::Type* type = instruction.getType();
    return type->isVectorTy() && type->getPrimitiveSizeInBits() >= 128;
  });
}

// Leaves out exceptions and failed assertions, which no input should reach.
llvm::SetVector<const llvm::BasicBlock*> ordinary_blocks(const llvm::Function& function) {
  llvm::SetVector<const llvm::BasicBlock*> blocks;
  blocks.insert(&function.getEntryBlock());
  for (std::size_t next = 0; next < blocks.size(); ++next) {
    for (const llvm::BasicBlock* block : llvm::successors(blocks[next])) {
      if (!block->isEHPad() && !llvm::isa<llvm::UnreachableInst>(block->getTerminator())) {
        blocks.insert(block);
      }
    }
  }
  return blocks;
}

// The intrinsics' own functions have no line tables, and get no places.
std::vector<BlockPlace> hook_blocks(llvm::Function& function, int& last_id) {
  std::vector<BlockPlace> places;
  const auto ordinary = ordinary_blocks(function);
  std::vector<int> ids;
  for (const llvm::BasicBlock& block : function) {
    const BlockPlace place{last_id + 1, has_vectors(block), first_new_line(block)};
    const bool counts = function.getSubprogram() != nullptr && ordinary.contains(&block) &&
                        (place.has_vectors || place.line != nullptr);
    ids.push_back(counts ? ++last_id : 0);
    if (counts) places.push_back(place);
  }
  for (const auto& [block, id] : llvm::zip(function, ids)) {
    llvm::IRBuilder<> builder(&block, block.getFirstInsertionPt());
    call_hook(builder, "avx2cuda_verify_block",
              {builder.getInt32(block.size()), builder.getInt32(id)});
  }
  return places;
}

// The name of the libc function that a call stands for.
llvm::StringRef libc_name(const llvm::CallBase& call) {
  const llvm::Function* callee = call.getCalledFunction();
  if (callee == nullptr) return "";
  llvm::StringRef name = callee->getName();
  name.consume_front("llvm.");
  name.consume_front("__");  // _FORTIFY_SOURCE has __memset_chk, and Clang has memset.inline.
  name = name.take_until([](char each) { return each == '.'; });
  name.consume_back("_chk");
  return name;
}

// With a negative length, libc may touch anything or nothing. A copy's ranges must not overlap in
// part, and that holds for the assignment of a struct too.
void hook_memory_calls(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    if (call == nullptr || call->arg_size() < 3) continue;
    const llvm::StringRef name = libc_name(*call);
    llvm::Value* length = call->getArgOperand(2);
    if (!llvm::is_contained({"memset", "memcpy", "memmove", "memcmp"}, name) ||
        !length->getType()->isIntegerTy(64)) {
      continue;
    }
    llvm::IRBuilder<> builder(&instruction);
    const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(length);
    if (constant == nullptr || constant->isNegative())
      call_hook(builder, "avx2cuda_verify_length", {length});
    if (name != "memcpy") continue;
    call_hook(builder, "avx2cuda_verify_copy",
              {call->getArgOperand(0), call->getArgOperand(1), length});
  }
}

// What follows `__builtin_unreachable()` is whatever code comes next.
void hook_unreachable(llvm::Function& function) {
  for (llvm::BasicBlock& block : function) {
    if (!llvm::isa<llvm::UnreachableInst>(block.getTerminator())) continue;
    llvm::IRBuilder<> builder(block.getTerminator());
    call_hook(builder, "avx2cuda_verify_abort", {});
  }
}

// Whether the first thing that happens to a variable is that all of it is written.
bool is_set_at_once(const llvm::AllocaInst& variable) {
  const llvm::Instruction* first = nullptr;
  for (const llvm::User* user : variable.users()) {
    const auto* use = llvm::cast<llvm::Instruction>(user);
    if (use->getParent() == variable.getParent() && (first == nullptr || use->comesBefore(first))) {
      first = use;
    }
  }
  const auto* store = llvm::dyn_cast_or_null<llvm::StoreInst>(first);
  return store != nullptr && store->getPointerOperand() == &variable &&
         store->getValueOperand()->getType() == variable.getAllocatedType();
}

// Poisons variables, and gives each array a guard that is checked on return.
void guard_variables(llvm::Function& function) {
  llvm::Module& module = *function.getParent();
  std::vector<llvm::AllocaInst*> variables;
  for (llvm::Instruction& instruction : function.getEntryBlock()) {
    auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (variable != nullptr && !variable->isArrayAllocation() && !is_set_at_once(*variable)) {
      variables.push_back(variable);
    }
  }
  for (llvm::AllocaInst* variable : variables) {
    llvm::IRBuilder<> builder(variable->getNextNode());
    const std::uint64_t size =
        module.getDataLayout().getTypeAllocSize(variable->getAllocatedType());
    const std::uint64_t guard = variable->getAllocatedType()->isArrayTy() ? kGuardBytes : 0;
    builder.CreateMemSet(variable, builder.getInt8(kPoison), size + guard, llvm::MaybeAlign());
    if (guard == 0) continue;
    variable->setAllocatedType(llvm::ArrayType::get(builder.getInt8Ty(), size + guard));
    for (llvm::BasicBlock& block : function) {
      if (!llvm::isa<llvm::ReturnInst>(block.getTerminator())) continue;
      builder.SetInsertPoint(block.getTerminator());
      llvm::Value* end = builder.CreateConstGEP1_64(builder.getInt8Ty(), variable, size);
      llvm::Value* word = builder.CreateAlignedLoad(builder.getInt64Ty(), end, llvm::Align(1));
      call_hook(builder, "avx2cuda_verify_guard", {builder.CreateXor(word, kPoisonWord)});
    }
  }
}

void surround_table(llvm::GlobalVariable& table, std::uint8_t filler) {
  llvm::Module& module = *table.getParent();
  const llvm::Align alignment = module.getDataLayout().getPreferredAlign(&table);
  const std::vector<std::uint8_t> bytes(llvm::alignTo(kTableMargin, alignment), filler);
  llvm::Constant* margin = llvm::ConstantDataArray::get(module.getContext(), bytes);
  llvm::Constant* content =
      llvm::ConstantStruct::getAnon({margin, table.getInitializer(), margin}, /*Packed=*/true);
  auto* surrounded = new llvm::GlobalVariable(module, content->getType(), table.isConstant(),
                                              llvm::GlobalValue::PrivateLinkage, content);
  surrounded->setAlignment(alignment);
  llvm::IRBuilder<> builder(module.getContext());
  table.replaceAllUsesWith(
      builder.CreateConstGEP1_64(builder.getInt8Ty(), surrounded, bytes.size()));
  table.eraseFromParent();
}

std::vector<SourcePlace> places_of(
    llvm::Function& original, const std::map<llvm::GlobalValue*, std::vector<BlockPlace>>& all) {
  const llvm::DISubprogram* home = original.getSubprogram();
  std::vector<SourcePlace> places;
  std::set<unsigned> lines;
  for (llvm::GlobalValue* function : reachable_globals({&original})) {
    const auto found = all.find(function);
    if (found == all.end()) continue;
    for (const BlockPlace& place : found->second) {
      std::string where;
      if (place.line != nullptr && home != nullptr && place.line->getFile() == home->getFile() &&
          lines.insert(place.line->getLine()).second) {
        where = llvm::sys::path::filename(home->getFilename()).str() + ":" +
                std::to_string(place.line->getLine());
      }
      if (place.has_vectors || !where.empty())
        places.push_back({place.id, place.has_vectors, where});
    }
  }
  return places;
}

}  // namespace

llvm::Value* call_hook(llvm::IRBuilder<>& builder, llvm::StringRef name,
                       llvm::ArrayRef<llvm::Value*> arguments, llvm::Type* result) {
  const auto types = llvm::map_to_vector(arguments, std::mem_fn(&llvm::Value::getType));
  auto* type =
      llvm::FunctionType::get(result != nullptr ? result : builder.getVoidTy(), types, false);
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  return builder.CreateCall(module.getOrInsertFunction(name, type), arguments);
}

void instrument(llvm::Module& module, const std::vector<Target*>& targets) {
  std::map<llvm::GlobalValue*, std::vector<BlockPlace>> places;
  int last_id = 0;
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    // The hooks have effects, whatever the source has promised.
    function.setMemoryEffects(llvm::MemoryEffects::unknown());
    places[&function] = hook_blocks(function, last_id);
    hook_memory_calls(function);
    hook_unreachable(function);
    hook_undefined_operations(function);
    guard_variables(function);
    hook_float_operations(function);
  }
  for (Target* target : targets) {
    if (target->runs()) target->places = places_of(*find_original(module, *target), places);
  }
  surround_tables(module, kPoison);
}

void surround_tables(llvm::Module& module, std::uint8_t filler) {
  std::vector<llvm::GlobalVariable*> tables;
  for (llvm::GlobalVariable& variable : module.globals()) {
    // Messages and the initialisers of local arrays have no address of their own.
    if (variable.hasInitializer() && variable.getValueType()->isAggregateType() &&
        !variable.hasGlobalUnnamedAddr() && !variable.isThreadLocal()) {
      tables.push_back(&variable);
    }
  }
  for (llvm::GlobalVariable* table : tables) surround_table(*table, filler);
}

}  // namespace avx2cuda::verify
