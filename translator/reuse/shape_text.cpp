#include "reuse/shape_text.h"

#include <llvm/ADT/StringExtras.h>

namespace avx2cuda::reuse {

std::string text_of(const TileShape& shape, unsigned rank) {
  std::vector<std::string> spreads;
  for (const Spread& spread : shape.spreads) {
    spreads.push_back(std::to_string(spread.bases) + (spread.has_adjacent_offsets ? "x" : "/") +
                      std::to_string(spread.offsets));
  }
  const llvm::ArrayRef all(spreads);
  return "lanes=" + std::to_string(shape.lanes) + " levels=" + llvm::join(all.take_front(rank), ",") +
         (all.size() > rank ? " loops=" + llvm::join(all.drop_front(rank), ",") : "") +
         " run=" + std::to_string(shape.run) + " buffers=" + std::to_string(shape.buffers) +
         (shape.stages_stores ? " stores=staged" : " stores=direct");
}

std::optional<TileShape> parse_tile_shape(std::string_view text, unsigned rank) {
  TileShape shape;
  llvm::SmallVector<llvm::StringRef> words;
  llvm::SplitString(text, words);
  for (const llvm::StringRef word : words) {
    const auto [name, value] = word.split('=');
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
  }
  // Whatever was not understood is missing from the shape's own text.
  if (shape.spreads.size() < rank || text_of(shape, rank) != llvm::join(words, " "))
    return std::nullopt;
  return shape;
}

}  // namespace avx2cuda::reuse
