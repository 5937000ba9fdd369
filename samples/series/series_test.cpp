#include "sample_test.h"

namespace samples {
namespace {

using Series = SampleTest;

// x86 promises 1.5 * 2^-12 for its estimates, and a Newton step squares that. Each gets a rounding.
constexpr Tolerance kRounded = {.relative = 0x1p-24};
constexpr Tolerance kEstimated = {.relative = 0x1.8p-12 + 0x1p-23};
constexpr Tolerance kRefined = {.relative = 0x1p-22 + 0x1p-24};

Tolerance twice(Tolerance tolerance) { return {.relative = 2 * tolerance.relative}; }

std::vector<float> terms(decltype(&series_divide) series, std::size_t n) {
  std::vector<float> out(n, -1.0f);
  series(out.data(), static_cast<int>(n));
  return out;
}

std::vector<float> roots(decltype(&root_exact) root, const std::vector<float>& in) {
  std::vector<float> out(in.size(), -1.0f);
  root(in.data(), out.data(), in.size());
  return out;
}

TEST_P(Series, TermsMatchAvxHighwayAndTheFormula) {
  for (const std::size_t n : kLengths) {
    SCOPED_TRACE(n);
    std::vector<double> formula;
    for (std::size_t i = 0; i < n; ++i) formula.push_back(1 / static_cast<double>(1 + 2 * i));

    const auto divided = terms(PORT(series_divide), n);
    EXPECT_TRUE(same_bits(divided, terms(series_divide, n)));
    EXPECT_TRUE(same_bits(divided, terms(series_highway, n)));
    EXPECT_TRUE(all_near(divided, formula, kRounded));

    const auto estimated = terms(PORT(series_estimate), n), refined = terms(PORT(series_newton), n);
    EXPECT_TRUE(all_near(estimated, formula, kEstimated));
    EXPECT_TRUE(all_near(refined, formula, kRefined));
    EXPECT_TRUE(all_near(estimated, terms(series_estimate, n), twice(kEstimated)));
    EXPECT_TRUE(all_near(refined, terms(series_newton, n), twice(kRefined)));
  }
}

TEST_P(Series, RootsMatchAvxHighwayAndTheFormula) {
  for (const std::size_t n : kLengths) {
    SCOPED_TRACE(n);
    auto in = random_values<float>(n, -100, 100);
    std::vector<double> formula;
    for (float& x : in) {
      x = std::exp2(x);
      formula.push_back(std::sqrt(double{x}));
    }

    const auto exact = roots(PORT(root_exact), in);
    EXPECT_TRUE(same_bits(exact, roots(root_exact, in)));
    EXPECT_TRUE(same_bits(exact, roots(root_highway, in)));
    EXPECT_TRUE(all_near(exact, formula, kRounded));

    const auto estimated = roots(PORT(root_estimate), in), refined = roots(PORT(root_newton), in);
    EXPECT_TRUE(all_near(estimated, formula, kEstimated));
    EXPECT_TRUE(all_near(refined, formula, kRefined));
    EXPECT_TRUE(all_near(estimated, roots(root_estimate, in), twice(kEstimated)));
    EXPECT_TRUE(all_near(refined, roots(root_newton, in), twice(kRefined)));
  }
}

AT_EVERY_WIDTH(Series);

TEST(SeriesModes, StrictEstimatesHaveTheBitsOfThisCpu) {
  const auto in = random_values<float>(2083, 1e-3, 1e3);
  EXPECT_TRUE(same_bits(terms(series_estimate_strict_lauto, 2083), terms(series_estimate, 2083)));
  EXPECT_TRUE(same_bits(terms(series_newton_strict_lauto, 2083), terms(series_newton, 2083)));
  EXPECT_TRUE(same_bits(roots(root_estimate_strict_lauto, in), roots(root_estimate, in)));
  EXPECT_TRUE(same_bits(roots(root_newton_strict_lauto, in), roots(root_newton, in)));
}

TEST(SeriesModes, FastDivisionAndRootAreWithinAFewRoundings) {
  const auto in = random_values<float>(2083, 1e-3, 1e3);
  EXPECT_TRUE(
      all_near(terms(series_divide_fast_lauto, 2083), terms(series_divide, 2083), kRefined));
  EXPECT_TRUE(all_near(roots(root_exact_fast_lauto, in), roots(root_exact, in), kRefined));
}

}  // namespace
}  // namespace samples
