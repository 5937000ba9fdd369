// Shows each floating-point result of an original to avx2cuda_verify_operation.
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsX86.h>

#include "ir/builtin.h"
#include "verify/folded_calls.h"
#include "verify/instrumentation.h"

namespace avx2cuda::verify {
namespace {

using detail::verify::Operation;

struct Hooked {
  Operation operation;
  ir::builtin::ErrorBound bound = {};
};

std::optional<Hooked> classify_x86(llvm::StringRef name) {
  const auto has = [&](std::initializer_list<const char*> words) {
    return llvm::any_of(words, [&](const char* word) { return name.contains(word); });
  };
  if (has({".rcp.", ".rsqrt."})) return Hooked{Operation::Estimate};
  if (has({".vfmaddsub."})) return Hooked{Operation::Alternating};
  if (has({".hadd.", ".hsub.", "addsub."})) return Hooked{Operation::Compound};
  if (has({".round.", "pd2.ps", "pd2ps", "sd2ss"})) return Hooked{Operation::Exact};
  return std::nullopt;
}

// libm's functions come as `sinf`, `sin` or `llvm.sin.f32`.
std::optional<Hooked> classify_call(llvm::StringRef name) {
  if (name.starts_with("llvm.x86.")) return classify_x86(name);
  if (name.starts_with("__") && name.ends_with("c3")) return Hooked{Operation::Complex};
  if (name.consume_front("llvm.")) name = name.split('.').first;
  const auto is_in = [&](const auto& names) {
    if (name.ends_with("f") && llvm::is_contained(names, std::string_view(name.drop_back()))) {
      name = name.drop_back();
    }
    return llvm::is_contained(names, std::string_view(name));
  };
  if (is_in(ir::builtin::kComplexMath)) {
    return Hooked{Operation::Complex, ir::builtin::error_bound(name)};
  }
  if (name == "minnum" || name == "maxnum") return Hooked{Operation::Exact};
  if (name == "fmuladd") return Hooked{Operation::Contracted};
  if (!is_in(ir::builtin::kMath) || name == "fabs" || name == "copysign") return std::nullopt;
  if (name == "fma") return Hooked{Operation::MultiplyAdd};
  if (name == "sqrt") return Hooked{Operation::Quotient};
  const ir::builtin::ErrorBound bound = ir::builtin::error_bound(name);
  return Hooked{bound.double_ulps > 0 ? Operation::Library : Operation::Exact, bound};
}

bool is_negation(const llvm::Value* value) {
  if (const auto* element = llvm::dyn_cast<llvm::ExtractElementInst>(value)) {
    value = element->getVectorOperand();
  }
  return llvm::isa<llvm::UnaryOperator>(value);
}

std::optional<Hooked> classify(const llvm::Instruction& instruction) {
  if (stands_for_libm_call(instruction)) return Hooked{Operation::Library};
  switch (instruction.getOpcode()) {
    case llvm::Instruction::FAdd:
      return Hooked{Operation::Add};
    case llvm::Instruction::FSub:
      return Hooked{Operation::Subtract};
    case llvm::Instruction::FMul:
      return Hooked{Operation::Multiply};
    case llvm::Instruction::FDiv:
      return Hooked{Operation::Quotient};
    case llvm::Instruction::FRem:
    case llvm::Instruction::FPExt:
    case llvm::Instruction::FPTrunc:
      return Hooked{Operation::Exact};
    case llvm::Instruction::Call: {
      const llvm::Function* callee = llvm::cast<llvm::CallInst>(instruction).getCalledFunction();
      if (callee == nullptr || !callee->isDeclaration()) return std::nullopt;
      std::optional<Hooked> hooked = classify_call(callee->getName());
      if (hooked && hooked->operation == Operation::MultiplyAdd &&
          llvm::any_of(instruction.operand_values(), is_negation)) {
        hooked->operation = Operation::NegatedMultiplyAdd;
      }
      return hooked;
    }
    default:
      return std::nullopt;
  }
}

void hook(llvm::Instruction& instruction, const Hooked& hooked) {
  llvm::Type* type = instruction.getType();
  const llvm::Type* element =
      type->isStructTy() ? type->getStructElementType(0) : type->getScalarType();
  if (!element->isFloatTy() && !element->isDoubleTy()) return;
  llvm::Function& function = *instruction.getFunction();
  const unsigned bytes = element->isFloatTy() ? 4 : 8;
  unsigned count = function.getDataLayout().getTypeStoreSize(type) / bytes;
  if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
    const llvm::StringRef name = call->getCalledFunction()->getName();
    if (name.ends_with(".ss") || name.ends_with(".sd") || name.ends_with("2ss")) count = 1;
  }
  const unsigned arity = operand_count(hooked.operation);

