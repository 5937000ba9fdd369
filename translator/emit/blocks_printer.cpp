#include "emit/blocks_printer.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "dataflow/affine.h"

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

std::string BlocksPrinter::opening(const std::string& team,
                                   const std::function<std::string(std::size_t)>& count) {
  std::string code;
  for (unsigned level = 0; level < kernel.rank; ++level)
    code += "const int64_t " + counter_name(level) + " = " + team + ".first[" +
            std::to_string(level) + "];\n";
  return code + checks(count, false);
}

std::string BlocksPrinter::checks(const std::function<std::string(std::size_t)>& count,
                                  bool of_lap) {
  std::vector<std::string> failures;
  for (const analysis::Term* assumption : blocks.assumptions) {
    if (assumption->counters == 0 || assumption->counts_at(dataflow::kLapDepth) != of_lap) continue;
    std::string lowest = body.term(assumption);
    const auto form =
        dataflow::affine_in_plane(terms, assumption, kernel.rank, kernel.rank).value();
    for (const auto [level, stride] : llvm::enumerate(form.strides)) {
      if (count && stride->range.low < 0)
        lowest += " + avx2cuda::lowest_move(" + body.term(stride) + ", " + count(level) + ")";
    }
    failures.push_back(lowest + " < 0");
  }
  if (failures.empty()) return "";
  return "// The source does something else near an edge.\nif (" + llvm::join(failures, " || ") +
         ") return false;\n";
}

std::string BlocksPrinter::load_global(const reuse::Node& load) {
  return "avx2cuda::load_global<" + type_of(load) + ", G>(" + body.term(load.term) + ")";
}

std::string BlocksPrinter::store(const reuse::Node& store, const std::string& how) {
  return (store.condition != nullptr ? "if (partial." + name_of(*store.condition) + ") " : "") +
         (how.empty() ? "avx2cuda::store_global<G>(" + body.term(store.term) : how) + ", partial." +
         name_of(store) + ");\n";
}

std::string BlocksPrinter::piece(const reuse::Piece& piece, const std::string& exists,
                                 const std::function<std::string(const reuse::Node&)>& supply) {
  if (piece.code.function == nullptr) return "";
  std::string code;
  for (const reuse::Node* node : piece.supplied)
    code += "const auto " + name_of(*node) + " = " + supply(*node) + ";\n";
  if (std::ranges::count(piece.code.bindings, "exists", &outline::Binding::name) != 0)
    code += "const bool exists = " + exists + ";\n";
  return code + body.call(piece.code);
}

PrintedBody print_blocks(const Context& context, const outline::Port& port,
                         const outline::Kernel& kernel, std::string& text) {
  const reuse::Blocks& blocks = *kernel.reuse.blocks;
  BlocksPrinter printer{context, kernel, blocks, *port.schedule.terms, {context, port, kernel}};
  BodyPrinter& body = printer.body;
  outline::Settings settings = kernel.settings.value();
  settings.lanes = blocks.lanes;

  std::string partial;
  for (const reuse::Node* node : blocks.kept)
    partial += printer.type_of(*node) + " " + printer.name_of(*node) + ";\n";
  const auto* tiles = std::get_if<reuse::Tiles>(&blocks.form);
  const std::string own = tiles != nullptr
                              ? print_tiles(printer, *tiles)
                              : print_rows(printer, std::get<reuse::Rows>(blocks.form));
  const std::string plainly = device_function("void operator()(" + body.counters() + ")",
                                              body.call(kernel.functions[outline::Kernel::kBody]));
  const std::string suits = suits_function(body, blocks);
  const std::string name = kernel.name + "InBlocks";
  text += comment_lines({"The same, " + kernel.reuse.description + "."}) + "struct " + name +
          " {\nusing G = " + group_type(settings, math_name(settings.math)) +
          ";\nstatic constexpr bool follows_modes = " +
          (settings.follows_callers_modes ? "true" : "false") + ";\n" + body.members() +
          "\n// What an iteration keeps from one part to the next.\ntemplate <class G>\nstruct "
          "Partial {\n" +
          partial + "};\n\n" + suits + own + "\n" + plainly + "};\n\n";
  return body.finish(name);
}

}  // namespace avx2cuda::emit
