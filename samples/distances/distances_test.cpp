#include "reuse_test.h"

namespace samples {
namespace {

TEST(Distances, MatchAvxAndTheFormula) {
  struct Shape {
    int rows, columns, dimensions;
  };
  for (const Shape s :
       {Shape{0, 3, 8}, {3, 0, 8}, {3, 2, 0}, {1, 1, 1}, {5, 7, 19}, {33, 17, 8}, {67, 70, 75}}) {
    SCOPED_TRACE(testing::Message() << s.rows << " x " << s.columns << " x " << s.dimensions);
    const auto a = random_values<float>(s.rows * s.dimensions, -1, 1);
    const auto b = random_values<float>(s.columns * s.dimensions, -1, 1, 2);
    std::vector<double> formula(s.rows * s.columns);
    for (int i = 0; i < s.rows * s.columns; ++i) {
      for (int k = 0; k < s.dimensions; ++k) {
        const double p = a[i / s.columns * s.dimensions + k],
                     q = b[i % s.columns * s.dimensions + k];
        formula[i] += (p - q) * (p - q);
      }
    }
    const auto run = [&](auto function) {
      std::vector<float> out(formula.size(), kUnwritten);
      function(a.data(), b.data(), out.data(), s.rows, s.columns, s.dimensions);
      return out;
    };
    EXPECT_TRUE(all_near(OUTPUT_OF_ALL(squared_distances, run), formula, {0, 0x1p-20}));
  }
}

}  // namespace
}  // namespace samples
