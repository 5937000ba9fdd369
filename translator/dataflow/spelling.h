// Turns a node back into an expression of the tree.
#pragma once

#include "dataflow/dataflow.h"
#include "ir/builder.h"

namespace avx2cuda::dataflow {

// Whether it is spelt in full wherever it is used.
bool is_literal(const Node& node);

// For a literal, a Compute, or a Load that has a model. Such a Load's condition is left out.
ir::Node spell(ir::Builder& make, const Node& node,
               const std::function<ir::Node(const Node&)>& operand);

}  // namespace avx2cuda::dataflow
