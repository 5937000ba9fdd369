// A function of the tree, with what a launch passes to it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/terms/term.h"
#include "ir/tree.h"

namespace avx2cuda::dataflow {

// Where a launch finds one of a function's parameters. A reference is bound to that place.
struct Binding {
  enum class Kind : std::uint8_t {
    Argument,
    Given,  // `term`, of the arguments and the counters.
    Frame,
    Result,
    Share,
    LaterShare,
    Value,  // What the code around it has under this name.
  };

  Kind kind = Kind::Given;
  std::string name{};
  const analysis::Term* term = nullptr;

  bool operator==(const Binding&) const = default;
};

struct KernelFunction {
  const ir::Function* function = nullptr;
  std::vector<Binding> bindings{};
};

}  // namespace avx2cuda::dataflow
