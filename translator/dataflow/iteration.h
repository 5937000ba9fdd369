// One iteration of a loop of the source, as a function of the variables that it begins with.
#pragma once

#include <memory>

#include "analysis/loops/loop_summary.h"
#include "dataflow/dataflow.h"

namespace avx2cuda::dataflow {

// It has no Loop, and no Given but constants.
struct Iteration {
  // One that does not count.
  struct Cell {
    const analysis::LoopCell* cell = nullptr;
    Node* start = nullptr;  // A Carried without operands.
    Node* end = nullptr;
  };

  std::shared_ptr<Dataflow> flow{};
  std::vector<Cell> cells{};
};

// Throws Declined.
Iteration evaluate_iteration(ir::Program& program, Terms& terms, const ir::Stmt& code,
                             const analysis::LoopSummary& summary);

}  // namespace avx2cuda::dataflow
