// Recursion as one function, which keeps the variables of its calls in an array.
#pragma once

#include <map>

#include "ir/program.h"

namespace avx2cuda::ir {

// For each function whose calls may recurse, the one whose body such a call runs.
using RecursiveCalls = std::map<const Function*, const Function*>;

// Gives `function`, which is among the `calls`, a body that makes none of them. False if one stands
// where no statement can follow it.
bool give_own_stack(Program& program, Function& function, const RecursiveCalls& calls);

}  // namespace avx2cuda::ir
