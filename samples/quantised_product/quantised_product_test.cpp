#include <cstring>

#include "reuse_test.h"

namespace samples {
namespace {

// From 1/2 to 2.
std::vector<std::uint16_t> random_scales(int count, unsigned seed) {
  return random_values<std::uint16_t>(count, 0x3800, 0x4000, seed);
}

double from_half(std::uint16_t half) { return std::ldexp(1024 + half % 1024, half / 1024 - 25); }

double number_in(const Block8& block, int i) { return from_half(block.scale) * block.values[i]; }
double number_in(const Block4& block, int i) {
  return from_half(block.scale) * ((block.nibbles[i % 16] >> i / 16 * 4 & 15) - 8);
}

template <class Block>
std::vector<Block> random_blocks(int count, unsigned seed) {
  constexpr int kBytes = sizeof(Block) - 2;
  const auto scales = random_scales(count, seed);
  const auto bytes = random_values<std::int8_t>(count * kBytes, -127.9, 127.9, seed + 1);
  std::vector<Block> blocks(count);
  for (int b = 0; b < count; ++b) {
    blocks[b].scale = scales[b];
    std::memcpy(reinterpret_cast<char*>(&blocks[b]) + 2, &bytes[b * kBytes], kBytes);
  }
  return blocks;
}

template <class Block, class Outputs>
void check_product(double largest_weight, Outputs outputs) {
  struct Shape {
    int rows, blocks;
  };
  for (const Shape s : {Shape{0, 3}, {3, 0}, {1, 1}, {5, 7}, {37, 8}, {2, 448}, {70, 131}}) {
    SCOPED_TRACE(testing::Message() << s.rows << " rows of " << s.blocks << " blocks");
    const auto matrix = random_blocks<Block>(s.rows * s.blocks, 1);
    const auto x = random_blocks<Block8>(s.blocks, 3);
    std::vector<double> formula(s.rows);
    for (int b = 0; b < s.rows * s.blocks; ++b) {
      for (int i = 0; i < 32; ++i) {
        formula[b / s.blocks] += number_in(matrix[b], i) * number_in(x[b % s.blocks], i);
      }
    }
    const auto run = [&](auto function) {
      std::vector<float> out(s.rows, kUnwritten);
      function(matrix.data(), x.data(), out.data(), s.rows, s.blocks);
      return out;
    };
    const double largest_sum = 32 * s.blocks * largest_weight * 254;
    EXPECT_TRUE(all_near(outputs(run), formula, {0x1p-24 * largest_sum}));
  }
}

TEST(QuantisedProduct, EightBitsMatchAvxAndTheFormula) {
  check_product<Block8>(254, [](auto run) { return OUTPUT_OF_ALL(product_8bit, run); });
}

TEST(QuantisedProduct, FourBitsMatchAvxAndTheFormula) {
  check_product<Block4>(16, [](auto run) { return OUTPUT_OF_ALL(product_4bit, run); });
}

// Negating -128 overflows, so a true dot product of the bytes would have the other sign.
TEST(QuantisedProduct, OverflowsWhereAvxDoes) {
  constexpr int kRows = 9, kBlocks = 40;
  Block8 lowest = {0x3c00, {}};
  std::memset(lowest.values, -128, sizeof(lowest.values));
  const std::vector<Block8> matrix(kRows * kBlocks, lowest), x(kBlocks, lowest);
  const auto run = [&](auto function) {
    std::vector<float> out(kRows, kUnwritten);
    function(matrix.data(), x.data(), out.data(), kRows, kBlocks);
    return out;
  };
  EXPECT_EQ(OUTPUT_OF_ALL(product_8bit, run)[0], -128 * 128 * 32 * kBlocks);
}

}  // namespace
}  // namespace samples
