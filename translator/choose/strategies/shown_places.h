// Rewrites a loop's body so that its text shows the fixed places that it reaches through pointers.
#pragma once

#include "choose/strategy.h"

namespace avx2cuda::choose {

// For a loop that begins in the state, and writes the variables.
struct Invariants {
  Terms& terms;
  const State& before;
  ir::Variables changed;

  // Whether it is made of constants, of variables' addresses, and of variables from before the loop
  // that the loop leaves be.
  [[nodiscard]] bool is_fixed(const ir::Expr& expr) const;
};

// Helpers that are `wanted` are inlined, and their fixed pointers give way to what they were given.
// A pointer to a variable, as a lambda has, becomes its address. A plain load or store of a vector
// at a fixed place becomes what a cast would have made it.
const ir::Stmt* with_places_shown(ir::Builder& make, const Invariants& loop, const ir::Stmt& body,
                                  const std::function<bool(const ir::Function&)>& wanted);

bool takes_pointer(const ir::Function& function);

}  // namespace avx2cuda::choose
