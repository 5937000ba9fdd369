#include "permute_shuffle.h"

#include <gtest/gtest.h>

TEST(PermuteShuffle, ReversesAndMergesWithinHalves) {
  for (const int vectors : {0, 1, 37}) {
    std::vector<float> a;
    std::vector<float> b;
    for (int i = 0; i < 8 * vectors; ++i) {
      a.push_back(static_cast<float>(i));
      b.push_back(static_cast<float>(1000 + i));
    }
    Rearranged expected;
    for (int first = 0; first < 8 * vectors; first += 8) {
      for (const int k : {3, 2, 1, 0, 7, 6, 5, 4}) expected.reversed.push_back(a[first + k]);
      for (const int k : {first, first + 4}) {
        expected.merged.insert(expected.merged.end(), {a[k], a[k + 1], b[k], b[k + 1]});
      }
    }
    const Rearranged actual = permute_shuffle(a, b);
    EXPECT_EQ(actual.reversed, expected.reversed);
    EXPECT_EQ(actual.merged, expected.merged);
  }
}
