#include "verify/checked.h"

#include <dlfcn.h>
#include <llvm/IR/DebugInfo.h>

#include "emit/assembly.h"
#include "frontend/host/assembler.h"
#include "verify/checked_hooks.h"
#include "verify/imports.h"
#include "verify/instrumentation.h"
#include "verify/isolation.h"
#include "verify/source_module.h"
#include "verify/start_up.h"

namespace avx2cuda::verify {
namespace {

// It takes the entry's imports, and runs before the original.
llvm::Function* add_preparation(llvm::Function& original, const ir::Entry& entry) {
  llvm::Module& module = *original.getParent();
  llvm::IRBuilder<> builder(module.getContext());
  llvm::Function* prepare = llvm::Function::Create(
      llvm::FunctionType::get(builder.getVoidTy(), {builder.getPtrTy()}, false),
      llvm::GlobalValue::ExternalLinkage, entry.checked_original + "_prepare", module);
  builder.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", prepare));
  for (const auto [index, import] : llvm::enumerate(entry.imports)) {
    llvm::Value* address = builder.CreateLoad(
        builder.getPtrTy(),
        builder.CreateConstGEP1_64(builder.getPtrTy(), prepare->getArg(0), index));
    place_import(*import, address, builder);
    if (llvm::Constant* own = own_target(module, *import))
      call_hook(builder, "avx2cuda_checked_stands_for", {own, address});
    for (const std::uint64_t slot : llvm::make_first_range(import->overriders)) {
      if (llvm::Constant* own = own_target(module, *import, slot))
        call_hook(builder, "avx2cuda_checked_overrides", {own, address, builder.getInt64(slot)});
    }
  }
  // What the original may reach through those targets needs its constants too.
  llvm::CallInst* use =
      builder.CreateCall(llvm::FunctionType::get(builder.getVoidTy(), false), &original);
  llvm::Function* start_up = add_start_up(*prepare);
  use->eraseFromParent();
  std::vector<llvm::GlobalValue*> roots = {&original, prepare};
  if (start_up != nullptr) roots.push_back(start_up);
  for (llvm::GlobalValue* value : reachable_globals(roots)) {
    const auto* function = llvm::dyn_cast<llvm::Function>(value);
    if (function != nullptr ? function->hasAddressTaken() : !value->isDeclaration()) {
      const std::uint64_t size =
          function != nullptr ? 1 : module.getDataLayout().getTypeAllocSize(value->getValueType());
      call_hook(builder, "avx2cuda_checked_own", {value, builder.getInt64(size)});
    }
  }
  if (start_up != nullptr) builder.CreateCall(start_up);
  builder.CreateRetVoid();
  return prepare;
}

// Nothing else in it may clash with the program, nor keep the library from being linked.
void keep_only(llvm::Module& module, llvm::ArrayRef<llvm::GlobalValue*> roots,
               const ir::Program& program) {
  erase_unreachable(module, roots);
  if (llvm::NamedMDNode* flags = module.getModuleFlagsMetadata()) module.eraseNamedMetadata(flags);
  for (llvm::GlobalValue& value : module.global_values()) {
    auto* function = llvm::dyn_cast<llvm::Function>(&value);
    if (value.isDeclaration()) {
      const auto uses_it = [&](const ir::Import& import) {
        return llvm::StringRef(import.assembly).contains(value.getName());
      };
      const bool is_needed = llvm::any_of(program.imports, uses_it) ||
                             value.getName().starts_with("avx2cuda_checked_") ||
                             (function != nullptr && function->isIntrinsic()) ||
                             dlsym(RTLD_DEFAULT, value.getName().str().c_str()) != nullptr;
      if (!is_needed) value.setLinkage(llvm::GlobalValue::ExternalWeakLinkage);
      value.setVisibility(llvm::GlobalValue::DefaultVisibility);
      value.setDSOLocal(false);
      continue;
    }
    value.setVisibility(llvm::GlobalValue::DefaultVisibility);
    value.setLinkage(llvm::is_contained(roots, &value) ? llvm::GlobalValue::InternalLinkage
                                                       : llvm::GlobalValue::PrivateLinkage);
    if (auto* object = llvm::dyn_cast<llvm::GlobalObject>(&value)) {
      object->setComdat(nullptr);
      object->setSection("");
    }
    if (function != nullptr) function->setUWTableKind(llvm::UWTableKind::Default);
  }
}

}  // namespace

llvm::Expected<std::string> print_checked_originals(const driver::Unit& unit) {
  std::deque<Target> all;
  std::vector<Target*> targets;
  for (const ir::Entry& entry : unit.program().entries) {
    if (entry.checked_original.empty()) continue;
    Target& target = *targets.emplace_back(&all.emplace_back());
    target.number = all.size();
    target.unit = &unit;
    target.entry = &entry;
  }
  if (targets.empty()) return "";
  auto scratch = driver::ScratchDirectory::create();
  if (!scratch) return scratch.takeError();
  llvm::LLVMContext context;
  auto read = read_module(targets, **scratch, redirect_to_addresses, context);
  if (!read) return read.takeError();
  llvm::Module& module = **read;
  llvm::StripDebugInfo(module);

  std::vector<llvm::GlobalValue*> roots;
  std::set<llvm::Function*> preparations;
  for (const Target* target : targets) {
    const ir::Entry& entry = *target->entry;
    const std::string subject = "--checked cannot run the original of '" + entry.source_name + "'";
    llvm::Function* original = find_original(module, *target);
    if (original == nullptr)
      return llvm::createStringError(subject + " from outside its file; choose one that calls it");
    if (llvm::any_of(reachable_globals({original}),
                     [](auto* each) { return is_left_behind(*each); }))
      return llvm::createStringError(subject + ", since one of its constants points to a variable");
    roots.push_back(*preparations.insert(add_preparation(*original, entry)).first);
    roots.push_back(llvm::GlobalAlias::create(entry.checked_original, original));
  }
  for (llvm::GlobalValue* value : reachable_globals(roots)) {
    auto* function = llvm::dyn_cast<llvm::Function>(value);
    if (function != nullptr && !preparations.contains(function)) add_checked_hooks(*function);
  }
  keep_only(module, roots, unit.program());
  auto assembly = frontend::assembly_of(module);
  if (!assembly) return assembly;
  return "\n// The originals, for --checked.\n#ifndef __CUDA_ARCH__\n" +
         emit::assembly_statement(*assembly, targets[0]->entry->checked_original) + "#endif\n";
}

}  // namespace avx2cuda::verify
