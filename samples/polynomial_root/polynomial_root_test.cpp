#include "reuse_test.h"

namespace samples {
namespace {

// The rounds converge, so only the low counts would show a lost one.
TEST(PolynomialRoot, MatchesAvxAndTheFormula) {
  for (const int rounds : {0, 1, 5, 50}) {
    for (const std::size_t n : lengths_and(5003)) {
      SCOPED_TRACE(testing::Message() << n << " floats, " << rounds << " rounds");
      const auto in = random_values<float>(n, 0, 1);
      std::vector<double> formula;
      for (const double x : in) {
        double y = x;
        for (int round = 0; round < rounds; ++round) {
          y = std::sqrt(x + y / 2 + y * y / 4 - y * y * y / 8);
        }
        formula.push_back(y);
      }
      const auto run = [&](auto function) {
        std::vector<float> out(n, kUnwritten);
        function(in.data(), out.data(), n, rounds);
        return out;
      };
      EXPECT_TRUE(all_near(OUTPUT_OF_ALL(polynomial_root, run), formula, {0, 0x1p-21}));
    }
  }
}

}  // namespace
}  // namespace samples
