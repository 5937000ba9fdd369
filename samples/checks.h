#pragma once

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <random>
#include <type_traits>
#include <vector>

// The inputs and comparisons that the samples' tests share.
namespace samples {

// Around one vector, one unrolled iteration, and one block of GPU threads.
inline const std::vector<std::size_t> kLengths = {0, 1, 7, 8, 9, 31, 32, 33, 100, 2083};

template <class T>
std::vector<T> random_values(std::size_t count, double low, double high, unsigned seed = 1) {
  std::mt19937 engine(seed);
  std::uniform_real_distribution<double> distribution(low, high);
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(distribution(engine));
  return values;
}

// Precise mode promises x86's bits in everything but a NaN that arithmetic returns.
enum class Nans { AnyBits, SameBits };

template <class T>
testing::AssertionResult same_bits(const std::vector<T>& actual, const std::vector<T>& expected,
                                   Nans nans = Nans::AnyBits) {
  if (actual.size() != expected.size()) return testing::AssertionFailure() << "the sizes differ";
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if constexpr (std::is_same_v<T, float>) {
      if (nans == Nans::AnyBits && std::isnan(actual[i]) && std::isnan(expected[i])) continue;
      if (std::bit_cast<std::uint32_t>(actual[i]) == std::bit_cast<std::uint32_t>(expected[i]))
        continue;
    } else if (actual[i] == expected[i]) {
      continue;
    }
    return testing::AssertionFailure()
           << "element " << i << " is " << +actual[i] << ", not " << +expected[i];
  }
  return testing::AssertionSuccess();
}

struct Tolerance {
  double absolute = 0, relative = 0;
};

template <class T>
testing::AssertionResult all_near(const std::vector<float>& actual, const std::vector<T>& expected,
                                  Tolerance tolerance) {
  if (actual.size() != expected.size()) return testing::AssertionFailure() << "the sizes differ";
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const double want = expected[i],
                 bound = tolerance.absolute + tolerance.relative * std::abs(want);
    if (actual[i] == want || std::abs(actual[i] - want) <= bound) continue;
    return testing::AssertionFailure()
           << "element " << i << " is " << actual[i] << ", not within " << bound << " of " << want;
  }
  return testing::AssertionSuccess();
}

}  // namespace samples
