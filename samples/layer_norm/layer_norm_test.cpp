#include "reuse_test.h"

namespace samples {
namespace {

TEST(LayerNorm, MatchesAvxAndTheFormula) {
  constexpr float kEpsilon = 1e-5f;
  struct Shape {
    int rows, columns;
  };
  for (const Shape s : {Shape{0, 8}, {3, 0}, {1, 1}, {5, 7}, {37, 64}, {2, 4096}, {70, 1003}}) {
    SCOPED_TRACE(testing::Message() << s.rows << " x " << s.columns);
    const auto in = random_values<float>(s.rows * s.columns, -1, 3);
    const auto gain = random_values<float>(s.columns, -1, 1, 2);
    const auto bias = random_values<float>(s.columns, -1, 1, 3);
    std::vector<double> formula;
    for (int r = 0; r < s.rows; ++r) {
      const float* x = in.data() + r * s.columns;
      double mean = 0, variance = 0;
      for (int i = 0; i < s.columns; ++i) mean += double{x[i]} / s.columns;
      for (int i = 0; i < s.columns; ++i) variance += std::pow(x[i] - mean, 2) / s.columns;
      for (int i = 0; i < s.columns; ++i) {
        formula.push_back((x[i] - mean) / std::sqrt(variance + kEpsilon) * gain[i] + bias[i]);
      }
    }
    for (const bool in_place : {false, true}) {
      const auto run = [&](auto function) {
        auto out = in_place ? in : std::vector<float>(in.size(), kUnwritten);
        function(in_place ? out.data() : in.data(), gain.data(), bias.data(), out.data(), s.rows,
                 s.columns, kEpsilon);
        return out;
      };
      EXPECT_TRUE(all_near(OUTPUT_OF_ALL(layer_norm, run), formula, {0x1p-18}));
    }
  }
}

}  // namespace
}  // namespace samples
