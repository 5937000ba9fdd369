// For the tests of reuse_samples.h. Each compares both ports with the AVX original, bit for bit,
// and the original with a plain formula.
#pragma once

#include "checks.h"
#include "reuse_samples.h"
#include "reuse_samples_lauto_cuda.h"
#include "reuse_samples_precise_lauto_cuda.h"

namespace samples {

// What an output holds before a call.
constexpr float kUnwritten = -7.0f;

inline std::vector<std::size_t> lengths_and(std::size_t longest) {
  std::vector<std::size_t> lengths = kLengths;
  lengths.push_back(longest);
  return lengths;
}

template <class Run, class Function>
auto checked_output(Run run, Function original, Function strict, Function precise) {
  auto expected = run(original);
  for (const char* in_blocks : {"always", "auto"}) {
    setenv("AVX2CUDA_REUSE", in_blocks, 1);
    EXPECT_TRUE(same_bits(run(strict), expected, Nans::SameBits))
        << "in the default port, " << in_blocks;
    EXPECT_TRUE(same_bits(run(precise), expected)) << "in the precise port, " << in_blocks;
  }
  return expected;
}

}  // namespace samples

// `run` calls the function that it is given, and returns the output as a vector. This expects the
// same output from both ports of `f`, and gives that of `f` itself.
#define OUTPUT_OF_ALL(f, run) checked_output(run, f, f##_lauto, f##_precise_lauto)
