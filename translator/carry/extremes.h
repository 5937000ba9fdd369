// Finds the floats that an iteration only compares with data, and replaces by that if it wins.
#pragma once

#include <optional>

#include "carry/reach.h"

namespace avx2cuda::carry {

// Each step is `a > b ? a : b`, or the same with `<`, and so gives `b` for a tie or a NaN.
struct Extreme {
  bool is_maximum = true;
  // The running value is `a`. A NaN among the rivals then makes it forget all before.
  bool restarts = false;
  dataflow::Nodes rivals{};
};

// `unsolved` is what the rivals must owe nothing to.
std::optional<Extreme> find_extreme(const Cell& cell, Reach& unsolved);

}  // namespace avx2cuda::carry
