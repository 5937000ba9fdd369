#include "reuse_test.h"

namespace samples {
namespace {

TEST(Softmax, MatchesAvxAndTheFormula) {
  struct Shape {
    int rows, columns;
  };
  for (const Shape s : {Shape{0, 8}, {3, 0}, {1, 1}, {5, 7}, {37, 64}, {2, 4096}, {70, 1003}}) {
    SCOPED_TRACE(testing::Message() << s.rows << " x " << s.columns);
    // Unless the largest is taken off first, their exponentials overflow.
    const auto in = random_values<float>(s.rows * s.columns, 80, 120);
    std::vector<double> formula(in.size()), sums(s.rows);
    for (std::size_t i = 0; i < in.size(); ++i) sums[i / s.columns] += std::exp(double{in[i]});
    for (std::size_t i = 0; i < in.size(); ++i)
      formula[i] = std::exp(double{in[i]}) / sums[i / s.columns];
    for (const bool in_place : {false, true}) {
      const auto run = [&](auto function) {
        auto out = in_place ? in : std::vector<float>(in.size(), kUnwritten);
        function(in_place ? out.data() : in.data(), out.data(), s.rows, s.columns);
        return out;
      };
      EXPECT_TRUE(all_near(OUTPUT_OF_ALL(softmax, run), formula, {0, 0x1p-18}));
    }
  }
}

}  // namespace
}  // namespace samples
