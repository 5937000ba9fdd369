#include <algorithm>

#include "reuse_test.h"

namespace samples {
namespace {

TEST(ToneCurve, MatchesAvxAndTheFormula) {
  constexpr float kBlack = -0.75f, kWhite = 0.875f, kPeak = 255;
  for (const std::size_t n : lengths_and(70'003)) {
    SCOPED_TRACE(n);
    const auto in = random_values<float>(n, -1, 1);
    std::vector<double> formula;
    for (const double x : in) {
      const double t = std::clamp((x - kBlack) / (kWhite - kBlack), 0.0, 1.0);
      formula.push_back(kPeak * (3 * t * t - 2 * t * t * t));
    }
    for (const bool in_place : {false, true}) {
      const auto run = [&](auto function) {
        auto out = in_place ? in : std::vector<float>(n, kUnwritten);
        function(in_place ? out.data() : in.data(), out.data(), n, kBlack, kWhite, kPeak);
        return out;
      };
      EXPECT_TRUE(all_near(OUTPUT_OF_ALL(tone_curve, run), formula, {0, 0x1p-20}));
    }
  }
}

}  // namespace
}  // namespace samples
