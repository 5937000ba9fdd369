#include <algorithm>
#include <tuple>

#include "reuse_test.h"

namespace samples {
namespace {

struct Search {
  int width, height, range;
  // Two grey levels make equal costs common.
  int levels = 256;
  std::vector<std::uint8_t> frame = random_values<std::uint8_t>(width * height, 0, levels);
  std::vector<std::uint8_t> reference = random_values<std::uint8_t>(width * height, 0, levels, 2);

  // Each block's dx, dy and cost.
  std::vector<int> operator()(decltype(&match_blocks) match) const {
    std::vector<Motion> motions(width / 16 * (height / 16), {-99, -99, -99});
    match(frame.data(), reference.data(), motions.data(), width, height, range);
    std::vector<int> fields;
    for (const Motion& m : motions) fields.insert(fields.end(), {m.dx, m.dy, m.cost});
    return fields;
  }

  int cost(int x, int y, int dx, int dy) const {
    int sum = 0;
    for (int i = 0; i < 256; ++i) {
      const int pixel = (y + i / 16) * width + x + i % 16;
      sum += std::abs(frame[pixel] - reference[pixel + dy * width + dx]);
    }
    return sum;
  }

  std::vector<int> by_formula() const {
    std::vector<int> fields;
    for (int y = 0; y + 16 <= height; y += 16) {
      for (int x = 0; x + 16 <= width; x += 16) {
        std::tuple best(cost(x, y, 0, 0), 0, 0);
        for (int dy = -y; y + dy + 16 <= height; ++dy) {
          for (int dx = -x; x + dx + 16 <= width; ++dx) {
            if (std::abs(dx) > range || std::abs(dy) > range) continue;
            best = std::min(best, {cost(x, y, dx, dy), dy, dx});
          }
        }
        fields.insert(fields.end(), {std::get<2>(best), std::get<1>(best), std::get<0>(best)});
      }
    }
    return fields;
  }
};

TEST(BlockMatching, MatchesAvxAndTheFormula) {
  for (const Search& search : {Search{0, 0, 2},
                               {1, 1, 2},
                               {40, 15, 2},
                               {16, 16, 3},
                               {48, 32, 0},
                               {37, 35, 1},
                               {53, 50, 3, 2},
                               {83, 50, 8}}) {
    SCOPED_TRACE(testing::Message()
                 << search.width << " x " << search.height << ", range " << search.range);
    EXPECT_TRUE(same_bits(OUTPUT_OF_ALL(match_blocks, search), search.by_formula()));
  }
}

}  // namespace
}  // namespace samples
