#include <algorithm>

#include "emit/literals.h"
#include "emit/printer.h"
#include "floats/float_use.h"
#include "ir/builtin.h"
#include "ir/effects.h"
#include "ir/intrinsic.h"

namespace avx2cuda::emit {
namespace {

using ir::ExprKind;
using ir::TypeKind;

std::string template_arguments(const std::vector<std::string>& arguments) {
  return arguments.empty() ? "" : "<" + join(arguments) + ">";
}

}  // namespace

std::string Printer::function_name(const Instance& callee) const {
  return std::string(storage::kOwnNamespace) + "::" + context_.inventory.name(callee) +
         (callee.function->is_speculated ? "<G, " + math_ + ">" : "<G>");
}

Printer::Value Printer::call(const ir::Expr& expr) const {
  const Instance callee = context_.forms.callee(instance_, expr);
  std::vector<Code> arguments;
  if (expr.function->watches) arguments.push_back({"fp"});
  for (std::size_t i = 0; i < expr.operands.size(); ++i) {
    const ir::Variable& parameter = *expr.function->parameters[i];
    const Form form = context_.forms.of(callee, parameter);
    arguments.push_back(context_.uses.can_be_reference(parameter)
                            ? reference_to(*expr.operands[i], *parameter.type, form)
                            : converted(*expr.operands[i], *parameter.type, form));
  }
  return {invoke(function_name(callee), arguments), context_.forms.of_result(callee)};
}

// A reference of a slightly different type would bind to a temporary, without a word.
Code Printer::reference_to(const ir::Expr& pointer, const ir::Type& target, Form form) const {
  const ir::Expr* inner = &pointer;
  const std::string wanted = types_.name(*target.element, form);
  const auto points_to_wanted = [&](const ir::Expr& expr) {
    return expr.type->is(TypeKind::Pointer) && types_.name(*expr.type->element, form) == wanted;
  };
  while (inner->kind == ExprKind::Convert && points_to_wanted(*inner->operands[0])) {
    inner = inner->operands[0];
  }
  const Place referent = dereference(*inner);
  if (types_.name(*referent.type, referent.form) == wanted &&
      (!referent.is_const || is_const_pointee(*target.element))) {
    return referent.code;
  }
  return prefix("*", cast(types_.name(target, form), referent.address));
}

Code Printer::intrinsic(const ir::Expr& expr) const {
  const ir::IntrinsicInfo& info = *expr.intrinsic;
  std::vector<std::string> constants;
  if (info.takes_group()) constants.emplace_back("G");
  std::vector<Code> arguments;
  for (std::size_t i = 0; i < expr.operands.size(); ++i) {
    const ir::Expr& operand = *expr.operands[i];
    const Code code = converted(operand, *operand.type,
                                is_indirect(*operand.type) ? Form::Memory : Form::Register);
    if (((info.immediates >> i) & 1U) != 0) {
      constants.push_back(code.text);
    } else {
      arguments.push_back(code);
    }
  }
  if (info.floats == ir::FloatUse::Computes && math_ != "G") constants.push_back(math_);
  return invoke(std::string(info.runtime_name) + template_arguments(constants), arguments);
}

Printer::Value Printer::in_default_modes(const ir::Expr& operand, Form preferred) const {
  Printer inner = *this;
  inner.math_ = "G";
  const Value value = inner.natural_value(operand, preferred);
  return {{"avx2cuda::in_default_modes<G>([&](auto& fp) AVX2CUDA_INLINED { return " +
           value.code.text + "; })"},
          value.form};
}

Code Printer::builtin(const ir::Expr& expr) const {
  const std::string& name = expr.builtin;
  if (name == ir::builtin::kFail)
    return invoke("avx2cuda::fail", {{string_literal(expr.spelling)}});
  if (effect_of(expr).needs_host) return host_work(expr);
  if (expr.operands.empty()) return {"false"};  // Only what is watched can fail the run.
  if (expr.operands[0]->type->is(TypeKind::Pointer)) return memory_builtin(expr);
  std::vector<Code> arguments;
  arguments.reserve(expr.operands.size());
  for (const ir::Expr* operand : expr.operands) arguments.push_back(value(*operand));
  if (std::ranges::count(ir::builtin::kBits, name) != 0) {
    return cast(types_.name(*expr.type, Form::Memory),
                invoke("avx2cuda::bits::" + name, arguments));
  }
  if (name.starts_with(ir::builtin::kIdiom)) return invoke("avx2cuda::" + name, arguments);
  if (name == ir::builtin::kAnyNan) return invoke("avx2cuda::any_nan", arguments);
  if (name == ir::builtin::kWatch) return invoke("avx2cuda::watch", {{"fp"}, arguments[0]});
  if (name == ir::builtin::kUseMxcsr) return invoke("fp::use_mxcsr", arguments);
  const bool computes = floats::use_of(expr) == ir::FloatUse::Computes;
  return invoke("scalar::" + name + "<" + (computes ? math_ : "G") + ">", arguments);
}

Code Printer::host_work(const ir::Expr& expr) const {
  std::vector<std::string> constants = {"G"};
  std::vector<Code> arguments;
  if (expr.builtin == ir::builtin::kHostCall) {
    constants.push_back(types_.name(*expr.type, Form::Memory));
    for (const std::uint64_t flag : {ir::builtin::kConstructs, ir::builtin::kWritesAfar})
      constants.emplace_back((expr.bits & flag) != 0 ? "true" : "false");
  } else if (expr.builtin != ir::builtin::kHasThrown) {
    arguments.push_back({allocator_name(static_cast<Allocator>(expr.bits))});
  }
  // Host code takes each input as the very type that the source has.
  for (const ir::Expr* operand : expr.operands) {
    const bool needs_type =
        expr.builtin == ir::builtin::kHostCall && operand->type->record == nullptr;
    arguments.push_back(needs_type
                            ? cast(types_.name(*operand->type, Form::Memory), stored(*operand))
                            : stored(*operand));
  }
  return invoke("avx2cuda::on_host::" + expr.builtin + template_arguments(constants), arguments);
}

Code Printer::memory_builtin(const ir::Expr& expr) const {
  // Up to this size a copy goes through registers, in the widest pieces that it can.
  constexpr std::uint64_t kLargestFixedCopy = 128;
  const auto& operands = expr.operands;
  std::vector<Code> arguments;
  arguments.reserve(operands.size());
  for (const ir::Expr* operand : operands) arguments.push_back(stored(*operand));
  const ir::Expr& size = *operands[2];
  const bool is_copy = expr.builtin == ir::builtin::kCopy || expr.builtin == ir::builtin::kMove;
  const bool is_fixed =
      size.kind == ExprKind::Integer && size.bits != 0 && size.bits <= kLargestFixedCopy;
  if (!is_fixed || expr.builtin == ir::builtin::kCompare) {
    return invoke("memory::" + expr.builtin + "<G>", arguments);
  }
  arguments.pop_back();
  return invoke((is_copy ? "memory::copy" : "memory::fill") +
                    template_arguments({"G", std::to_string(size.bits)}),
                arguments);
}

Code Printer::shuffle(const ir::Expr& expr) const {
  std::vector<std::string> indices;
  for (std::size_t i = 2; i < expr.operands.size(); ++i) {
    // A negative index leaves the element open.
    indices.push_back(std::to_string(std::max(static_cast<int>(expr.operands[i]->bits), 0)));
  }
  return invoke("gnu::shuffle" + template_arguments(indices),
                {value(*expr.operands[0]), value(*expr.operands[1])});
}

}  // namespace avx2cuda::emit
