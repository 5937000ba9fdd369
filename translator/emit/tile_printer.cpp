// Prints the attempt of a tile: see <avx2cuda/reuse/tile.h>.
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include "emit/blocks_printer.h"

namespace avx2cuda::emit {
namespace {

using analysis::Term;
using reuse::Node, reuse::Numbers, reuse::Panel, reuse::Spread, reuse::Stretch, reuse::Window;

// A number plus multiples of names.
class Sum {
 public:
  explicit Sum(std::int64_t number = 0) : number_(number) {}

  void add(std::int64_t number) { number_ += number; }
  void add(std::int64_t factor, const std::string& name) {
    if (factor == 0) return;
    text_ += (factor < 0 ? " - " : " + ") +
             (std::abs(factor) == 1 ? name : std::to_string(std::abs(factor)) + " * " + name);
  }
  [[nodiscard]] std::string text() const {
    return number_ == 0 && text_.starts_with(" + ") ? text_.substr(3)
                                                    : std::to_string(number_) + text_;
  }

 private:
  std::int64_t number_;
  std::string text_;
};

class TilePrinter {
 public:
  TilePrinter(BlocksPrinter& printer, const reuse::Tiles& tiles)
      : printer_(printer),
        body_(printer.body),
        terms_(printer.terms),
        tiles_(tiles),
        rank_(printer.kernel.rank) {
    for (const Panel& panel : tiles.panels) {
      for (const auto [k, member] : llvm::enumerate(panel.window->members))
        places_[member.node] = {&panel, k};
    }
  }

  std::string print() {
    std::string code = printer_.opening("tile", [&](std::size_t level) { return count_of(level); });
    code += "using FP = avx2cuda::detail::Quick<G>;\nPartial<G> partials[Blocks::copies];\n";
    if (watches()) code += "bool saw_nan = false;\n";
    if (const std::string fetched = fetches(nullptr); !fetched.empty())
      code += fetched + "tile.wait_for_copies();\n";
    code += stretches(tiles_.stretches);
    code += stores();
    return types() +
           device_function("bool attempt(const Blocks::Tile& tile)", code + "return true;\n");
  }

 private:
  [[nodiscard]] bool watches() const {
    return llvm::any_of(printer_.blocks.functions(), [](const outline::KernelFunction* each) {
      return each->function->watches;
    });
  }

  [[nodiscard]] std::string name_of(const Panel& panel) const {
    return "Panel" + std::to_string(&panel - tiles_.panels.data() + 1);
  }

  [[nodiscard]] std::string types() const {
    std::vector<std::string> levels;
    for (const Spread& spread : llvm::ArrayRef(tiles_.shape.spreads).take_front(rank_)) {
      levels.push_back(llvm::formatv("avx2cuda::Level<{0}, {1}, {2}>", spread.bases, spread.offsets,
                                     spread.has_adjacent_offsets));
    }
    std::string text = llvm::formatv(
        "static constexpr double gain = {0:f1};\nstatic constexpr int plain_lanes = {6};\nusing "
        "Blocks = avx2cuda::Tiles<G, {1}, {2}, {3}, {4}, {5}>;\n",
        tiles_.gain, rank_, tiles_.shape.run, tiles_.shared_bytes, tiles_.resident_blocks,
        join(levels), printer_.kernel.settings.value().lanes);
    for (const Panel& panel : tiles_.panels) {
      text += llvm::formatv(
          "using {0} = avx2cuda::Panel<Blocks::threads, {6}, {7}, {1}, {2}, {3}, {4}, {5}>;\n",
          name_of(panel), panel.end, panel.pitch, panel.period, panel.pad,
          llvm::make_range(panel.rows.begin(), panel.rows.end()), panel.is_in_words, panel.lead);
    }
    return text + "\n";
  }

  // Of a counter, as a Spread has them.
  [[nodiscard]] std::string base_of(std::size_t depth) const {
    return depth < rank_ ? "tile.base[" + std::to_string(depth) + "]"
                         : "base_" + std::to_string(depth);
  }
  [[nodiscard]] std::string offset_of(std::size_t depth) const {
    return depth < rank_ ? "copy.offset[" + std::to_string(depth) + "]"
                         : "offset_" + std::to_string(depth);
  }
  std::string count_of(std::size_t depth, const Node* loop = nullptr) {
    if (depth <= rank_)
      return depth < rank_ ? "tile.count[" + std::to_string(depth) + "]" : "chunk.count";
    const std::string count = body_.term(loop->term);
    return loop->term->is_constant() ? count : "static_cast<int>(" + count + ")";
  }

