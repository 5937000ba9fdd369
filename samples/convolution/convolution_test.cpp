#include "reuse_test.h"

namespace samples {
namespace {

TEST(Convolution, MatchesAvxAndTheFormula) {
  struct Shape {
    int width, height, taps;
  };
  for (const Shape s :
       {Shape{0, 3, 3}, {9, 0, 3}, {1, 1, 1}, {7, 5, 2}, {32, 3, 17}, {203, 70, 9}}) {
    SCOPED_TRACE(testing::Message() << s.width << " x " << s.height << ", " << s.taps << " taps");
    const int in_width = s.width + s.taps - 1, in_height = s.height + s.taps - 1;
    const auto in = random_values<float>(in_width * in_height, -1, 1);
    const auto taps = random_values<float>(s.taps, -1, 1, 2);
    std::vector<double> formula(s.width * s.height);
    for (int i = 0; i < s.width * s.height; ++i) {
      const float* corner = &in[i / s.width * in_width + i % s.width];
      for (int y = 0; y < s.taps; ++y) {
        for (int x = 0; x < s.taps; ++x)
          formula[i] += double{taps[y]} * taps[x] * corner[y * in_width + x];
      }
    }
    // The scratch image follows the output, since a port must leave the same there too.
    const auto run = [&](auto function) {
      std::vector<float> out(formula.size(), kUnwritten), scratch(s.width * in_height, kUnwritten);
      function(in.data(), taps.data(), scratch.data(), out.data(), s.width, s.height, s.taps);
      out.insert(out.end(), scratch.begin(), scratch.end());
      return out;
    };
    auto out = OUTPUT_OF_ALL(convolve_separable, run);
    out.resize(formula.size());
    EXPECT_TRUE(all_near(out, formula, {0x1p-22 * s.taps * s.taps}));
  }
}

}  // namespace
}  // namespace samples
