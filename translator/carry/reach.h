// Which of an iteration's values depend on some others, such as what cells hold as it begins.
#pragma once

#include <llvm/ADT/STLExtras.h>

#include <map>
#include <set>

#include "dataflow/iteration.h"

namespace avx2cuda::carry {

using dataflow::Node;
using Cell = dataflow::Iteration::Cell;
using Cells = std::vector<const Cell*>;

class Reach {
 public:
  explicit Reach(const Cells& cells) {
    for (const Cell* cell : cells) known_[cell->start] = true;
  }

  explicit Reach(const std::set<const Node*>& nodes) {
    for (const Node* node : nodes) known_[node] = true;
  }

  bool includes(const Node& node) {
    if (node.is_free) return false;
    if (const auto found = known_.find(&node); found != known_.end()) return found->second;
    const bool depends =
        llvm::any_of(inputs_of(node), [&](const Node* input) { return includes(*input); });
    return known_[&node] = depends;
  }

 private:
  std::map<const Node*, bool> known_;
};

}  // namespace avx2cuda::carry
