// Random kernels as C source.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "random_kernels/kernel.h"

namespace avx2cuda::random_kernels {

struct Source {
  std::string name;
  Element element;
  std::string text;
};

inline constexpr std::uint64_t kFirstSeedWithReuse = 1'000'000;
// These must be translated without --reassociate.
inline constexpr std::uint64_t kFirstSeedWithCarries = 2'000'000;

// The seed alone decides the text.
Source random_kernel(std::uint64_t seed);

// Kernels that once failed, reduced. They stay, whatever becomes of their seeds.
std::vector<Source> reduced_kernels();

}  // namespace avx2cuda::random_kernels
