// How the values that a loop carries can be found without running it in order.
#pragma once

#include <deque>

#include "carry/extremes.h"
#include "carry/matrix.h"
#include "carry/sums.h"
#include "carry/tables.h"
#include "carry/walks.h"

namespace avx2cuda::carry {

// Cells that an iteration maps by s -> A s + t.
struct System {
  Algebra algebra{};
  Cells cells{};
  Matrix matrix{};  // Over their atoms, in order.
  // If there is one, A is data instead, and there is one cell. Each element is only multiplied, and
  // this holds by how much so far.
  const Cell* gain = nullptr;
  // Or the one cell is a float extreme. Its gain has all bits set until it restarts.
  std::optional<Extreme> extreme{};

  [[nodiscard]] Cells with_gain() const { return gain != nullptr ? Cells{cells[0], gain} : cells; }
};

// Its systems owe nothing to each other, or to later stages.
using Stage = std::vector<System>;

struct Plan {
  dataflow::Iteration iteration{};
  Cells cells{};  // Each is in one stage, or is a sum.
  std::vector<Stage> stages{};
  std::vector<Sum> sums{};  // Nothing else in the loop uses them.
  std::vector<Walk> walks{};
  std::vector<Table> tables{};
  // By the walks that have excess: how many stores they have made. These cells are no variable's.
  std::map<std::size_t, Cell> store_counts{};
  std::deque<Cell> gains{};  // Nor are these.
  // Of a search: the cell that it is after, and the roots through which that is loaded.
  const Cell* goes_on = nullptr;
  analysis::TermList tested_roots{};
};

// `code` is one iteration. Iterations seem to meet at the `crowded` roots. Temporaries count
// as carried too if it `keeps_all`. Throws dataflow::Declined.
std::shared_ptr<const Plan> plan_carries(ir::Program& program, analysis::Terms& terms,
                                         const ir::Stmt& code, const analysis::LoopSummary& summary,
                                         analysis::TermList crowded, bool keeps_all);

// The same for only those values which the last of `goes_on` rests on.
std::shared_ptr<const Plan> plan_test(ir::Program& program, analysis::Terms& terms,
                                      const ir::Stmt& code, const analysis::LoopSummary& summary,
                                      const ir::Variable& goes_on);

}  // namespace avx2cuda::carry
