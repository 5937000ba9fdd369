// Finds the buffers that a loop walks at a running position, which only moves forward.
#pragma once

#include <optional>

#include "carry/accesses.h"

namespace avx2cuda::carry {

struct Walk {
  const Cell* position = nullptr;
  const Node* base = nullptr;  // Null if the position is itself a pointer.
  const analysis::Term* root = nullptr;
  std::int64_t scale = 1;      // The bytes of one unit of the position.
  std::int64_t most_step = 0;  // In units, for one iteration.
  std::int64_t reach = 0;      // No access ends more bytes past where its iteration finds it.
  std::vector<const Node*> stores{};
  // They go past where it leaves it. Each iteration fills all that it passes, and so the excess of
  // all but the last one that stores can be left out.
  bool has_excess = false;
  bool shares_root = false;  // With accesses whose places owe nothing to data.
};

// Throws dataflow::Declined.
std::vector<Walk> find_walks(const dataflow::Iteration& iteration, const Cells& carried);

}  // namespace avx2cuda::carry
