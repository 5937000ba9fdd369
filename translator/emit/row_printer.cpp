// Prints the attempt of a row: see <avx2cuda/reuse/row.h>.
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include <set>

#include "dataflow/affine.h"
#include "emit/blocks_printer.h"

namespace avx2cuda::emit {
namespace {

using reuse::Node, reuse::Stretch, reuse::Sweep;

bool watches(const reuse::Piece& piece) {
  return piece.code.function != nullptr && piece.code.function->watches;
}

bool watches(const std::vector<Stretch>& stretches) {
  return llvm::any_of(
      stretches, [](const Stretch& each) { return watches(each.piece) || watches(each.body); });
}

class RowPrinter {
 public:
  RowPrinter(BlocksPrinter& printer, const reuse::Rows& rows)
      : printer_(printer),
        body_(printer.body),
        rows_(rows),
        counter_(counter_name(printer.kernel.rank)) {}

  std::string print() {
    std::string code = printer_.opening("row", nullptr) + "using FP = G;\nPartial<G> partial;\n";
    for (const Sweep& sweep : rows_.sweeps) {
      code += printer_.piece(sweep.before, "true",
                             [&](const Node& load) { return printer_.load_global(load); });
      if (sweep.loads_before) code += "row.barrier();\n";
      if (!sweep.stores_before.empty()) {
        code += "if (row.is_first_group()) {\n";
        for (const Node* store : sweep.stores_before) code += printer_.store(*store);
        code += sweep.loop != nullptr ? "}\nrow.barrier();\n" : "}\n";
      }
      if (sweep.loop != nullptr) code += loop(sweep);
    }
    return types() +
           device_function("bool attempt(const Blocks::Row& row)", code + "return true;\n");
  }

 private:
  std::string types() {
    const analysis::Term* longest = nullptr;
    for (const Sweep& sweep : rows_.sweeps) {
      const analysis::Term* count = sweep.loop != nullptr ? sweep.loop->term : longest;
      longest = longest == nullptr
                    ? count
                    : printer_.terms.select(printer_.terms.less(longest, count), count, longest);
    }
    std::vector<std::string> slots;
    for (const reuse::Rows::Slot& slot : rows_.slots) {
      slots.push_back(
          "{" +
          join(std::vector{body_.term(slot.steps), std::to_string(slot.bytes),
                           std::to_string(slot.first_sweep), std::to_string(slot.last_sweep)}) +
          "}");
    }
    return llvm::formatv(
        "static constexpr int step_vectors = {0};\nusing Blocks = avx2cuda::Rows<G, {1}, {2}, {3}, "
        "{4}, {5}>;\n"
        "Blocks::Slots slots() const {{ return {6}; }\n\n",
        rows_.step_vectors, printer_.kernel.rank, rows_.cell_bytes, slots.size(),
        rows_.steps_of_group, rows_.resident_blocks,
        "{" + body_.term(longest) + ", {" + join(slots) + "}}");
  }

  static std::string slot_of(const Sweep& sweep, const Node& node) {
    return "row.slot(" + std::to_string(sweep.slots.at(&node)) + ")";
  }

  [[nodiscard]] std::string read(const Node& node, const std::string& at,
                                 const std::string& step) const {
    return "row.read<" + printer_.type_of(node) + ", G>(" + at + ", " + step + ")";
  }
  [[nodiscard]] std::string write(const Node& node, const std::string& at,
                                  const std::string& step) const {
    return "row.write<G>(" + at + ", " + step + ", partial." + printer_.name_of(node) + ");\n";
  }
  [[nodiscard]] std::string from_cell(const Sweep& sweep, const Node& node,
                                      const std::string& buffer) const {
    return "partial." + printer_.name_of(node) + " = " +
           read(node, std::to_string(sweep.cells.at(&node)), buffer) + ";\n";
  }

