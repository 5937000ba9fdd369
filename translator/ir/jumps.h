// Where the jumps in a statement lead, as far as its text shows.
#pragma once

#include <span>
#include <unordered_set>
#include <vector>

#include "ir/walk.h"

namespace avx2cuda::ir {

// Whether a `break` or `continue` in the statement belongs to the loop around it.
bool has_jump(const Stmt& stmt, StmtKind kind);

// The first `goto` that leaves the statement; else null.
const Stmt* find_escaping_goto(const Stmt& stmt);

// Whether a jump may leave a statement expression.
bool jumps_from_expression(const Stmt& stmt);

// Whether the loop's condition is a literal `false`.
bool never_repeats(const Stmt& loop);

// The labels in the statement that belong to the `switch` around it.
std::vector<const Stmt*> cases_in(const Stmt& stmt);

// How many of the statements after a label, which comes first, it takes to hold every jump to it.
std::size_t backward_reach(std::span<const Stmt* const> list);

// The labels in the statements that have a `goto` after them, in order.
std::vector<const Stmt*> backward_targets(std::span<const Stmt* const> list);

// The first `goto` that enters a loop or a `switch`, or goes back into a block; else null.
const Stmt* find_intruding_goto(const Stmt& body);

// Those whose scope a `goto` or a `case` enters behind their declaration.
std::unordered_set<const Variable*> bypassed_variables(const Stmt& body);

}  // namespace avx2cuda::ir
