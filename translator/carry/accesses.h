// The loads and stores of an iteration, by the buffers that they reach.
#pragma once

#include "carry/reach.h"

namespace avx2cuda::carry {

struct Access {
  const Node* node = nullptr;
  const Node* pointer = nullptr;  // Null for a gather or a masked load.
  analysis::TermList roots{};

  [[nodiscard]] bool writes() const { return node->is(Node::Kind::Store); }
  [[nodiscard]] bool reaches(const analysis::TermList& others) const {
    return llvm::any_of(roots, [&](const auto* root) { return llvm::is_contained(others, root); });
  }
};

// In their order.
std::vector<Access> accesses_of(const dataflow::Iteration& iteration);

bool is_cast(const Node& node);
// Two loads of one index give one value, since nothing that the loop stores may reach them.
bool are_alike(const Node* a, const Node* b);

// The variable's value that a pointer is counted from, or null.
const Node* base_of(const Node& pointer);

}  // namespace avx2cuda::carry
