// The code of the passes that run a loop with carried values.
#pragma once

#include "carry/plan.h"
#include "choose/loop_code.h"

namespace avx2cuda::choose {

using Shares = std::map<const carry::Cell*, LoopCode::Share>;

LoopCode build_carry(const ParallelLoop& loop, Workshop& shop);
LoopCode build_search(const ParallelLoop& loop, Workshop& shop);

// Gives the system's shares the value that changes nothing.
ir::Statements neutral_state(ir::Builder& make, const carry::System& system, const Shares& shares);
// own = A^n own + later, where a node of the tree at `level` has n iterations.
ir::Statements joined_states(ir::Builder& make, const carry::System& system, const Shares& shares,
                             std::int64_t leaf, const ir::Variable& level);

// The same two, for a system that is an extreme.
ir::Statements neutral_extreme(ir::Builder& make, const carry::System& system,
                               const Shares& shares);
ir::Statements joined_extremes(ir::Builder& make, const carry::System& system,
                               const Shares& shares);

}  // namespace avx2cuda::choose