  llvm::IRBuilder<> builder(&function.getEntryBlock().front());
  llvm::Value* memory = builder.CreateAlloca(llvm::ArrayType::get(type, 1 + arity));
  const std::vector<llvm::Use*> uses(llvm::pointer_iterator(instruction.use_begin()),
                                     llvm::pointer_iterator(instruction.use_end()));
  builder.SetInsertPoint(instruction.getNextNode());
  builder.CreateStore(&instruction, memory);
  for (unsigned k = 0; k < arity; ++k) {
    builder.CreateStore(instruction.getOperand(k), builder.CreateConstGEP1_32(type, memory, 1 + k));
  }
  call_hook(builder, "avx2cuda_verify_operation",
            {builder.getInt32(static_cast<int>(hooked.operation)),
             builder.getInt32(bytes == 4 ? hooked.bound.float_ulps : hooked.bound.double_ulps),
             builder.getInt32(bytes), builder.getInt32(count), memory,
             builder.CreateConstGEP1_32(type, memory, 1)});
  llvm::Value* result = builder.CreateLoad(type, memory);
  for (llvm::Use* use : uses) use->set(result);
}

// `sincos` leaves its results in memory, so each is loaded, to be hooked, and stored again.
std::vector<llvm::Instruction*> reload_sincos_results(llvm::Function& function) {
  std::vector<llvm::Instruction*> results;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    const llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
    if (callee == nullptr || !callee->isDeclaration() || call->arg_size() != 3) continue;
    if (callee->getName() != "sincos" && callee->getName() != "sincosf") continue;
    llvm::IRBuilder<> builder(instruction.getNextNode());
    for (llvm::Value* place : llvm::drop_begin(call->args())) {
      results.push_back(builder.CreateLoad(call->getArgOperand(0)->getType(), place));
      builder.CreateStore(results.back(), place);
    }
  }
  return results;
}

// Which of several NaNs survives a `dpps` differs between CPUs. As products and sums, it shows
// each choice.
void expand_dot_product(llvm::CallInst& call) {
  auto* type = llvm::cast<llvm::FixedVectorType>(call.getType());
  const unsigned count = type->getNumElements();
  const unsigned terms = 128 / type->getScalarSizeInBits();
  const std::uint64_t mask = llvm::cast<llvm::ConstantInt>(call.getArgOperand(2))->getZExtValue();
  llvm::IRBuilder<> builder(&call);
  const auto shuffled = [&](llvm::Value* value, const auto& source_of) {
    std::vector<int> sources;
    for (unsigned i = 0; i < count; ++i) sources.push_back(static_cast<int>(source_of(i)));
    return builder.CreateShuffleVector(value, llvm::Constant::getNullValue(type), sources);
  };
  const auto masked = [&](llvm::Value* value, std::uint64_t bits) {
    return shuffled(value, [&](unsigned i) { return (bits >> (i % terms) & 1) != 0 ? i : count; });
  };
  llvm::Value* sum =
      masked(builder.CreateFMul(call.getArgOperand(0), call.getArgOperand(1)), mask >> 4);
  for (unsigned distance = 1; distance < terms; distance *= 2) {
    sum = builder.CreateFAdd(shuffled(sum, [&](unsigned i) { return i & ~distance; }),
                             shuffled(sum, [&](unsigned i) { return i | distance; }));
  }
  call.replaceAllUsesWith(masked(sum, mask));
  call.eraseFromParent();
}

void expand_dot_products(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (call == nullptr) continue;
    const llvm::Intrinsic::ID id = call->getIntrinsicID();
    if (id == llvm::Intrinsic::x86_sse41_dpps || id == llvm::Intrinsic::x86_sse41_dppd ||
        id == llvm::Intrinsic::x86_avx_dp_ps_256) {
      expand_dot_product(*call);
    }
  }
}

}  // namespace

void hook_float_operations(llvm::Function& function) {
  expand_dot_products(function);
  std::vector<std::pair<llvm::Instruction*, Hooked>> operations;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (const auto hooked = classify(instruction)) operations.emplace_back(&instruction, *hooked);
  }
  for (llvm::Instruction* result : reload_sincos_results(function)) {
    operations.emplace_back(result, Hooked{Operation::Library, ir::builtin::error_bound("sin")});
  }
  for (const auto& [instruction, hooked] : operations) hook(*instruction, hooked);
}

}  // namespace avx2cuda::verify
