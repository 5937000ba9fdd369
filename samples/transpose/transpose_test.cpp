#include <numeric>

#include "sample_test.h"

namespace samples {
namespace {

using Transpose = SampleTest;

std::vector<float> counting(std::size_t n) {
  std::vector<float> values(n);
  std::iota(values.begin(), values.end(), 0.0f);
  return values;
}

TEST_P(Transpose, TilesAreRightInAllThreeVersions) {
  for (const std::size_t count : {0, 1, 2, 131}) {
    const auto in = counting(64 * count);
    std::vector<float> formula;
    for (std::size_t i = 0; i < in.size(); ++i)
      formula.push_back(in[i / 64 * 64 + i % 8 * 8 + i / 8 % 8]);
    for (const auto transpose : {&PORT(transpose8x8), &transpose8x8, &transpose8x8_highway}) {
      std::vector<float> out(in.size(), -1.0f);
      transpose(in.data(), out.data(), count);
      EXPECT_TRUE(same_bits(out, formula)) << count;
    }
  }
}

TEST_P(Transpose, MatricesAreRightInAllThreeVersions) {
  for (const auto& [rows, columns] :
       {std::pair<std::size_t, std::size_t>{0, 8}, {8, 8}, {8, 40}, {72, 8}, {56, 136}}) {
    const auto in = counting(rows * columns);
    std::vector<float> formula;
    for (std::size_t i = 0; i < in.size(); ++i)
      formula.push_back(in[i % rows * columns + i / rows]);
    for (const auto transpose :
         {&PORT(transpose_matrix), &transpose_matrix, &transpose_matrix_highway}) {
      std::vector<float> out(in.size(), -1.0f);
      transpose(in.data(), out.data(), rows, columns);
      EXPECT_TRUE(same_bits(out, formula)) << rows << " x " << columns;
    }
  }
}

AT_EVERY_WIDTH(Transpose);

}  // namespace
}  // namespace samples
