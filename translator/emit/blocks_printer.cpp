#include "emit/blocks_printer.h"

#include <llvm/ADT/StringExtras.h>

namespace avx2cuda::emit {
namespace {

std::string reach_text(BodyPrinter& body, const reuse::Reach& reach) {
  std::vector<std::string> strides;
  for (const analysis::Term* stride : reach.strides) strides.push_back(body.term(stride));
  std::string text = "avx2cuda::Reach{" + body.term(reach.first) + ", " +
                     std::to_string(reach.bytes) + ", {" + join(strides) + "}}";
  for (const auto& [stride, count] : reach.loops)
    text += ".over(" + body.term(stride) + ", " + body.term(count) + ")";
  return text;
}

std::string suits_function(BodyPrinter& body, const reuse::Blocks& blocks) {
  std::vector<std::string> conditions;
  for (const analysis::Term* assumption : blocks.assumptions) {
    if (assumption->counters == 0) conditions.push_back(body.term(assumption) + " >= 0");
  }
  for (const reuse::Separation& separation : blocks.separations) {
    std::vector<std::string> reaches;
    for (const reuse::Reach& reach : separation.reaches) reaches.push_back(reach_text(body, reach));
    conditions.push_back(separation.may_be_in_step
                             ? "avx2cuda::are_apart_or_in_step(box, " + join(reaches) + ")"
                             : "avx2cuda::are_apart(box, {" + join(reaches) + "})");
  }
  return "bool suits(const avx2cuda::Box& box) const {\nreturn " +
         (conditions.empty() ? "true" : llvm::join(conditions, " && ")) + ";\n}\n\n";
}

}  // namespace

PrintedBody print_blocks(const Context& context, const outline::Port& port,
                         const outline::Kernel& kernel, std::string& text) {
  const reuse::Blocks& blocks = *kernel.blocks;
  BlocksPrinter printer{context, kernel, blocks, *port.schedule.terms, {context, port, kernel}};
  BodyPrinter& body = printer.body;
  outline::Settings settings = kernel.settings.value();
  const unsigned plain_lanes = std::exchange(settings.lanes, blocks.lanes);

  std::string partial;
  for (const reuse::Node* node : blocks.kept)
    partial += printer.type_of(*node) + " " + printer.name_of(*node) + ";\n";
  const std::string own = print_tiles(printer, std::get<reuse::Tiles>(blocks.form));
  const std::string plainly = device_function("void operator()(" + body.counters() + ")",
                                              body.call(kernel.functions[outline::Kernel::kBody]));
  const std::string suits = suits_function(body, blocks);
  const std::string name = kernel.name + "InBlocks";
  text += comment_lines({"The same, " + blocks.description + "."}) + "struct " + name +
          " {\nusing G = " + group_type(settings, math_name(settings.math)) +
          ";\nstatic constexpr bool follows_modes = " +
          (settings.follows_callers_modes ? "true" : "false") +
          ";\nstatic constexpr int plain_lanes = " + std::to_string(plain_lanes) + ";\n" +
          body.members() + "\n// What an iteration keeps from one part to the next.\nstruct Partial {\n" +
          partial + "};\n\n" + suits + own + "\n" + plainly + "};\n\n";
  return body.finish(name);
}

}  // namespace avx2cuda::emit
