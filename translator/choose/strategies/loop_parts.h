// Sorts the statements of an iteration by whether they change from one iteration to the next.
#pragma once

#include "choose/strategy.h"

namespace avx2cuda::choose {

struct LoopPart {
  enum class Kind : std::uint8_t {
    Fixed,    // It does the same in every iteration. Of memory it reads only what the host has.
    Varying,  // It writes no memory, and means the same before, in or after any of the loops.
    Loop,     // Its header is fixed. What its body leaves in variables, nothing else reads.
  };

  Kind kind = Kind::Fixed;
  const ir::Stmt* stmt = nullptr;
  const ir::Variable* flag = nullptr;  // Of the `if` that it stands in.
  const Term* given = nullptr;  // The value of what a fixed part declares, if the host has it.
};

// Empty if a statement is of none of those kinds.
std::vector<LoopPart> parts_of(const Site& site);

}  // namespace avx2cuda::choose
