#include <algorithm>
#include <limits>

#include "sample_test.h"

namespace samples {
namespace {

using SoftThreshold = SampleTest;

constexpr float kLambda = 0.25f;

std::vector<float> shrunk(decltype(&soft_threshold_divide) shrink, std::vector<float> x) {
  shrink(x.data(), x.size(), kLambda);
  return x;
}

TEST_P(SoftThreshold, BothFormsMatchAvxHighwayAndTheFormula) {
  for (const std::size_t n : kLengths) {
    SCOPED_TRACE(n);
    const auto x = random_values<float>(n, -1, 1);
    auto formula = x;
    for (float& v : formula) v = (v < 0 ? -1.0f : 1.0f) * std::max(std::abs(v) - kLambda, 0.0f);

    const auto divided = shrunk(PORT(soft_threshold_divide), x);
    const auto by_sign_bit = shrunk(PORT(soft_threshold_sign_bit), x);
    EXPECT_TRUE(same_bits(divided, shrunk(soft_threshold_divide, x)));
    EXPECT_TRUE(same_bits(by_sign_bit, shrunk(soft_threshold_sign_bit, x)));
    // The forms differ only in the sign of zero.
    for (const auto& ported : {divided, by_sign_bit}) {
      EXPECT_TRUE(all_near(ported, shrunk(soft_threshold_highway, x), {}));
      EXPECT_TRUE(all_near(ported, formula, {}));
    }
  }
}

TEST_P(SoftThreshold, SpecialValuesMatchAvxInTheLoopAndInTheTail) {
  using Limits = std::numeric_limits<float>;
  std::vector<float> x;
  for (const float v : {0.0f, kLambda, Limits::denorm_min(), Limits::max(), Limits::infinity(),
                        Limits::quiet_NaN()}) {
    x.insert(x.end(), {v, -v});
  }
  for (std::size_t turn = 0; turn < 3; ++turn) {
    std::rotate(x.begin(), x.begin() + 4, x.end());
    EXPECT_TRUE(
        same_bits(shrunk(PORT(soft_threshold_divide), x), shrunk(soft_threshold_divide, x)));
    EXPECT_TRUE(
        same_bits(shrunk(PORT(soft_threshold_sign_bit), x), shrunk(soft_threshold_sign_bit, x)));
  }
}

AT_EVERY_WIDTH(SoftThreshold);

}  // namespace
}  // namespace samples
