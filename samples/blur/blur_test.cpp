#include "reuse_test.h"

namespace samples {
namespace {

TEST(Blur, MatchesAvxAndTheFormula) {
  struct Shape {
    int width, height;
  };
  for (const Shape s :
       {Shape{0, 0}, {0, 5}, {1, 1}, {40, 2}, {3, 3}, {17, 4}, {18, 4}, {64, 9}, {403, 101}}) {
    SCOPED_TRACE(testing::Message() << s.width << " x " << s.height);
    const auto in = random_values<std::uint8_t>(s.width * s.height, 0, 256);
    const std::vector<std::uint8_t> before(in.size(), 7);
    auto formula = before;
    for (int y = 1; y < s.height - 1; ++y) {
      for (int x = 1; x < s.width - 1; ++x) {
        double mean = 0;
        for (const int dy : {-1, 0, 1}) {
          for (const int dx : {-1, 0, 1}) {
            mean += in[(y + dy) * s.width + x + dx] * (2 - dx * dx) * (2 - dy * dy) / 16.0;
          }
        }
        formula[y * s.width + x] = static_cast<std::uint8_t>(std::lround(mean));
      }
    }
    const auto run = [&](auto function) {
      auto out = before;
      function(in.data(), out.data(), s.width, s.height);
      return out;
    };
    EXPECT_TRUE(same_bits(OUTPUT_OF_ALL(blur3x3, run), formula));
  }
}

}  // namespace
}  // namespace samples