  [[nodiscard]] std::string start_of(const Panel& panel) const {
    const Window& window = *panel.window;
    Sum start(panel.at);
    if (!window.loops.empty()) {
      start.add(tiles_.buffers_at);
      if (tiles_.shape.buffers > 1)
        start.add(tiles_.buffer_bytes.at(window.loops[0]), "chunk.buffer");
    }
    return "tile.shared" + (start.text() == "0" ? "" : " + " + start.text());
  }

  // A counter that moves backwards starts at the panel's end.
  std::string window_of(const Panel& panel) {
    const Window& window = *panel.window;
    const Term* origin = terms_.advance(window.start, terms_.constant(-panel.lead));
    const auto interval = [&](const Numbers& steps, const Term* unit, std::int64_t lead,
                              std::int64_t own) {
      Sum first(lead);
      Sum end(lead + own);
      for (const auto [depth, step, spread] : llvm::enumerate(steps, panel.spreads)) {
        const Term* index = depth <= rank_ ? terms_.counter(depth) : terms_.constant(0);
        if (step < 0) index = terms_.add(index, spread.extent() - 1);
        origin = terms_.advance(origin, terms_.scale(terms_.multiply(unit, index), step));
        if (step == 0 || spread.extent() == 1) continue;
        Sum& moving = step > 0 ? end : first;
        moving.add(step, count_of(depth, depth < rank_ ? nullptr : window.loops[depth - rank_]));
        moving.add(-step * (step > 0 ? 1 : spread.extent()));
        if (step < 0) end.add(-step * (spread.extent() - 1));
      }
      return first.text() + ", " + end.text();
    };
    const std::string bytes = interval(window.steps, terms_.constant(1), panel.lead, window.bytes);
    std::vector<std::string> axes;
    for (const auto [axis, rows] : llvm::zip(window.axes, panel.rows)) {
      axes.push_back("{" + interval(axis.steps, axis.pitch, 0, axis.rows) + ", " +
                     (rows > 1 ? body_.term(axis.pitch) : "0") + "}");
    }
    return start_of(panel) + ", {" + body_.term(origin) + ", {" + bytes + "}, {" + join(axes) +
           "}}";
  }

  // The first arguments of a panel's `read` and `write`.
  [[nodiscard]] std::string place_in(const Panel& panel, const Window::Member& member) const {
    const Window& window = *panel.window;
    const auto add = [&](const Numbers& steps, std::int64_t scale, Sum& bases, Sum& offsets) {
      for (const auto [depth, step, spread] : llvm::enumerate(steps, panel.spreads)) {
        if (spread.bases > 1) bases.add(scale * step, base_of(depth));
        if (spread.offsets > 1) offsets.add(scale * step, offset_of(depth));
        if (step >= 0) continue;
        bases.add(-scale * step * (spread.bases - 1) * spread.base_step());
        offsets.add(-scale * step * (spread.offsets - 1) * spread.offset_step());
      }
    };
    Sum row(member.row);
    std::int64_t scale = panel.all_rows();
    for (const auto [axis, rows] : llvm::zip(window.axes, panel.rows))
      add(axis.steps, scale /= rows, row, row);
    Sum base;
    Sum offset(panel.lead + member.byte);
    add(window.steps, 1, base, offset);
    return join(std::vector{start_of(panel), row.text(), base.text(), offset.text()});
  }

  // Of the panels that are filled for each chunk of the loop, or else once.
  std::string fetches(const Node* outermost) {
    std::string code;
    for (const Panel& panel : tiles_.panels) {
      const Window& window = *panel.window;
      if (window.writes || (window.loops.empty() ? nullptr : window.loops[0]) != outermost)
        continue;
      for (const Node* loop : window.loops) {
        if (loop != outermost && loop->term->range.low <= 0)
          code += "if (" + body_.term(loop->term) + " > 0) ";
      }
      code += name_of(panel) + "::fetch(" + window_of(panel) + ");\n";
    }
    return code;
  }

