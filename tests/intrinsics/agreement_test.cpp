// The comparison must let through no more than the table allows.
#include "intrinsics/agreement.h"

#include <gtest/gtest.h>

#include <array>

namespace avx2cuda::differential {
namespace {

using Words = std::array<std::uint32_t, 4>;

constexpr std::uint32_t kOne = 0x3f800000;
constexpr std::uint32_t kNanA = 0x7fc00111;
constexpr std::uint32_t kNanB = 0xffc00222;
constexpr std::uint32_t kGpuNan = 0x7fffffff;

bool accepts(const char* name, Math math, Words expected, Words actual, Words a = {},
             Words b = {}) {
  Call call;
  std::memcpy(call.bytes, &a, sizeof a);
  std::memcpy(call.bytes + kVectorBytes, &b, sizeof b);
  return agrees(*ir::find_intrinsic(name), math, call, reinterpret_cast<std::uint8_t*>(&expected),
                reinterpret_cast<std::uint8_t*>(&actual), sizeof actual);
}

TEST(Agreement, NumbersMustHaveTheSameBits) {
  EXPECT_TRUE(accepts("_mm_add_ps", Math::Precise, {kOne}, {kOne}));
  EXPECT_FALSE(accepts("_mm_add_ps", Math::Precise, {kOne}, {kOne + 1}));
  EXPECT_FALSE(accepts("_mm_add_ps", Math::Precise, {0, 0, 0, 0}, {0, 0, 0, 0x80000000}));
  EXPECT_FALSE(accepts("_mm_add_ps", Math::Precise, {kOne}, {kGpuNan}));
}

TEST(Agreement, OnlyAComputedNanMayDifferAndOnlyInPrecise) {
  EXPECT_TRUE(accepts("_mm_sub_ps", Math::Precise, {kNanA}, {kGpuNan}));
  EXPECT_FALSE(accepts("_mm_sub_ps", Math::Strict, {kNanA}, {kGpuNan}));
  EXPECT_FALSE(accepts("_mm_min_ps", Math::Precise, {kNanA}, {kGpuNan}));
  EXPECT_FALSE(accepts("_mm_sub_ss", Math::Precise, {0, kNanA}, {0, kGpuNan}));
}

TEST(Agreement, EitherNanOperandMaySurviveWhereOperandsCommute) {
  EXPECT_TRUE(accepts("_mm_add_ps", Math::Strict, {kNanA}, {kNanB}, {kNanA}, {kNanB}));
  EXPECT_FALSE(accepts("_mm_add_ps", Math::Strict, {kNanA}, {kNanB}, {kNanA}, {kOne, kNanB}));
  EXPECT_FALSE(accepts("_mm_sub_ps", Math::Strict, {kNanA}, {kNanB}, {kNanA}, {kNanB}));
}

TEST(Agreement, AnEstimateStaysWithinItsBound) {
  EXPECT_TRUE(accepts("_mm_rcp_ss", Math::Precise, {0x3f7ff000}, {kOne}, {kOne}));
  EXPECT_FALSE(accepts("_mm_rcp_ss", Math::Precise, {0x3f7ff000}, {0x3f7fe000}, {kOne}));
  EXPECT_FALSE(accepts("_mm_rcp_ss", Math::Precise, {0x3f7ff000}, {0}, {kOne}));
  EXPECT_FALSE(accepts("_mm_rcp_ss", Math::Strict, {0x3f7ff000}, {kOne}, {kOne}));
}

}  // namespace
}  // namespace avx2cuda::differential
