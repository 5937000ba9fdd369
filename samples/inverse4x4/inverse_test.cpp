#include <algorithm>
#include <array>
#include <limits>
#include <span>

#include "sample_test.h"

namespace samples {
namespace {

using Inverse = SampleTest;
using Matrix = std::array<double, 16>;
using SingularValues = std::array<double, 4>;

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kInfinity = std::numeric_limits<float>::infinity();

std::vector<float> inverses(decltype(&invert4x4) invert, const std::vector<float>& matrices) {
  std::vector<float> out(matrices.size(), -7.0f);
  invert(matrices.data(), out.data(), matrices.size() / 16);
  return out;
}

// Gauss-Jordan elimination with partial pivoting: another method than either float version's.
Matrix invert_in_double(const float* matrix) {
  std::array<std::array<double, 8>, 4> rows{};
  for (int i = 0; i < 4; ++i) {
    std::copy_n(matrix + 4 * i, 4, rows[i].begin());
    rows[i][4 + i] = 1;
  }
  for (int k = 0; k < 4; ++k) {
    std::swap(rows[k],
              *std::ranges::max_element(std::span(rows).subspan(k), {},
                                        [&](const auto& row) { return std::abs(row[k]); }));
    const double pivot = rows[k][k];
    for (double& element : rows[k]) element /= pivot;
    for (int i = 0; i < 4; ++i) {
      const double factor = i == k ? 0 : rows[i][k];
      for (int j = 0; j < 8; ++j) rows[i][j] -= factor * rows[k][j];
    }
  }
  Matrix inverse;
  for (int i = 0; i < 16; ++i) inverse[i] = rows[i / 4][4 + i % 4];
  return inverse;
}

// Rotating rows and columns at random keeps the singular values of the diagonal matrix.
std::vector<float> matrices_with(const SingularValues& sigma, int count) {
  std::mt19937 engine(1);
  std::uniform_real_distribution<double> angles(0, 6.28);
  std::vector<float> matrices;
  for (int n = 0; n < count; ++n) {
    Matrix m{};
    for (int i = 0; i < 4; ++i) m[5 * i] = sigma[i];
    for (int turn = 0; turn < 24; ++turn) {
      const int p = turn / 2 % 4, q = (p + 1 + turn / 8) % 4;
      const int across = turn % 2 == 0 ? 4 : 1, along = 5 - across;
      const double angle = angles(engine);
      for (int k = 0; k < 4; ++k) {
        double &x = m[p * across + k * along], &y = m[q * across + k * along];
        const double rotated = std::cos(angle) * x - std::sin(angle) * y;
        y = std::sin(angle) * x + std::cos(angle) * y;
        x = rotated;
      }
    }
    matrices.insert(matrices.end(), m.begin(), m.end());
  }
  return matrices;
}

// With singular values s1 >= ... >= s4, each element of an inverse by cofactors is within
// 4 eps * (s1/s2)(s1/s3)(s1/s4) * |inverse| of the truth. That is 4 eps times the condition number
// s1/s4 when one singular value is small, and times its cube at worst: there is no pivoting.
double error_bound(const SingularValues& s) {
  const double growth = s[0] / s[1] * s[0] / s[2] * s[0] / s[3];
  return 4 * std::numeric_limits<float>::epsilon() * growth / s[3];
}

std::vector<double> true_inverses(const std::vector<float>& matrices) {
  std::vector<double> result;
  for (std::size_t i = 0; i < matrices.size(); i += 16) {
    const Matrix inverse = invert_in_double(&matrices[i]);
    result.insert(result.end(), inverse.begin(), inverse.end());
  }
  return result;
}

std::vector<float> singular_matrices() {
  return {0, 0, 0, 0, 0, 0, 0, 0, 0, 0,  0,  0,  0,  0,  0,  0,   //
          1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16,  //
          2, 1, 0, 3, 1, 5, 2, 2, 2, 1,  0,  3,  7,  1,  4,  1};
}

// Matrix i has `special` in element i. The last one is ordinary.
std::vector<float> matrices_holding(float special) {
  std::vector<float> matrices = matrices_with({1, 1, 1, 1}, 17);
  for (int i = 0; i < 16; ++i) matrices[17 * i] = special;
  return matrices;
}

TEST_P(Inverse, HasTheBitsOfAvxForAnyCount) {
  for (const std::size_t count : {0, 1, 2, 3, 8, 63, 64, 1001}) {
    const auto matrices = random_values<float>(16 * count, -10, 10);
    EXPECT_TRUE(same_bits(inverses(PORT(invert4x4), matrices), inverses(invert4x4, matrices),
                          Nans::SameBits))
        << count;
  }
}

TEST_P(Inverse, WritesOnlyItsMatrices) {
  const auto matrices = random_values<float>(16 * 5, -10, 10);
  for (const std::size_t count : {0, 1, 3}) {
    std::vector<float> actual(matrices.size(), -7.0f), expected = actual;
    PORT(invert4x4)(matrices.data() + 1, actual.data() + 3, count);
    invert4x4(matrices.data() + 1, expected.data() + 3, count);
    EXPECT_TRUE(same_bits(actual, expected)) << count;
  }
}

TEST_P(Inverse, WorksInPlace) {
  auto matrices = random_values<float>(16 * 77, -10, 10);
  const auto expected = inverses(invert4x4, matrices);
  PORT(invert4x4)(matrices.data(), matrices.data(), 77);
  EXPECT_TRUE(same_bits(matrices, expected));
}

TEST_P(Inverse, ErrorScalesWithTheConditionNumber) {
  for (const SingularValues& sigma : {SingularValues{1, 1, 1, 1},
                                      {1, 1, 1, 1e-1},
                                      {1, 1, 1, 1e-3},
                                      {1, 1, 1, 1e-5},
                                      {50, 20, 5, 1},
                                      {1, 1e-1, 1e-1, 1e-2}}) {
    SCOPED_TRACE(testing::PrintToString(sigma));
    const auto matrices = matrices_with(sigma, 51);
    const auto ported = inverses(PORT(invert4x4), matrices);
    EXPECT_TRUE(same_bits(ported, inverses(invert4x4, matrices)));
    EXPECT_TRUE(all_near(ported, true_inverses(matrices), {error_bound(sigma)}));
    EXPECT_TRUE(all_near(ported, inverses(invert4x4_highway, matrices), {2 * error_bound(sigma)}));
  }
}

TEST_P(Inverse, BadlyScaledRowsAndColumnsLoseNoAccuracy) {
  constexpr int kRowExponents[] = {30, -25, 0, -10}, kColumnExponents[] = {-20, 0, 28, 3};
  const SingularValues sigma = {4, 3, 2, 1};
  const auto plain = matrices_with(sigma, 21);
  auto scaled = plain;
  for (std::size_t i = 0; i < scaled.size(); ++i) {
    scaled[i] = std::ldexp(scaled[i], kRowExponents[i / 4 % 4] + kColumnExponents[i % 4]);
  }
  const auto unscale = [&](std::vector<float> x) {
    for (std::size_t i = 0; i < x.size(); ++i)
      x[i] = std::ldexp(x[i], kColumnExponents[i / 4 % 4] + kRowExponents[i % 4]);
    return x;
  };
  const auto ported = inverses(PORT(invert4x4), scaled);
  EXPECT_TRUE(same_bits(ported, inverses(invert4x4, scaled)));
  EXPECT_TRUE(all_near(unscale(ported), true_inverses(plain), {error_bound(sigma)}));
  EXPECT_TRUE(all_near(unscale(ported), unscale(inverses(invert4x4_highway, scaled)),
                       {2 * error_bound(sigma)}));
}

TEST_P(Inverse, OverflowsAndUnderflowsAsAvxDoes) {
  // The determinant is zero, denormal, the reciprocal of a denormal, or infinite.
  for (const double scale : {1e-40, 1e-12, 3e-10, 3.5e9, 1e10, 1e30}) {
    const auto matrices = matrices_with({scale, scale, scale, scale}, 5);
    EXPECT_TRUE(same_bits(inverses(PORT(invert4x4), matrices), inverses(invert4x4, matrices)))
        << scale;
  }
}

TEST_P(Inverse, SingularMatricesGiveNothingFinite) {
  const auto matrices = singular_matrices();
  const auto ported = inverses(PORT(invert4x4), matrices);
  const auto is_finite = [](float x) { return std::isfinite(x); };
  EXPECT_TRUE(same_bits(ported, inverses(invert4x4, matrices)));
  EXPECT_TRUE(std::ranges::none_of(ported, is_finite));
  EXPECT_TRUE(std::ranges::none_of(inverses(invert4x4_highway, matrices), is_finite));
}

TEST_P(Inverse, ANanFillsItsOwnMatrixAndNoOther) {
  for (const std::size_t spoiled : {0, 1, 4}) {
    auto matrices = matrices_with({1, 1, 1, 1}, 5);
    matrices[16 * spoiled + 6] = kNan;
    const auto ported = inverses(PORT(invert4x4), matrices);
    const auto highway = inverses(invert4x4_highway, matrices);
    EXPECT_TRUE(same_bits(ported, inverses(invert4x4, matrices)));
    for (std::size_t i = 0; i < ported.size(); ++i) {
      ASSERT_EQ(std::isnan(ported[i]), i / 16 == spoiled) << i;
      ASSERT_EQ(std::isnan(highway[i]), i / 16 == spoiled) << i;
    }
  }
}

TEST_P(Inverse, SpecialValuesInEveryPositionMatchAvx) {
  for (const float special : {kNan, kInfinity, -kInfinity, -0.0f, 1e-42f}) {
    const auto matrices = matrices_holding(special);
    EXPECT_TRUE(same_bits(inverses(PORT(invert4x4), matrices), inverses(invert4x4, matrices)))
        << special;
  }
}

AT_EVERY_WIDTH(Inverse);

}  // namespace
}  // namespace samples
