#include <algorithm>

#include "sample_test.h"

namespace samples {
namespace {

using SaturatingMultiply = SampleTest;
using Bytes = std::vector<std::uint8_t>;

void expect_products(decltype(&saturating_multiply) port, const Bytes& a, const Bytes& b) {
  Bytes formula;
  for (std::size_t i = 0; i < a.size(); ++i) formula.push_back(std::min(a[i] * b[i], 255));
  for (const auto multiply : {port, &saturating_multiply, &saturating_multiply_highway}) {
    Bytes out(a.size(), 0xa5);
    multiply(a.data(), b.data(), out.data(), a.size());
    EXPECT_TRUE(same_bits(out, formula)) << (multiply == port ? "the port" : "a CPU version");
  }
}

TEST_P(SaturatingMultiply, IsRightForAllPairs) {
  Bytes a, b;
  for (int pair = 0; pair < 65536; ++pair) {
    a.push_back(pair % 256);
    // Both operands vary within a vector, so that bytes which change places show.
    b.push_back((pair / 256 + pair) % 256);
  }
  expect_products(PORT(saturating_multiply), a, b);
}

TEST_P(SaturatingMultiply, IsRightForAnyLength) {
  for (const std::size_t n : kLengths) {
    SCOPED_TRACE(n);
    expect_products(PORT(saturating_multiply), random_values<std::uint8_t>(n, 0, 256),
                    random_values<std::uint8_t>(n, 0, 4, 2));
  }
}

AT_EVERY_WIDTH(SaturatingMultiply);

}  // namespace
}  // namespace samples
