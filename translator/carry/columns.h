// Stores whose value is made of a cell in the row above and of one other value, as those of an
// integral image are.
#pragma once

#include "carry/accesses.h"

namespace avx2cuda::carry {

struct Column {
  Access store{};
  Access above{};
  const Node* term = nullptr;  // As large as a cell.
};

// `is_above` tells whether a load reads what a store has written in the row before. `is_behind`
// picks the loads that must be such. Throws dataflow::Declined.
std::vector<Column> find_columns(const dataflow::Iteration& iteration,
                                 const std::function<bool(const Access&)>& is_behind,
                                 const std::function<bool(const Access&, const Access&)>& is_above);

}  // namespace avx2cuda::carry
