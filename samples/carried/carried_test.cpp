// Each port against the AVX original, bit for bit, and the original against a plain formula.
#include "carried/carried.h"

#include <avx2cuda/host.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <random>

#include "carried_lauto_cuda.h"
#include "chains_lauto_cuda.h"
#include "checks.h"

namespace samples {
namespace {

template <class T>
std::vector<T> random_bits(std::size_t n) {
  std::vector<T> values(n);
  std::ranges::generate(
      values, [random = std::mt19937_64(n)]() mutable { return static_cast<T>(random()); });
  return values;
}

// For a buffer in which data picks the places, whose extent only its allocation shows.
template <class T>
class OnDevice {
 public:
  explicit OnDevice(std::size_t n, T value = {})
      : host_(n, value), device_(avx2cuda_device_alloc(n * sizeof(T)), avx2cuda_device_free) {
    avx2cuda_copy(device(), host_.data(), n * sizeof(T));
  }

  T* device() { return static_cast<T*>(device_.get()); }
  const std::vector<T>& result() {
    avx2cuda_copy(host_.data(), device(), host_.size() * sizeof(T));
    return host_;
  }

 private:
  std::vector<T> host_;
  std::shared_ptr<void> device_;
};

using Carried = testing::TestWithParam<std::size_t>;

TEST_P(Carried, FloatSumsKeepTheirOrder) {
  const std::size_t n = GetParam();
  const auto a = random_values<float>(n, -1, 1);
  const auto b = random_values<float>(n, 0, 1);
  const std::vector<double> wide(a.begin(), a.end());
  const float dot = ordered_dot(a.data(), b.data(), n);
  EXPECT_EQ(ordered_dot_lauto(a.data(), b.data(), n), dot);
  EXPECT_NEAR(dot, std::inner_product(wide.begin(), wide.end(), b.begin(), 0.0), 0x1p-20 * n);
  const double squares = sum_of_squares(wide.data(), n);
  EXPECT_EQ(sum_of_squares_lauto(wide.data(), n), squares);
  EXPECT_NEAR(squares, std::inner_product(wide.begin(), wide.end(), wide.begin(), 0.0),
              0x1p-40 * n);
}

TEST_P(Carried, PrefixSumIsAScan) {
  const auto in = random_bits<std::uint32_t>(GetParam());
  auto formula = in;
  std::inclusive_scan(in.begin(), in.end(), formula.begin());
  for (const auto function : {prefix_sum, prefix_sum_lauto}) {
    auto out = in;
    function(out.data(), out.data(), out.size());
    EXPECT_EQ(out, formula);
  }
}

TEST_P(Carried, IntegralImageSumsWhatIsAboveAndLeft) {
  constexpr std::size_t kWidth = 32;
  const auto pixels = random_bits<std::uint8_t>(GetParam());
  const std::size_t height = pixels.size() / kWidth;
  std::vector<std::uint32_t> formula((height + 1) * kWidth);
  for (std::size_t k = 0; k < height * kWidth; ++k) {
    const std::uint32_t left = k % kWidth == 0 ? 0 : formula[k + kWidth - 1] - formula[k - 1];
    formula[k + kWidth] = formula[k] + left + pixels[k];
  }
  for (const auto function : {integral_image, integral_image_lauto}) {
    std::vector<std::uint32_t> sums(formula.size());
    function(pixels.data(), sums.data(), kWidth, height);
    EXPECT_EQ(sums, formula);
  }
}

TEST_P(Carried, LeftPackingLeavesTheSameExcess) {
  const std::size_t n = GetParam();
  const auto in = random_values<float>(n, -1, 1);
  std::vector<float> formula, expected(n), actual(n);
  std::ranges::copy_if(in, std::back_inserter(formula), [](float x) { return x > 0.25f; });
  EXPECT_EQ(keep_above(in.data(), expected.data(), n, 0.25f), formula.size());
  EXPECT_EQ(keep_above_lauto(in.data(), actual.data(), n, 0.25f), formula.size());
  EXPECT_EQ(actual, expected);
  EXPECT_TRUE(std::equal(formula.begin(), formula.end(), expected.begin()));
}

TEST_P(Carried, HistogramAddsToItsCounts) {
  const auto bytes = random_bits<std::uint8_t>(GetParam());
  std::vector<std::uint32_t> formula(256, 5);
  for (const std::uint8_t byte : bytes) ++formula[byte];
  for (const auto function : {count_bytes, count_bytes_lauto}) {
    std::vector<std::uint32_t> counts(256, 5);
    function(bytes.data(), bytes.size(), counts.data());
    EXPECT_EQ(counts, formula);
  }
}

TEST_P(Carried, ChecksumsAreThoseOfTheirDefinitions) {
  const std::size_t n = GetParam();
  const auto wide = random_bits<std::uint64_t>(n);
  std::uint32_t crc = ~0U;
  for (std::size_t bit = 0; bit < 64 * n; ++bit)
    crc = crc >> 1 ^ ((crc ^ wide[bit / 64] >> bit % 64) & 1) * 0x82f63b78;
  for (const auto function : {crc32c, crc32c_lauto}) EXPECT_EQ(function(wide.data(), n), ~crc);

  const auto words = random_bits<std::uint32_t>(n);
  std::uint32_t streams[8] = {};
  for (std::size_t i = 0; i < n; ++i) streams[i % 8] += words[i] * (n / 8 - i / 8);
  for (const auto function : {fletcher, fletcher_lauto})
    EXPECT_EQ(function(words.data(), n), std::reduce(streams, streams + 8, 0U, std::bit_xor()));
}

TEST_P(Carried, AdlerIsThatOfItsDefinition) {
  const auto bytes = random_bits<std::uint8_t>(GetParam());
  std::uint32_t low = 1, high = 0;
  for (const std::uint8_t byte : bytes) {
    low = (low + byte) % 65521;
    high = (high + low) % 65521;
  }
  for (const auto function : {adler32, adler32_lauto})
    EXPECT_EQ(function(bytes.data(), bytes.size()), high << 16 | low);
}

TEST_P(Carried, CellsGetTheirTermsInOrder) {
  const std::size_t n = GetParam() / 32 * 8;
  const auto positions = random_values<float>(n, 0, 62);
  const auto masses = random_values<float>(n, -1, 1);
  const std::vector<int> labels(positions.begin(), positions.end());
  std::vector<float> grid(64), sums(64 * 8);
  std::vector<int> counts(64);
  for (std::size_t i = 0; i < n; ++i) {
    const float right = masses[i] * (positions[i] - static_cast<float>(labels[i]));
    grid[labels[i]] += masses[i] - right;
    grid[labels[i] + 1] += right;
    sums[labels[i / 8] * 8 + i % 8] += masses[i];
    counts[labels[i / 8]] += i % 8 == 0 ? 1 : 0;
  }
  std::vector<float> expected(grid.size());
  OnDevice<float> actual(grid.size());
  deposit(positions.data(), masses.data(), n, expected.data());
  deposit_lauto(positions.data(), masses.data(), n, actual.device());
  EXPECT_EQ(expected, grid);
  EXPECT_EQ(actual.result(), grid);
  OnDevice<float> actual_sums(sums.size());
  OnDevice<int> actual_counts(counts.size());
  cluster_sums_lauto(masses.data(), labels.data(), n / 8, 8, actual_sums.device(),
                     actual_counts.device());
  EXPECT_EQ(actual_sums.result(), sums);
  EXPECT_EQ(actual_counts.result(), counts);
}

TEST_P(Carried, NearestRowsAreTheFirstOfASort) {
  constexpr int kWanted = 10;
  const std::size_t n = GetParam() / 16;
  const auto rows = random_values<float>(16 * n, -1, 1);
  const auto query = random_values<float>(16, -1, 1);
  std::vector<float> distances(kWanted, INFINITY);
  std::vector<int> found(kWanted);
  OnDevice<float> actual_distances(kWanted, INFINITY);
  OnDevice<int> actual_found(kWanted);
  nearest_rows(rows.data(), query.data(), n, 16, kWanted, distances.data(), found.data());
  nearest_rows_lauto(rows.data(), query.data(), n, 16, kWanted, actual_distances.device(),
                     actual_found.device());
  EXPECT_EQ(actual_distances.result(), distances);
  EXPECT_EQ(actual_found.result(), found);
  std::vector<double> formula(n);
  for (std::size_t i = 0; i < rows.size(); ++i)
    formula[i / 16] += std::pow(rows[i] - query[i % 16], 2);
  std::ranges::sort(formula);
  for (std::size_t k = 0; k < std::min<std::size_t>(kWanted, n); ++k)
    EXPECT_NEAR(distances[k], formula[k], 1e-4);
}

TEST_P(Carried, ChainsKeepTheirBits) {
  const std::size_t n = GetParam();
  const auto in = random_values<float>(n, -1, 1);
  std::vector<float> expected(n), actual(n);
  fade(in.data(), expected.data(), n, 0.1f, 1e-5f);
  fade_lauto(in.data(), actual.data(), n, 0.1f, 1e-5f);
  EXPECT_EQ(actual, expected);
  biquad(in.data(), expected.data(), n);
  actual = in;
  biquad_lauto(actual.data(), actual.data(), n);
  EXPECT_EQ(actual, expected);
}

TEST_P(Carried, SearchesStopAtTheFirstHit) {
  const std::size_t n = GetParam();
  for (const std::size_t hit : {n, n * 2 / 3}) {
    std::vector<std::uint32_t> values(n, 'a');
    for (std::size_t i = hit; i < n; i += 100) values[i] = 200;
    for (const auto function : {find_value, find_value_lauto})
      EXPECT_EQ(function(values.data(), n, 200), hit);

    const std::vector<std::uint8_t> text(values.begin(), values.end());
    std::vector<std::uint8_t> formula(hit / 32 * 32, 'a');
    formula.resize(n);
    for (const auto function : {copy_ascii, copy_ascii_lauto}) {
      std::vector<std::uint8_t> out(n);
      EXPECT_EQ(function(text.data(), out.data(), n), hit / 32 * 32);
      EXPECT_EQ(out, formula);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Carried, testing::Values(0, 32, 4128, 300000));

}  // namespace
}  // namespace samples
