#include "emit/body_printer.h"

#include <llvm/ADT/STLExtras.h>

#include "emit/printer.h"

namespace avx2cuda::emit {

using outline::Binding;

std::string group_type(const outline::Settings& layout, const std::string& math) {
  constexpr const char* kAddressings[] = {"Direct", "FixedPointers", "OnDemand", "Guarded"};
  const bool is_direct = layout.addressing == Addressing::Direct;
  std::vector<std::string> group = {std::to_string(layout.lanes), math};
  if (layout.alignment != 1 || !is_direct) group.push_back(std::to_string(layout.alignment));
  if (!is_direct)
    group.push_back(std::string("avx2cuda::Addressing::") +
                    kAddressings[static_cast<int>(layout.addressing)]);
  return "avx2cuda::Group<" + join(group) + ">";
}

std::string device_function(const std::string& head, const std::string& body) {
  return "AVX2CUDA_DEVICE " + head + " const {\n" + body + "}\n";
}

std::string BodyPrinter::members() const {
  std::string text;
  if (kernel_.settings.value().uses_estimates)
    text += "static constexpr bool uses_estimates = true;\n";
  if (printed_.takes_arguments) {
    text += port_.has_large_arguments ? "::avx2cuda::LargeArguments<Arguments> arguments;\n"
                                      : "Arguments arguments;\n";
  }
  if (printed_.takes_frame) text += "Frame* frame;\n";
  if (printed_.takes_result) text += "Result* result_place;\n";
  if (terms_.given().empty()) return text;
  text += "struct {\n";
  for (const auto& [term, name] : terms_.given())
    text += (term->is_pointer_like() ? "char* " : "int64_t ") + name + ";\n";
  return text + "} given;\n";
}

PrintedBody BodyPrinter::finish(const std::string& type) const {
  PrintedBody printed = printed_;
  printed.type = type;
  llvm::append_range(printed.given, llvm::make_first_range(terms_.given()));
  return printed;
}

std::string BodyPrinter::counters() const {
  std::vector<std::string> parameters;
  for (unsigned depth = 0; depth < kernel_.rank; ++depth)
    parameters.push_back("int64_t " + counter_name(depth));
  return join(parameters);
}

std::string BodyPrinter::call(const outline::KernelFunction& callee) {
  const Instance instance = instance_of(context_.forms, callee);
  std::vector<Code> arguments;
  if (callee.function->watches) arguments.push_back({"fp"});
  for (const auto& [parameter, binding] : llvm::zip(callee.function->parameters, callee.bindings)) {
    Code value = bound(*parameter->type, binding);
    if (binding.kind == Binding::Kind::Value && parameter->type->is(ir::TypeKind::Pointer) &&
        !parameter->is_reference)
      value = invoke(
          "static_cast<" + context_.qualified_types.name(*parameter->type, Form::Memory) + ">",
          {value});
    const bool is_in_registers =
        binding.kind == Binding::Kind::LaterShare || binding.kind == Binding::Kind::Value;
    const bool needs_address =
        parameter->is_reference && !context_.uses.can_be_reference(*parameter);
    arguments.push_back(needs_address ? prefix("&", value)
                                      : context_.qualified_types.change_form(
                                            value, *parameter->type,
                                            is_in_registers ? Form::Register : Form::Memory,
                                            context_.forms.of(instance, *parameter)));
  }
  return invoke(Printer(context_, instance).function_name(instance), arguments).text + ";\n";
}

Code BodyPrinter::bound(const ir::Type& type, const Binding& binding) {
  switch (binding.kind) {
    case Binding::Kind::Argument:
      printed_.takes_arguments = true;
      return {"arguments." + binding.name};
    case Binding::Kind::Frame:
      printed_.takes_frame = true;
      return {"frame->" + binding.name};
    case Binding::Kind::Result:
      printed_.takes_result = true;
      return prefix("*", {"result_place"});
    case Binding::Kind::Share:
      return {"partial." + binding.name};
    case Binding::Kind::LaterShare:
      return {"later." + binding.name};
    case Binding::Kind::Value:
      return {binding.name};
    case Binding::Kind::Given:
      break;
  }
  const std::string name = "<" + context_.qualified_types.name(type, Form::Memory) + ">";
  if (type.is(ir::TypeKind::Pointer))
    return invoke("reinterpret_cast" + name, {{term(binding.term)}});
  return invoke("static_cast" + name,
                {{term(port_.schedule.terms->unwrap(binding.term, type.size))}});
}

}  // namespace avx2cuda::emit
