#include "intrinsics/companions.h"

#include <random>
#include <vector>

#include "intrinsics_companions.h"
#include "support/port_test.h"

namespace avx2cuda::differential {
namespace {

std::vector<float> output_of(void (*function)(const float*, float*)) {
  std::vector<float> in(16);
  for (std::size_t i = 0; i < in.size(); ++i) in[i] = 1.75F * static_cast<float>(i) - 9.5F;
  std::vector<float> out(kMacroFloats, 99);
  function(in.data(), out.data());
  return out;
}

using Companions = test::PortTest;

TEST_P(Companions, HelperMacros) { EXPECT_EQ(output_of(PORT(use_macros)), output_of(use_macros)); }

TEST_P(Companions, HalfLoadsAndStores) {
  EXPECT_EQ(output_of(PORT(use_half_vectors)), output_of(use_half_vectors));
}

TEST_P(Companions, BitBuiltins) {
  std::vector<unsigned long long> in{0, ~0ULL};
  std::mt19937_64 random(1);
  for (int bit = 0; bit < 64; ++bit)
    in.insert(in.end(), {1ULL << bit, random() >> bit, random() << bit});
  std::vector<unsigned long long> expected(in.size() * kBuiltinResults);
  std::vector<unsigned long long> actual(expected.size());
  use_builtins(in.data(), expected.data(), static_cast<int>(in.size()));
  PORT(use_builtins)(in.data(), actual.data(), static_cast<int>(in.size()));
  for (std::size_t i = 0; i < expected.size(); ++i) {
    ASSERT_EQ(actual[i], expected[i])
        << "result " << i % kBuiltinResults << " of " << in[i / kBuiltinResults];
  }
}

AT_EVERY_WIDTH(Companions);

}  // namespace
}  // namespace avx2cuda::differential
