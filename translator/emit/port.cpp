#include "emit/port.h"

#include "emit/definitions.h"
#include "emit/schedule_printer.h"

namespace avx2cuda::emit {

std::string print_port(const Context& context, const outline::Port& port, const std::string& name) {
  const auto type_name = [&](const ir::Type& type) {
    return context.qualified_types.name(type, Form::Memory);
  };
  std::string text = "struct " + name + " {\nstatic constexpr const char* name = " +
                     string_literal(port.entry->source_name) + ";\nstruct Arguments {\n";
  for (const ir::Variable* parameter : port.parameters)
    text += type_name(*parameter->type) + " " + parameter->name + ";\n";
  text +=
      "};\nusing Result = " + (port.result != nullptr ? type_name(*port.result) : "void") + ";\n";
  std::string frame;
  for (const ir::Variable* field : port.frame)
    frame += alignment_specifier(*field) + type_name(*field->type) + " " + field->name + ";\n";
  text += (frame.empty() ? "" : "struct Frame {\n" + frame + "};\n") + "\n";

  std::vector<PrintedKernel> printed;
  for (const outline::Kernel& kernel : port.kernels) {
    printed.push_back(print_kernel(context, port, kernel));
    text += printed.back().definition;
  }
  return text + print_schedule(port, name, printed) + "};\n";
}

}  // namespace avx2cuda::emit
