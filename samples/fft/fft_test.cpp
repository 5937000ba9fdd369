#include <complex>

#include "reuse_test.h"

namespace samples {
namespace {

TEST(FftPass, MatchesAvxAndTheFormula) {
  struct Shape {
    std::size_t n, span;
  };
  for (const Shape s :
       {Shape{0, 1}, {2, 1}, {64, 2}, {8, 4}, {70, 7}, {666, 37}, {4096, 2048}, {32'768, 64}}) {
    SCOPED_TRACE(testing::Message() << s.n << " points, span " << s.span);
    const auto in = random_values<float>(2 * s.n, -1, 1);
    const auto twiddles = random_values<float>(2 * s.span, -1, 1, 2);
    const auto number = [](const std::vector<float>& parts, std::size_t i) {
      return std::complex<double>(parts[2 * i], parts[2 * i + 1]);
    };
    std::vector<double> formula;
    for (std::size_t i = 0; i < s.n; ++i) {
      const std::complex<double> w = number(twiddles, i % s.span);
      const std::complex<double> z = i / s.span % 2 == 0
                                         ? number(in, i) + w * number(in, i + s.span)
                                         : number(in, i - s.span) - w * number(in, i);
      formula.insert(formula.end(), {z.real(), z.imag()});
    }
    const auto run = [&](auto function) {
      auto data = in;
      function(data.data(), twiddles.data(), s.n, s.span);
      return data;
    };
    EXPECT_TRUE(all_near(OUTPUT_OF_ALL(fft_pass, run), formula, {0x1p-21}));
  }
}

}  // namespace
}  // namespace samples
