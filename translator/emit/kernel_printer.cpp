#include "emit/kernel_printer.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

#include "emit/blocks_printer.h"
#include "emit/carry_printer.h"
#include "emit/runner_printer.h"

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
      : types_(context.qualified_types),
        kernel_(kernel),
        settings_(kernel.settings.value()),
        body_(context, port, kernel) {}

  PrintedKernel print() {
    const std::string functions = kernel_.has_runner()     ? print_body_for_runner(kernel_, body_)
                                  : kernel_.keeps_shares() ? sharing_body()
                                                           : plain_body();
    printed_.definition = "// " + inert_location(kernel_.location) + "\n";
    printed_.plain = body_.finish(define(kernel_.name, settings_, functions));
    if (settings_.has_guarded_twin) {
      printed_.definition += "// The same, for plain host memory.\n";
      printed_.guarded = body_.finish(
          define("Guarded" + kernel_.name, {.addressing = Addressing::Guarded}, functions));
    }
    return printed_;
  }

 private:
  // Gives its type. The launcher makes a second instance of a template, for a caller with other
  // modes.
  std::string define(const std::string& name, const outline::Settings& layout,
                     const std::string& functions) {
    const bool is_template = settings_.follows_callers_modes;
    const std::string math = math_name(settings_.math);
    printed_.definition +=
        std::string(is_template ? "template <avx2cuda::Math avx2cuda_math>\n" : "") + "struct " +
        name + " {\nusing G = " + group_type(layout, is_template ? "avx2cuda_math" : math) + ";\n" +
        (settings_.loads_in_loop ? "static constexpr bool loads_in_loop = true;\n" : "") +
        body_.members() + "\n" + functions + "};\n\n";
    return name + (is_template ? "<" + math + ">" : "");
  }

  std::string plain_body() {
    return device_function("void operator()(" + body_.counters() + ")", call(Kernel::kBody));
  }

  std::string sharing_body() {
    std::string shares;
    for (const ir::Variable* share : kernel_.shares)
      shares += types_.pointee(*share->type, Form::Register) + " " + share->name + ";\n";
    if (kernel_.carry) return print_carrying_body(types_, kernel_, *kernel_.carry, shares, body_);
    std::string text = "struct Partial {\n" + shares + "};\nstatic constexpr bool ordered = " +
                       std::string(kernel_.is_ordered ? "true" : "false") + ";\n\n";
    text += device_function("Partial identity()",
                            "Partial partial{};\n" + call(Kernel::kIdentity) + "return partial;\n");
    text += device_function("void operator()(Partial& partial, " + body_.counters() + ")",
                            call(Kernel::kBody));
    text += device_function("Partial combine(Partial partial, const Partial& later)",
                            call(Kernel::kCombine) + "return partial;\n");
    return text + device_function("void finish(Partial partial)", call(Kernel::kFinish));
  }

  std::string call(Kernel::Part part) { return body_.call(kernel_.functions[part]); }

  const TypeNames& types_;
  const Kernel& kernel_;
  const outline::Settings& settings_;
  BodyPrinter body_;
  PrintedKernel printed_;
};

}  // namespace

PrintedKernel print_kernel(const Context& context, const outline::Port& port,
                           const Kernel& kernel) {
  PrintedKernel printed = KernelPrinter(context, port, kernel).print();
  if (kernel.reuse.blocks)
    printed.in_blocks = print_blocks(context, port, kernel, printed.definition);
  return printed;
}

}  // namespace avx2cuda::emit