  std::string for_each(const std::string& function, const std::string& code) {
    return "tile." + function + "([&](const avx2cuda::Copy& copy, " + body_.counters() +
           ") AVX2CUDA_INLINED {\nauto& partial = partials[copy.number];\n" + code + "});\n";
  }

  std::string piece(const reuse::Piece& piece) {
    const std::string code =
        printer_.piece(piece, "copy.exists", [&](const Node& load) -> std::string {
          if (!places_.contains(&load)) return printer_.load_global(load);
          const auto [panel, k] = places_[&load];
          return llvm::formatv("{0}::read<{1}, G, {2}>({3})", name_of(*panel),
                               printer_.type_of(load), panel->granules[k],
                               place_in(*panel, panel->window->members[k]));
        });
    if (code.empty()) return "";
    return for_each("for_each", piece.code.function->watches
                                    ? "FP fp;\n" + code + "saw_nan |= fp.saw_nan && copy.exists;\n"
                                    : code);
  }

  std::string loop(const Stretch& stretch) {
    const Node& loop = *stretch.loop;
    if (loop.runs_laps()) {
      return llvm::formatv(
          "AVX2CUDA_ROLLED\nfor (int64_t {0} = 0; {0} < {1}; ++{0}) {{\n{2}{3}}\n",
          counter_name(loop.depth), body_.term(loop.term),
          printer_.checks([&](std::size_t level) { return count_of(level); }, true),
          stretches(stretch.body));
    }
    const std::string counter = "const int64_t " + counter_name(loop.depth) + " = ";
    const Spread& spread = tiles_.loops.at(&loop);
    const bool is_outermost = loop.depth == rank_;
    const bool is_whole = loop.term->is_constant() && loop.term->value % spread.offsets == 0;
    const std::string steps = llvm::formatv(
        "avx2cuda::for_each_step<{0}, {1}>({2}, [&](int {3}, int {4}) AVX2CUDA_INLINED "
        "{{\n{5}{6}{3} + {4};\n{7}});\n",
        spread.offsets, is_whole, count_of(loop.depth, &loop), base_of(loop.depth),
        offset_of(loop.depth), counter, is_outermost ? "chunk.first + " : "",
        stretches(stretch.body));
    if (!is_outermost) return steps;
    const std::string with_chunk = "[&](const avx2cuda::Chunk& chunk) AVX2CUDA_INLINED {\n";
    return llvm::formatv("tile.stream<{0}, {1}>({2},\n{3}{4}chunk.first;\n{5}},\n{3}{6}});\n",
                         spread.extent(), tiles_.shape.buffers, body_.term(loop.term), with_chunk,
                         counter, fetches(&loop), steps);
  }

  std::string stretches(const std::vector<Stretch>& list) {
    std::string code;
    for (const Stretch& stretch : list) {
      code += piece(stretch.piece);
      if (stretch.loop != nullptr) code += loop(stretch);
    }
    return code;
  }

  std::string stores() {
    std::string code;
    for (const Node* store : tiles_.stores) {
      std::string how;
      if (places_.contains(store)) {
        const auto [panel, k] = places_[store];
        how = llvm::formatv("{0}::write<G, {1}>({2}", name_of(*panel), panel->granules[k],
                            place_in(*panel, panel->window->members[k]));
      }
      code += printer_.store(*store, how);
    }
    std::string flushes;
    for (const Panel& panel : tiles_.panels) {
      if (panel.window->writes) flushes += name_of(panel) + "::flush(" + window_of(panel) + ");\n";
    }
    // No lane may still have to load what another stores.
    const char* wait = watches()         ? "if (tile.any(saw_nan)) return false;\n"
                       : flushes.empty() ? "G::sync();\n"
                                         : "tile.barrier();\n";
    return wait + for_each("for_each_that_exists", code) +
           (flushes.empty() ? "" : "tile.barrier();\n" + flushes);
  }

  BlocksPrinter& printer_;
  BodyPrinter& body_;
  analysis::Terms& terms_;
  const reuse::Tiles& tiles_;
  unsigned rank_;
  std::map<const Node*, std::pair<const Panel*, std::size_t>> places_;
};

}  // namespace

std::string print_tiles(BlocksPrinter& printer, const reuse::Tiles& tiles) {
  return TilePrinter(printer, tiles).print();
}

}  // namespace avx2cuda::emit
