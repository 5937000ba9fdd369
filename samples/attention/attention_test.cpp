#include "reuse_test.h"

namespace samples {
namespace {

TEST(Attention, ScoresMatchAvxAndTheFormula) {
  constexpr float kScale = 0.3f;
  struct Shape {
    int heads, queries, keys, depth;
  };
  for (const Shape s : {Shape{0, 2, 4, 8},
                        {2, 0, 4, 8},
                        {2, 3, 0, 8},
                        {2, 3, 5, 0},
                        {1, 1, 1, 8},
                        {2, 5, 7, 24},
                        {1, 16, 32, 8},
                        {3, 37, 50, 64}}) {
    SCOPED_TRACE(testing::Message()
                 << s.heads << " x " << s.queries << " x " << s.keys << " x " << s.depth);
    const auto q = random_values<float>(s.heads * s.queries * s.depth, -1, 1);
    const auto k = random_values<float>(s.heads * s.keys * s.depth, -1, 1, 2);
    std::vector<double> formula(s.heads * s.queries * s.keys);
    for (std::size_t i = 0; i < formula.size(); ++i) {
      const std::size_t query = i / s.keys, key = query / s.queries * s.keys + i % s.keys;
      for (int d = 0; d < s.depth; ++d) {
        formula[i] += double{kScale} * q[query * s.depth + d] * k[key * s.depth + d];
      }
    }
    const auto run = [&](auto function) {
      std::vector<float> scores(formula.size(), kUnwritten);
      function(q.data(), k.data(), scores.data(), s.heads, s.queries, s.keys, s.depth, kScale);
      return scores;
    };
    EXPECT_TRUE(all_near(OUTPUT_OF_ALL(attention_scores, run), formula, {0x1p-22 * s.depth}));
  }
}

}  // namespace
}  // namespace samples
