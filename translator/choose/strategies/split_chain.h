// Two ways to run the chain of a split loop, where no strategy spreads it.
#pragma once

#include "choose/strategies/split_phases.h"

namespace avx2cuda::choose {

// The variables that the loops over one slab of iterations share.
struct Slab {
  const ir::Variable* first = nullptr;  // The number of its first iteration.
  const ir::Variable* count = nullptr;
  const ir::Variable* position = nullptr;  // Of an iteration within it.
  ir::Variables columns{};                 // Pointers into the tape.

  // Its position has been set to zero.
  ir::Stmt* loop_over(ir::Builder& make, ir::Statements iteration) const;
  [[nodiscard]] Phases::Tape tape(ir::Builder& make) const;
};

// A column has room for a batch past a slab's end.
inline constexpr std::int64_t kLongestBatch = 32;

// The chain's loop for one group, in batches. While it works on one, it loads the next from the
// tape and stores the last one's results. So neither memory nor a test for NaNs holds it up.
const ir::Stmt* fed_in_batches(ir::Builder& make, const Phases& phases, Phase chain,
                               const Slab& slab);

// For a chain in which most iterations may change nothing: a block looks for those that do. Nothing
// if every iteration does.
std::optional<Skim> plan_skim(const Site& chain, const Slab& slab);
LoopCode build_skim(const ParallelLoop& loop, Workshop& shop);

}  // namespace avx2cuda::choose
