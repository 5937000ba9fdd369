// Known results of x86 instructions, read from the text in edge_values.txt.
#pragma once

#include <string>
#include <vector>

#include "intrinsics/operands.h"

namespace avx2cuda::differential {

struct EdgeValue {
  std::string text;
  const Row* row = nullptr;
  int immediate = 0;
  Call call;
  std::vector<std::uint8_t> memory;  // Lies at the end of the batch's memory.
  std::vector<std::uint8_t> result;  // The first bytes of the result, or of `memory` after a store.
  bool holds_on_every_host = true;   // Whatever the CPU's maker and the compiler's operand order.
  bool is_exact_in_strict = true;
};

const std::vector<EdgeValue>& edge_values();

}  // namespace avx2cuda::differential
