// Finds the buffers of integers that a loop only adds to, as a histogram's is. No order matters
// there.
#pragma once

#include "carry/accesses.h"
#include "carry/arithmetic.h"

namespace avx2cuda::carry {

struct Table {
  struct Update {
    const Node* store = nullptr;
    const Node* term = nullptr;
    bool subtracts = false;
  };

  const Node* base = nullptr;            // Its term is the host's.
  Operation operation = Operation::Add;  // Or Or, or Xor.
  std::int64_t element_bytes = 0;
  std::vector<Update> updates{};
};

// One for each root. Throws dataflow::Declined.
std::vector<Table> find_tables(const dataflow::Iteration& iteration,
                               const analysis::TermList& roots);

}  // namespace avx2cuda::carry