  // `failed` says whether it has left a NaN that nothing has watched.
  static std::string speculated(const std::string& code, const std::string& failed, bool is_alone) {
    return std::string("avx2cuda::speculate<G") + (is_alone ? ", true" : "") +
           ">([&](auto& fp) AVX2CUDA_INLINED {\nusing FP = "
           "avx2cuda::PassOf<decltype(fp)>;\n" +
           code + (failed.empty() ? "" : "return " + failed + ";\n") + "});\n";
  }

  std::string fetches(const Sweep& sweep) {
    const auto fetch = [&](const reuse::Nodes& loads) {
      std::string code;
      for (const Node* load : loads) {
        const auto form =
            dataflow::affine_form(printer_.terms, load->term, sweep.loop->depth + 1).value();
        code += llvm::formatv("row.fetch<{0}>({1}, {2}, {3}, chunk);\n", load->bytes(),
                              slot_of(sweep, *load), body_.term(load->term),
                              body_.term(form.strides.back()));
      }
      return code;
    };
    const std::string wait = "row.wait_for_copies();\n";
    std::string code = "const int64_t " + counter_ + " = chunk.first;\n" + fetch(sweep.fetched);
    if (!sweep.forwarded.empty())
      code += "if (!row.keeps) {\n" + fetch(sweep.forwarded) + (sweep.fetched.empty() ? wait : "") +
              "}\n";
    return sweep.fetched.empty() ? code : code + wait;
  }

  std::string stretches(const Sweep& sweep, const std::vector<Stretch>& list) {
    std::string code;
    for (const Stretch& stretch : list) {
      const std::string piece = printer_.piece(stretch.piece, "true", [&](const Node& load) {
        const bool has_slot =
            sweep.slots.contains(&load) && !llvm::is_contained(sweep.saved, &load);
        return has_slot ? read(load, slot_of(sweep, load), "step") : printer_.load_global(load);
      });
      code += list.size() > 1 && !piece.empty() ? "{\n" + piece + "}\n" : piece;
      if (stretch.loop == nullptr) continue;
      code += llvm::formatv("for (int64_t {0} = 0; {0} < {1}; ++{0}) {{\n{2}}\n",
                            counter_name(stretch.loop->depth), body_.term(stretch.loop->term),
                            stretches(sweep, stretch.body));
    }
    return code;
  }

  std::string terms(const Sweep& sweep) {
    std::string code = stretches(sweep, sweep.terms);
    if (code.empty()) return "";
    if (sweep.speculates)
      code = speculated(code, watches(sweep.terms) ? "false" : "", sweep.has_lanewise_terms);
    // With vectors of one size, each lane writes only what it has read itself.
    std::set<std::int64_t> sizes;
    dataflow::for_each_node(sweep.loop->body, [&](const Node& node, const reuse::Nodes&) {
      if (node.is(Node::Kind::Load) || node.is(Node::Kind::Store) || sweep.slots.contains(&node))
        sizes.insert(node.type->is(ir::TypeKind::Vector) &&
                             (node.is_plain_access() || node.is(Node::Kind::Compute))
                         ? node.bytes()
                         : 0);
    });
    if (sizes.size() > 1 || sizes.contains(0)) code += "G::sync();\n";
    for (const Node* value : sweep.saved) code += write(*value, slot_of(sweep, *value), "step");
    for (const Node* store : sweep.stores)
      code += (llvm::is_contained(sweep.overwritten, store) ? "if (!row.keeps) " : "") +
              printer_.store(*store);
    return "row.for_each_step(chunk, [&](int step) AVX2CUDA_INLINED {\nconst int64_t " + counter_ +
           " = chunk.first + step;\n" + code + "});\n";
  }

  static std::string condensing(const Sweep& sweep) {
    if (sweep.extremes.empty()) return "";
    std::string code = "bool is_in_doubt = false;\n";
    for (const auto& [term, meaning] : sweep.extremes) {
      code += llvm::formatv("is_in_doubt |= row.condense<{0}, {1}, {2}>({3}, {4}, chunk);\n",
                            meaning.bytes == 4 ? "float" : "double", term->bytes(),
                            meaning.kind == ir::Meaning::Kind::Max, slot_of(sweep, *term),
                            sweep.cells.at(term));
    }
    return code + "const bool is_in_order = row.any(is_in_doubt);\n";
  }

