// One name for an operation on elements, however the source spells it.
#pragma once

#include "analysis/terms/operation.h"
#include "analysis/terms/term.h"
#include "dataflow/dataflow.h"

namespace avx2cuda::carry {

using analysis::Operation;
using dataflow::Node;

struct Arithmetic {
  Operation operation = Operation::None;
  analysis::Element element{};
  const Node* a = nullptr;
  const Node* b = nullptr;
  // Add, Sub: what `b` is first multiplied by, with no rounding.
  const Node* factor = nullptr;
  // Blend gives `a` where this flag holds, or where this vector has its sign bits set.
  const Node* choice = nullptr;
};

// A complement is an Xor without `b`.
Arithmetic arithmetic_of(const Node& node);

}  // namespace avx2cuda::carry
