#include <numeric>

#include "sample_test.h"

namespace samples {
namespace {

using Dot = SampleTest;

double dot_in_double(const float* a, const float* b, std::size_t n) {
  return std::inner_product(a, a + n, b, 0.0, std::plus(), std::multiplies<double>());
}

// For terms of at most 1. It is far below one term, so a lost or repeated one shows.
double dot_tolerance(std::size_t n) { return 0x1p-22 * static_cast<double>(n); }

TEST_P(Dot, ReassociatedSumIsNearAvxHighwayAndTheFormula) {
  for (const std::size_t n : kLengths) {
    SCOPED_TRACE(n);
    const auto a = random_values<float>(n, -1, 1), b = random_values<float>(n, -1, 1, 2);
    const float ported = PORT(dot)(a.data(), b.data(), n);
    EXPECT_NEAR(ported, dot(a.data(), b.data(), n), dot_tolerance(n));
    EXPECT_NEAR(ported, dot_highway(a.data(), b.data(), n), dot_tolerance(n));
    EXPECT_NEAR(ported, dot_in_double(a.data(), b.data(), n), dot_tolerance(n));
  }
}

TEST_P(Dot, RowsMatchAvxHighwayAndTheFormula) {
  for (const auto& [rows, columns] :
       {std::pair{0, 128}, {3, 0}, {5, 7}, {37, 128}, {9, 1001}, {2, 8192}}) {
    SCOPED_TRACE(testing::Message() << rows << " x " << columns);
    const auto matrix = random_values<float>(std::size_t{1} * rows * columns, -1, 1);
    const auto x = random_values<float>(columns, -1, 1, 2);
    std::vector<float> ported(rows, -7.0f), avx = ported, highway = ported;
    std::vector<double> formula;
    for (int r = 0; r < rows; ++r)
      formula.push_back(dot_in_double(matrix.data() + r * columns, x.data(), columns));

    PORT(row_dots)(matrix.data(), x.data(), ported.data(), rows, columns);
    row_dots(matrix.data(), x.data(), avx.data(), rows, columns);
    row_dots_highway(matrix.data(), x.data(), highway.data(), rows, columns);
    EXPECT_TRUE(same_bits(ported, avx));
    EXPECT_TRUE(all_near(ported, highway, {dot_tolerance(columns)}));
    EXPECT_TRUE(all_near(ported, formula, {dot_tolerance(columns)}));
  }
}

TEST_P(Dot, QuantisedSumIsExact) {
  for (const std::size_t n : kLengths) {
    SCOPED_TRACE(n);
    const auto a = random_values<std::uint8_t>(n, 0, 128);
    const auto w = random_values<std::int8_t>(n, -128.9, 128, 2);
    const std::int32_t ported = PORT(quantised_dot)(a.data(), w.data(), n);
    EXPECT_EQ(ported, quantised_dot(a.data(), w.data(), n));
    EXPECT_EQ(ported, quantised_dot_highway(a.data(), w.data(), n));
    EXPECT_EQ(ported, std::inner_product(a.begin(), a.end(), w.begin(), 0));
  }
}

TEST_P(Dot, QuantisedSumSaturatesWhereAvxDoes) {
  const std::vector<std::uint8_t> a(64, 255);
  const std::vector<std::int8_t> w(64, 127);
  EXPECT_EQ(PORT(quantised_dot)(a.data(), w.data(), 64), 32 * 32767);
  EXPECT_EQ(quantised_dot(a.data(), w.data(), 64), 32 * 32767);
}

AT_EVERY_WIDTH(Dot);

}  // namespace
}  // namespace samples