  std::string fold(const Sweep& sweep) {
    std::string code;
    std::string results;
    for (const Node* input : sweep.fold_inputs) code += from_cell(sweep, *input, "0");
    for (const Node* carried : sweep.loop->carried) {
      code += from_cell(sweep, *carried, "chunk.buffer");
      results += write(*carried, std::to_string(sweep.cells.at(carried)), "1 - chunk.buffer");
    }
    const auto in_order_or = [&](const std::string& condensed, const std::string& whole) {
      return sweep.extremes.empty() ? whole : "(is_in_order ? " + whole + " : " + condensed + ")";
    };
    const auto supply = [&](const Node& term) {
      const std::string cell = sweep.extremes.empty() ? "" : std::to_string(sweep.cells.at(&term));
      return read(term, in_order_or(cell, slot_of(sweep, term)), "step");
    };
    code += std::string(sweep.speculates ? "AVX2CUDA_PARTLY_UNROLLED" : "AVX2CUDA_ROLLED") +
            "\nfor (int step = 0; step < " +
            in_order_or("avx2cuda::kCondensedSteps", "chunk.count") +
            "; ++step) {\nconst int64_t " + counter_ + " = chunk.first + step;\n" +
            printer_.piece(sweep.fold, "true", supply) + "}\n";
    std::vector<std::string> nans;
    for (const Node* carried : sweep.fold_nans)
      nans.push_back("partial." + printer_.name_of(*carried));
    if (sweep.speculates)
      code = speculated(code,
                        !nans.empty()         ? "avx2cuda::any_nan(" + join(nans) + ")"
                        : watches(sweep.fold) ? "false"
                                              : "",
                        sweep.fold_lanes != 0);
    const std::string group =
        sweep.fold_lanes == 0
            ? "G"
            : "avx2cuda::Group<" + std::to_string(sweep.fold_lanes) + ", G::math>";
    return condensing(sweep) + "row.fold<" + group +
           ">([&](auto group) AVX2CUDA_INLINED {\nusing G = decltype(group);\n" +
           (sweep.speculates ? "" : "using FP = G;\n") + "Partial<G> partial;\n" + code + results +
           "});\n";
  }

  std::string loop(const Sweep& sweep) {
    const Node& loop = *sweep.loop;
    const std::string count = body_.term(loop.term);
    const std::string shared_out = terms(sweep);
    std::string chunk = fetches(sweep) + shared_out;
    const auto sweep_of = [&](const std::string& code) {
      return "row.sweep(" + count + ", [&](const avx2cuda::Chunk& chunk) AVX2CUDA_INLINED {\n" +
             code + "row.barrier();\n});\n";
    };
    if (loop.carried.empty()) return sweep_of(chunk);
    std::string code = "if (" + count + " > 0) {\nif (row.is_first_group()) {\n";
    for (const Node* value : llvm::concat<Node* const>(loop.carried, sweep.fold_inputs))
      code += write(*value, std::to_string(sweep.cells.at(value)), "0");
    if (!shared_out.empty() || sweep.fetched.empty()) chunk += "row.barrier();\n";
    code += "}\nconst int buffer = " + sweep_of(chunk + fold(sweep));
    for (const Node* carried : loop.carried) code += from_cell(sweep, *carried, "buffer");
    return code + "}\n";
  }

  BlocksPrinter& printer_;
  BodyPrinter& body_;
  const reuse::Rows& rows_;
  std::string counter_;
};

}  // namespace

std::string print_rows(BlocksPrinter& printer, const reuse::Rows& rows) {
  return RowPrinter(printer, rows).print();
}

}  // namespace avx2cuda::emit
