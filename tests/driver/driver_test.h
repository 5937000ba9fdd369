// What the tests of the command line share.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/workspace.h"

namespace avx2cuda::test {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;
using testing::Not;

class DriverTest : public testing::Test, public Workspace {};

MATCHER(succeeds, "") { return arg.status == 0; }

MATCHER_P2(fails_with, status, text, "") {
  return arg.status == status && arg.err.find(text) != std::string::npos;
}

inline constexpr const char* kGain = R"(#include <immintrin.h>
#include <stddef.h>

// Scales a signal.
void gain(const float* in, float* out, size_t n, float k) {
  size_t i = 0;
  for (; i + 8 <= n; i += 8) {
    _mm256_storeu_ps(out + i, _mm256_mul_ps(_mm256_loadu_ps(in + i), _mm256_set1_ps(k)));
  }
  for (; i < n; ++i) out[i] = in[i] * k;
}
)";

// Parses far sooner than a file with intrinsics. Choose it with --function.
inline constexpr const char* kTwice = R"(void twice(float* p, int n) {
  for (int i = 0; i < n; ++i) p[i] += p[i];
}
)";

}  // namespace avx2cuda::test
