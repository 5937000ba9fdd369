// For tests of the ports that avx2cuda_add_ports makes. Include its NAME.h too.
//
//   using Gain = avx2cuda::test::PortTest;
//   TEST_P(Gain, MatchesTheOriginal) { ... PORT(gain)(in, out, n); ... }
//   AT_EVERY_WIDTH(Gain);
#pragma once

#include <gtest/gtest.h>

#include <string>

namespace avx2cuda::test {

class PortTest : public testing::TestWithParam<int> {};

// The width that the running case is for. 0 stands for `auto`.
inline int lanes() { return PortTest::GetParam(); }

inline std::string width_name(const testing::TestParamInfo<int>& width) {
  return width.param == 0 ? "auto" : "lanes" + std::to_string(width.param);
}

}  // namespace avx2cuda::test

// The port of `f` at the case's width. An overload or a template must be called inside the macro:
// PORT(f, (a, b)) or PORT(f, <4>(a, b)).
#define PORT(f, ...) AVX2CUDA_AT_WIDTH(::avx2cuda::test::lanes(), f, , __VA_ARGS__)
#define PORT_ASYNC(f, ...) AVX2CUDA_AT_WIDTH(::avx2cuda::test::lanes(), f, _async, __VA_ARGS__)
#define PORT_BATCH(f, ...) AVX2CUDA_AT_WIDTH(::avx2cuda::test::lanes(), f, _batch, __VA_ARGS__)

#define AT_EVERY_WIDTH(Suite) \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(AVX2CUDA_WIDTHS), ::avx2cuda::test::width_name)
