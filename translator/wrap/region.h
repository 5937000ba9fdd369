// A function's body in the one form that choosing looks at: statements, branches and loops.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/builder.h"

namespace avx2cuda::wrap {

struct Region;
using Regions = std::vector<Region>;

// A statement as it was written and, if it holds a loop, the same code in parts between which a
// kernel can end. In those, calls are inlined and jumps have become flags.
struct Region {
  enum class Kind : std::uint8_t {
    Plain,     // It has no parts.
    Expanded,  // `start`
    Tangled,   // Its jumps keep it whole. `start` is its first loop, for saying why that is serial.
    Labelled,  // The loop in `start`, and then the label that jumps from it lead to.
    Branch,    // `test`; if (`flag`) `body` else `otherwise`
    Loop,      // `start`; then in turn `test`, which ends it unless `flag`, and `body`
  };

  Kind kind = Kind::Plain;
  const ir::Stmt* stmt = nullptr;
  Regions start{};
  Regions test{};
  const ir::Variable* flag = nullptr;
  const ir::Stmt* negation = nullptr;  // Of a branch: declares the opposite of `flag`.
  // Of a loop that a jump can end: declares the flag that stands for it. `test` looks at that.
  const ir::Stmt* has_left = nullptr;
  bool uses_heap = false;  // A branch in which the host may have steps of its own.
  bool may_leave = false;  // A branch that sets such a flag.
  // A loop has `test` and `body` only if it holds another.
  Regions body{};
  Regions otherwise{};
  const ir::Stmt* jump = nullptr;  // A `goto` into a block, which keeps the loops in it plain.
};

// The first `goto` that leads from one of the statements into another; else null.
const ir::Stmt* find_goto_between(const ir::Statements& list);

Regions regions_of(ir::Builder& make, const ir::Stmt& stmt);

}  // namespace avx2cuda::wrap
