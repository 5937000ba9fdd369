#include "emit/kernel_printer.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

#include "emit/printer.h"
#include "emit/term_printer.h"

namespace avx2cuda::emit {
namespace {

using outline::Binding;
using outline::Kernel;

// `kernel.c:12`, with nothing that could end a comment.
std::string inert_location(const ir::Location& location) {
  std::string name = llvm::sys::path::filename(location.file).str();
  const auto is_odd = [](char each) { return !llvm::isAlnum(each) && each != '.' && each != '-'; };
  std::ranges::replace_if(name, is_odd, '_');
  return name + ":" + std::to_string(location.line);
}

class KernelPrinter {
 public:
  KernelPrinter(const Context& context, const outline::Port& port, const Kernel& kernel)
      : context_(context),
        types_(context.qualified_types),
        port_(port),
        kernel_(kernel),
        settings_(kernel.settings.value()),
        terms_(*port.schedule.terms) {}

  PrintedKernel print() {
    const std::string functions = kernel_.keeps_shares() ? sharing_body() : plain_body();
    for (const auto& [term, name] : terms_.given()) printed_.given.push_back(term);
    printed_.definition = "// " + inert_location(kernel_.location) + "\n";
    printed_.type = define(kernel_.name, settings_, functions);
    if (settings_.has_guarded_twin) {
      printed_.definition += "// The same, for plain host memory.\n";
      printed_.guarded_type =
          define("Guarded" + kernel_.name, {.addressing = Addressing::Guarded}, functions);
    }
    return printed_;
  }

 private:
  // Gives its type. The launcher makes a second instance of a template, for a caller with other
  // modes.
  std::string define(const std::string& name, const outline::Settings& layout,
                     const std::string& functions) {
    constexpr const char* kAddressings[] = {"Direct", "FixedPointers", "OnDemand", "Guarded"};
    const bool is_template = settings_.follows_callers_modes;
    const bool is_direct = layout.addressing == Addressing::Direct;
    const std::string math = math_name(settings_.math);
    std::vector<std::string> group = {std::to_string(layout.lanes),
                                      is_template ? "avx2cuda_math" : math};
    if (layout.alignment != 1 || !is_direct) group.push_back(std::to_string(layout.alignment));
    if (!is_direct)
      group.push_back(std::string("avx2cuda::Addressing::") +
                      kAddressings[static_cast<int>(layout.addressing)]);
    printed_.definition +=
        std::string(is_template ? "template <avx2cuda::Math avx2cuda_math>\n" : "") + "struct " +
        name + " {\nusing G = avx2cuda::Group<" + join(group) + ">;\n" + members() + "\n" +
        functions + "};\n\n";
    return name + (is_template ? "<" + math + ">" : "");
  }

  [[nodiscard]] std::string members() const {
    std::string text;
    if (settings_.loads_in_loop) text += "static constexpr bool loads_in_loop = true;\n";
    if (settings_.uses_estimates) text += "static constexpr bool uses_estimates = true;\n";
    if (printed_.takes_arguments) {
      text += port_.has_large_arguments ? "::avx2cuda::LargeArguments<Arguments> arguments;\n"
                                        : "Arguments arguments;\n";
    }
    if (printed_.takes_frame) text += "Frame* frame;\n";
    if (printed_.takes_result) text += "Result* result_place;\n";
    if (printed_.given.empty()) return text;
    text += "struct {\n";
    for (const auto& [term, name] : terms_.given())
      text += (term->is_pointer_like() ? "char* " : "int64_t ") + name + ";\n";
    return text + "} given;\n";
  }

  [[nodiscard]] std::string counters() const {
    std::vector<std::string> parameters;
    for (unsigned depth = 0; depth < kernel_.rank; ++depth)
      parameters.push_back("int64_t " + counter_name(depth));
    return join(parameters);
  }

  static std::string function(const std::string& head, const std::string& body) {
    return "AVX2CUDA_DEVICE " + head + " const {\n" + body + "}\n";
  }

  std::string plain_body() {
    return function("void operator()(" + counters() + ")", call(Kernel::kBody));
  }

  std::string sharing_body() {
    std::string text = "struct Partial {\n";
    const outline::KernelFunction& finish = kernel_.functions[Kernel::kFinish];
    for (const auto& [parameter, binding] :
         llvm::zip(finish.function->parameters, finish.bindings)) {
      if (binding.kind == Binding::Kind::Share)
        text += types_.pointee(*parameter->type, Form::Register) + " " + binding.name + ";\n";
    }
    text += "};\nstatic constexpr bool ordered = " +
            std::string(kernel_.is_ordered ? "true" : "false") + ";\n\n";
    text += function("Partial identity()",
                     "Partial partial{};\n" + call(Kernel::kIdentity) + "return partial;\n");
    text += function("void operator()(Partial& partial, " + counters() + ")", call(Kernel::kBody));
    text += function("Partial combine(Partial partial, const Partial& later)",
                     call(Kernel::kCombine) + "return partial;\n");
    return text + function("void finish(Partial partial)", call(Kernel::kFinish));
  }

  std::string call(Kernel::Part part) {
    const outline::KernelFunction& callee = kernel_.functions[part];
    const Instance instance = instance_of(context_.forms, callee);
    std::vector<Code> arguments;
    for (const auto& [parameter, binding] :
         llvm::zip(callee.function->parameters, callee.bindings)) {
      const Code value = bound(*parameter->type, binding);
      const Form from = binding.kind == Binding::Kind::LaterShare ? Form::Register : Form::Memory;
      const bool needs_address =
          parameter->is_reference && !context_.uses.can_be_reference(*parameter);
      arguments.push_back(needs_address
                              ? prefix("&", value)
                              : types_.change_form(value, *parameter->type, from,
                                                   context_.forms.of(instance, *parameter)));
    }
    return invoke(Printer(context_, instance).function_name(instance), arguments).text + ";\n";
  }

  Code bound(const ir::Type& type, const Binding& binding) {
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
      case Binding::Kind::Given:
        break;
    }
    const std::string name = "<" + types_.name(type, Form::Memory) + ">";
    if (type.is(ir::TypeKind::Pointer))
      return invoke("reinterpret_cast" + name, {{terms_.print(binding.term)}});
    return invoke("static_cast" + name,
                  {{terms_.print(port_.schedule.terms->unwrap(binding.term, type.size))}});
  }

  const Context& context_;
  const TypeNames& types_;
  const outline::Port& port_;
  const Kernel& kernel_;
  const outline::Settings& settings_;
  KernelTerms terms_;
  PrintedKernel printed_;
};

}  // namespace

PrintedKernel print_kernel(const Context& context, const outline::Port& port,
                           const Kernel& kernel) {
  return KernelPrinter(context, port, kernel).print();
}

}  // namespace avx2cuda::emit
