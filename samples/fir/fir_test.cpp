#include "reuse_test.h"

namespace samples {
namespace {

TEST(Fir, MatchesAvxAndTheFormula) {
  for (const int tap_count : {0, 1, 5, 64, 71}) {
    for (const std::size_t n : lengths_and(5003)) {
      SCOPED_TRACE(testing::Message() << n << " outputs, " << tap_count << " taps");
      const auto in = random_values<float>(n == 0 ? 0 : n + tap_count - 1, -1, 1);
      const auto taps = random_values<float>(tap_count, -1, 1, 2);
      std::vector<double> formula(n);
      for (std::size_t i = 0; i < n; ++i) {
        for (int k = 0; k < tap_count; ++k) formula[i] += double{taps[k]} * in[i + k];
      }
      const auto run = [&](auto function) {
        std::vector<float> out(n, kUnwritten);
        function(in.data(), taps.data(), out.data(), n, tap_count);
        return out;
      };
      EXPECT_TRUE(all_near(OUTPUT_OF_ALL(fir_filter, run), formula, {0x1p-22 * tap_count}));
    }
  }
}

}  // namespace
}  // namespace samples
