#include "sample_test.h"

namespace samples {
namespace {

using Mandelbrot = SampleTest;

// 48 x 33 pixels from -2 - i to 1 + i, so that the middle row is the real axis.
constexpr int kColumns = 48, kRows = 33;

std::vector<int> escape_counts(decltype(&mandelbrot) draw, int limit) {
  std::vector<int> counts(std::size_t{kColumns} * kRows, -1);
  draw(counts.data(), kColumns, kRows, -2.0f, -1.0f, 1.0f / 16, limit);
  return counts;
}

TEST_P(Mandelbrot, MatchesAvxAndHighway) {
  for (const int limit : {0, 1, 50}) {
    const auto ported = escape_counts(PORT(mandelbrot), limit);
    EXPECT_TRUE(same_bits(ported, escape_counts(mandelbrot, limit))) << limit;
    EXPECT_TRUE(same_bits(ported, escape_counts(mandelbrot_highway, limit))) << limit;
  }
}

TEST_P(Mandelbrot, KnownPointsOnTheRealAxis) {
  const auto counts = escape_counts(PORT(mandelbrot), 20);
  const int* axis = &counts[std::size_t{kColumns} * (kRows / 2)];
  EXPECT_EQ(axis[0], 0);    // -2 is on the circle.
  EXPECT_EQ(axis[16], 20);  // -1 cycles.
  EXPECT_EQ(axis[32], 20);  // 0 stays.
  EXPECT_EQ(axis[40], 4);   // 0.5, 0.75, 1.06, 1.63, 3.15
}

AT_EVERY_WIDTH(Mandelbrot);

}  // namespace
}  // namespace samples
