#include "reuse/form.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

namespace avx2cuda::reuse {
namespace {

std::string text_of(const TileShape& shape) {
  std::vector<std::string> spreads;
  for (const Spread& spread : shape.spreads) {
    spreads.push_back(std::to_string(spread.bases) + (spread.has_adjacent_offsets ? "x" : "/") +
                      std::to_string(spread.offsets));
  }
  const llvm::ArrayRef all(spreads);
  return "tiles lanes=" + std::to_string(shape.lanes) +
         " levels=" + llvm::join(all.take_front(shape.rank), ",") +
         (all.size() > shape.rank ? " loops=" + llvm::join(all.drop_front(shape.rank), ",") : "") +
         " run=" + std::to_string(shape.run) + " buffers=" + std::to_string(shape.buffers) +
         (shape.stages_stores ? " stores=staged" : " stores=direct");
}

std::string counted(std::int64_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

}  // namespace

std::string text_of(const Form& form) {
  if (const auto* shape = std::get_if<TileShape>(&form)) return text_of(*shape);
  const auto* rows = std::get_if<RowShape>(&form);
  return rows != nullptr ? "rows steps=" + std::to_string(rows->steps_of_group) : "plain";
}

std::optional<Form> parse_form(std::string_view text) {
  TileShape shape;
  RowShape rows;
  llvm::SmallVector<llvm::StringRef> words;
  llvm::SplitString(text, words);
  for (const llvm::StringRef word : words) {
    const auto [name, value] = word.split('=');
    if (name == "steps") value.getAsInteger(10, rows.steps_of_group);
    if (name == "lanes") value.getAsInteger(10, shape.lanes);
    if (name == "run") value.getAsInteger(10, shape.run);
    if (name == "buffers") value.getAsInteger(10, shape.buffers);
    if (name == "stores") shape.stages_stores = value == "staged";
    if (name != "levels" && name != "loops") continue;
    for (llvm::StringRef each : llvm::split(value, ',')) {
      Spread& spread = shape.spreads.emplace_back();
      each.consumeInteger(10, spread.bases);
      spread.has_adjacent_offsets = each.starts_with('x');
      each.substr(1).getAsInteger(10, spread.offsets);
    }
    if (name == "levels") shape.rank = shape.spreads.size();
  }
  // Whatever was not understood is missing from the form's own text.
  for (const Form& form : std::initializer_list<Form>{Plainly{}, rows, shape}) {
    if (text_of(form) == llvm::join(words, " ")) return form;
  }
  return std::nullopt;
}

std::string describe(const Blocks& blocks) {
  const std::string lanes = counted(blocks.lanes, "lane") +
                            (blocks.has_idioms ? ", with packed integer instructions" : "");
  if (const auto* rows = std::get_if<Rows>(&blocks.form)) {
    const bool keeps =
        llvm::any_of(rows->sweeps, [](const Sweep& sweep) { return !sweep.forwarded.empty(); });
    return std::string("in a block for each iteration") +
           (keeps ? ", which keeps its row on chip" : "") + ", at " + lanes;
  }
  const auto& tiles = std::get<Tiles>(blocks.form);
  std::vector<std::string> sides;
  std::int64_t copies = 1;
  for (const Spread& spread : llvm::ArrayRef(tiles.shape.spreads).take_front(tiles.shape.rank)) {
    sides.push_back(std::to_string(spread.extent()));
    copies *= spread.offsets;
  }
  return llvm::formatv("in tiles of {0} iterations, {1} for each group of {2}{3}",
                       llvm::join(sides, " by "), copies, lanes,
                       tiles.panels.empty() ? ""
                                            : ", through " + counted(tiles.shared_bytes, "byte") +
                                                  " of shared memory");
}

}  // namespace avx2cuda::reuse
