// Inline assembly. Libraries use single instructions to pin an operand order or a register choice.
#include "frontend/lower/lowering.h"

namespace avx2cuda::frontend {
namespace {

bool has_instruction(llvm::StringRef assembly) {
  return llvm::any_of(llvm::split(assembly, '\n'), [](llvm::StringRef line) {
    line = line.trim();
    return !line.empty() && !line.starts_with("#");
  });
}

bool asks_the_cpu(const clang::GCCAsmStmt& source) {
  std::string text = source.getAsmString()->getString().lower();
  std::erase(text, ' ');
  // Older assemblers lack xgetbv, so it is often given as bytes.
  return !source.isAsmGoto() &&
         llvm::any_of(std::array{"cpuid", "xgetbv", "0x0f,0x01,0xd0", "rdtsc"},
                      [&](const char* word) { return llvm::StringRef(text).contains(word); });
}

struct Instruction {
  std::string mnemonic{};
  std::vector<unsigned> operands{};  // In Intel's order, so the destination is first.
};

// Nothing unless the text is a mnemonic and plain operands.
std::optional<Instruction> parse_instruction(const clang::GCCAsmStmt& source,
                                             const clang::ASTContext& context) {
  llvm::SmallVector<clang::GCCAsmStmt::AsmStringPiece> pieces;
  unsigned offset = 0;
  if (source.AnalyzeAsmString(pieces, context, offset) != 0) return std::nullopt;
  Instruction instruction;
  std::string text;
  for (const auto& piece : pieces) {
    text += piece.isString() ? piece.getString() : "%";
    if (piece.isString()) continue;
    if (piece.getModifier() != '\0') return std::nullopt;
    instruction.operands.insert(instruction.operands.begin(), piece.getOperandNo());
  }
  const auto [mnemonic, list] = llvm::getToken(llvm::StringRef(text).rtrim(" \t\n;"), " \t\n");
  const auto parts = llvm::to_vector(llvm::split(list, ','));
  const auto is_operand = [](llvm::StringRef part) { return part.trim(" \t") == "%"; };
  if (parts.size() != instruction.operands.size() || !llvm::all_of(parts, is_operand)) {
    return std::nullopt;
  }
  instruction.mnemonic = mnemonic.lower();
  return instruction;
}

// The size that all operands share, or 0. The one output must be operand 0.
unsigned register_bytes(const clang::GCCAsmStmt& source, const clang::ASTContext& context) {
  if (source.isAsmGoto() || source.getNumOutputs() != 1) return 0;
  const auto bytes_of = [&](const clang::Expr* operand, llvm::StringRef constraint) -> unsigned {
    const bool is_register = constraint.find_first_of("xv") != llvm::StringRef::npos &&
                             constraint.find_first_not_of("=+&xvm") == llvm::StringRef::npos;
    if (!is_register || !operand->getType()->isVectorType() || operand->HasSideEffects(context)) {
      return 0;
    }
    return context.getTypeSizeInChars(operand->getType()).getQuantity();
  };
  const unsigned bytes = bytes_of(source.getOutputExpr(0), source.getOutputConstraint(0));
  for (unsigned i = 0; i < source.getNumInputs(); ++i) {
    if (bytes_of(source.getInputExpr(i), source.getInputConstraint(i)) != bytes) return 0;
  }
  return bytes == 16 || bytes == 32 ? bytes : 0;
}

struct IntrinsicForm {
  const ir::IntrinsicInfo* intrinsic = nullptr;
  std::vector<unsigned> arguments{};  // Numbers of the statement's operands.
};

IntrinsicForm as_intrinsic(const Instruction& instruction, unsigned bytes) {
  llvm::StringRef verb = instruction.mnemonic;
  const bool is_vex = verb.consume_front("v");
  const bool is_double = verb.consume_back("pd");
  const std::vector<unsigned>& operands = instruction.operands;
  if ((!is_double && !verb.consume_back("ps")) || operands.size() != (is_vex ? 3 : 2) ||
      (!is_vex && bytes != 16)) {
    return {};
  }
  IntrinsicForm form;
  if (is_vex && verb.starts_with("f") &&
      llvm::is_contained({"132", "213", "231"}, verb.take_back(3))) {
    // The digits number the two factors and the addend.
    for (const char digit : verb.take_back(3)) form.arguments.push_back(operands[digit - '1']);
    verb = verb.drop_back(3);
  } else if (llvm::is_contained({"add", "sub", "mul", "div", "min", "max", "and", "or", "xor"},
                                verb)) {
    form.arguments.assign(operands.end() - 2, operands.end());
  } else {
    return {};
  }
  form.intrinsic = ir::find_intrinsic((bytes == 16 ? "_mm_" : "_mm256_") + verb.str() +
                                      (is_double ? "_pd" : "_ps"));
  return form;
}

IntrinsicForm intrinsic_form(const clang::GCCAsmStmt& source, const clang::ASTContext& context) {
  const unsigned bytes = register_bytes(source, context);
  const std::optional<Instruction> instruction = parse_instruction(source, context);
  // With the output at both ends, the meaning would depend on -masm.
  if (bytes == 0 || !instruction || instruction->operands.front() != 0 ||
      instruction->operands.back() == 0) {
    return {};
  }
  const IntrinsicForm form = as_intrinsic(*instruction, bytes);
  const auto is_defined = [&](unsigned operand) {
    return operand == 0 ? source.isOutputPlusConstraint(0) : operand <= source.getNumInputs();
  };
  return llvm::all_of(form.arguments, is_defined) ? form : IntrinsicForm{};
}

}  // namespace

void Lowering::assembly(const clang::GCCAsmStmt& source, Statements& out) {
  bool has_effect = source.isAsmGoto() || has_instruction(source.getAsmString()->getString());
  for (unsigned i = 0; i < source.getNumOutputs(); ++i) {
    has_effect |= !source.isOutputPlusConstraint(i);
  }
  // An empty one only hides values from the optimiser.
  if (!has_effect) {
    for (const clang::Stmt* operand : source.children()) statement(operand, out);
    return;
  }
  if (asks_the_cpu(source)) {
    const clang::SourceLocation place = source.getAsmLoc();
    auto* body = clang::CompoundStmt::Create(context_, {const_cast<clang::GCCAsmStmt*>(&source)},
                                             {}, place, place);
    return add_effect(
        host_call(*new (context_) clang::StmtExpr(body, context_.VoidTy, place, place, 0), nullptr),
        out);
  }
  const IntrinsicForm form = intrinsic_form(source, context_);
  if (form.intrinsic == nullptr) {
    return refuse(refusal::kInlineAssembly, "inline assembly with an effect cannot be ported");
  }
  const clang::Expr& output = *source.getOutputExpr(0);
  Nodes operands;
  for (const unsigned number : form.arguments) {
    operands.push_back(value(number == 0 ? output : *source.getInputExpr(number - 1)));
  }
  const Node result = intrinsic_as(type_of(output), *form.intrinsic, std::move(operands));
  add_effect(assignment(target_place(output), result, Use::Value, false), out);
}

}  // namespace avx2cuda::frontend
