#include "sample_test.h"

namespace samples {
namespace {

using SineGrid = SampleTest;

TEST_P(SineGrid, MatchesAvxHighwayAndTheFormula) {
  // Near a trough the root turns the polynomial's error of 3e-7 into one of its square root.
  constexpr Tolerance kTolerance = {.absolute = 6e-4, .relative = 0x1p-23};
  for (const auto& [width, height] : {std::pair{0, 3}, {8, 0}, {8, 1}, {24, 5}, {2048, 3}}) {
    SCOPED_TRACE(testing::Message() << width << " x " << height);
    auto ported = random_values<float>(std::size_t{1} * width * height, -1000, 1000);
    auto avx = ported, highway = ported;
    std::vector<double> formula;
    for (const double t : ported) {
      formula.push_back(t + std::sqrt((formula.size() % 2 == 1 ? std::sin(t) : std::cos(t)) + 1));
    }

    PORT(sine_grid)(ported.data(), width, height);
    sine_grid(avx.data(), width, height);
    sine_grid_highway(highway.data(), width, height);
    EXPECT_TRUE(same_bits(ported, avx));
    EXPECT_TRUE(all_near(ported, highway, kTolerance));
    EXPECT_TRUE(all_near(ported, formula, kTolerance));
  }
}

AT_EVERY_WIDTH(SineGrid);

}  // namespace
}  // namespace samples
