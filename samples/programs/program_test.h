// What the tests of the whole programs share.
#pragma once

#include <gmock/gmock.h>

#include <random>
#include <vector>

#include "support/trace.h"

namespace avx2cuda::test {

using Floats = std::vector<float>;

inline Floats random_floats(std::size_t count, unsigned seed) {
  std::minstd_rand random(seed);
  Floats values(count);
  for (float& value : values) value = std::uniform_real_distribution<float>(-1, 1)(random);
  return values;
}

}  // namespace avx2cuda::test
