#include "emit/runner_printer.h"

#include <llvm/Support/FormatVariadic.h>

namespace avx2cuda::emit {

using outline::Kernel;

std::string runner_header(const Kernel& kernel) {
  if (!kernel.has_runner()) return "";
  return kernel.loop->skim ? "skim.h" : kernel.loop->scatter ? "scatter.h" : "residues.h";
}

std::string print_body_for_runner(const Kernel& kernel, BodyPrinter& body) {
  const auto member = [&](const std::string& head, const std::string& more, std::size_t part,
                          const std::string& first = "", const std::string& last = "") {
    return device_function(head + "(" + body.counters() + more + ")",
                           first + body.call(kernel.functions[part]) + last);
  };
  std::string text;
  if (kernel.loop->skim) {
    text = "using Runner = avx2cuda::SkimRunner;\n\n" + member("void start", "", Kernel::kStart);
    text += member("bool changes_nothing", ", [[maybe_unused]] bool is_real", Kernel::kOther,
                   "bool is_idle = false;\n", "return is_idle;\n");
    return text + member("void operator()", "", Kernel::kBody);
  }
  if (const auto& residues = kernel.loop->residues) {
    text = llvm::formatv(
        "using Runner = avx2cuda::ResidueRunner;\nstatic constexpr int cells = {0}, least_leaf = "
        "{1};\n"
        "static constexpr uint64_t modulus = {2};\n\n",
        kernel.loop->reductions.size(), residues->least_leaf, residues->modulus);
    text += member("void start", ", uint64_t* state", Kernel::kStart);
    text += member("void operator()", ", uint64_t* state", Kernel::kBody);
    return text + member("void finish", ", uint64_t* state", Kernel::kOther);
  }
  const choose::Scatter& scatter = kernel.loop->scatter.value();
  text = llvm::formatv(
      "using Runner = avx2cuda::ScatterRunner;\nstatic constexpr uint64_t forms = {0:x}, "
      "common_forms = {1:x};\n"
      "static constexpr int64_t fixed_records = {2};\n\n",
      scatter.forms, scatter.common_forms, scatter.fixed_records);
  text += member("void start", "", Kernel::kStart);
  text += member("void operator()", ", void* records", Kernel::kBody);
  if (scatter.fixed_records > 0) return text;
  text +=
      member("int64_t records_of", "", Kernel::kOther, "int64_t count = 0;\n", "return count;\n");
  return text + member("void whole", "", Kernel::kWhole);
}

}  // namespace avx2cuda::emit
