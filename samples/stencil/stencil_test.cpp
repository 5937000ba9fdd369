#include "sample_test.h"

namespace samples {
namespace {

using Stencil = SampleTest;

TEST_P(Stencil, MatchesAvxHighwayAndTheFormulaAndLeavesTheBorder) {
  constexpr float kRate = 0.2f, kBorder = -7.0f;
  for (const auto& [width, height] :
       {std::pair{0, 0}, {2, 5}, {20, 2}, {3, 3}, {9, 4}, {10, 4}, {11, 4}, {64, 9}, {203, 17}}) {
    SCOPED_TRACE(testing::Message() << width << " x " << height);
    const auto in = random_values<float>(std::size_t{1} * width * height, -1, 1);
    std::vector<float> ported(in.size(), kBorder), avx = ported, highway = ported;
    std::vector<double> formula(in.size(), kBorder);
    for (int y = 1; y < height - 1; ++y) {
      for (int i = y * width + 1; i < (y + 1) * width - 1; ++i) {
        const double around = 0.0 + in[i - 1] + in[i + 1] + in[i - width] + in[i + width];
        formula[i] = in[i] + kRate * (around - 4.0 * in[i]);
      }
    }

    PORT(diffuse)(in.data(), ported.data(), width, height, kRate);
    diffuse(in.data(), avx.data(), width, height, kRate);
    diffuse_highway(in.data(), highway.data(), width, height, kRate);
    EXPECT_TRUE(same_bits(ported, avx));
    EXPECT_TRUE(all_near(ported, highway, {1e-6}));
    EXPECT_TRUE(all_near(ported, formula, {1e-6}));
  }
}

AT_EVERY_WIDTH(Stencil);

}  // namespace
}  // namespace samples
